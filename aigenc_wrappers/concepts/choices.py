"""An env's primitive actions, numbered from 0, where they can be listed."""

import math
from typing import Any

import gymnasium as gym
import numpy as np

MAX_COMBINATIONS = 4096


def count_choices(space: gym.Space[Any]) -> int:
    """The actions of a Discrete, or the combinations of a MultiDiscrete. 0 if there is no such list."""
    if isinstance(space, gym.spaces.MultiDiscrete):
        combinations = math.prod(space.nvec.ravel().tolist())
        return combinations if combinations <= MAX_COMBINATIONS else 0
    return int(space.n) if isinstance(space, gym.spaces.Discrete) else 0


def first_action(space: gym.Space[Any]) -> int | None:
    """Where a Discrete starts. None for any other space."""
    return int(space.start) if isinstance(space, gym.spaces.Discrete) else None


def action_numbered(space: gym.Space[Any], number: int) -> Any:
    """What the env's `step` takes. A MultiDiscrete's last part changes fastest."""
    if isinstance(space, gym.spaces.MultiDiscrete):
        parts = np.array(np.unravel_index(number, space.nvec.ravel()), space.dtype)
        return parts.reshape(space.shape) + space.start
    return int(vars(space)["start"]) + number


def number_of(space: gym.Space[Any], action: Any) -> int:
    """The number of an action as a perceiver is told of it, which for a Discrete is that number already."""
    if isinstance(space, gym.spaces.MultiDiscrete):
        return int(np.ravel_multi_index(np.ravel(action) - space.start.ravel(), space.nvec.ravel()))
    return int(action)
