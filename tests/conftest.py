import pytest
import torch
from helpers import UNLOCK_PICKUP, train

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def trained():
    """A PPO that has solved UnlockPickup. Tests must not train it further."""
    return train("ppo", UNLOCK_PICKUP, steps=2_500)
