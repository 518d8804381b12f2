import sys

import pytest
import torch
from helpers import UNLOCK_PICKUP, train

from aigenc_wrappers import cli

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def trained():
    """A PPO that has solved UnlockPickup. Tests must not train it further."""
    return train("ppo", UNLOCK_PICKUP, steps=2_500)


@pytest.fixture
def aigenc(monkeypatch, capsys, tmp_path):
    """Runs the command line in a scratch folder. Any exception but an exit would be a traceback, and fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["aigenc", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code, "".join(capsys.readouterr())

    return run
