"""The observation's format: a cell is (type, colour, state), packed here into one integer."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numba import njit
from numpy.typing import NDArray

Cells = NDArray[np.int32]

UNSEEN = 0
TRODDEN = 1  # the agent has stood here, but has not seen the cell, because its own cell shows what it carries
N_CODES = 256
MAX_VIEW = 63


def view_size(space: gym.Space[Any]) -> int | None:
    """The side of the agent's view, if the space has MiniGrid's format."""
    image = space.spaces.get("image") if isinstance(space, gym.spaces.Dict) else space
    if not isinstance(image, gym.spaces.Box) or image.dtype != np.uint8 or len(image.shape) != 3:
        return None
    width, height, channels = image.shape
    return width if width == height and channels == 3 and width % 2 and 3 <= width <= MAX_VIEW else None


def split_observation(observation: Any) -> tuple[NDArray[Any], int | None]:
    """The image, and the compass direction if there is one."""
    if not isinstance(observation, Mapping):
        return np.asarray(observation), None
    direction = observation.get("direction")
    return np.asarray(observation["image"]), None if direction is None else int(direction)


@njit(cache=True)
def pack(image: NDArray[np.uint8]) -> Cells:
    view = np.zeros(image.shape[:2], dtype=np.int32)
    for i in range(len(view)):
        for j in range(len(view)):
            if image[i, j, 0] != UNSEEN:
                view[i, j] = np.int32(image[i, j, 0]) << 16 | np.int32(image[i, j, 2]) << 8 | np.int32(image[i, j, 1])
    return view


def type_of(cell: int) -> int:
    return cell >> 16


def sort_of(cell: int) -> int:
    """Type and state together: what a thing is, whatever its colour."""
    return cell >> 8


def state_of(cell: int) -> int:
    return cell >> 8 & 255


def colour_of(cell: int) -> int:
    return cell & 255
