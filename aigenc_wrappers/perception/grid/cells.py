"""The observation's format: a cell is (type, colour, state), packed here into one integer."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np
from numba import njit
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError

Cells = NDArray[np.int32]

KEYS = ("image", "direction", "mission")
UNSEEN = 0
TRODDEN = 1  # the agent has stood here, but has not seen the cell, because its own cell shows what it carries
AGENT_TYPE = 10  # in a whole grid; its state is the heading
N_CODES = 256
MAX_VIEW = 63
_LARGE_VIEW, _HIGH_CODE = 15, 31
_MAPPINGS = (dict, Mapping)  # the first is much quicker to check


def image_shape(space: gym.Space[Any]) -> tuple[int, ...] | None:
    """The image's shape, if the space has MiniGrid's format."""
    image = space.spaces.get("image") if isinstance(space, gym.spaces.Dict) else space
    if not isinstance(image, gym.spaces.Box) or image.dtype != np.uint8 or len(image.shape) != 3:
        return None
    *sides, channels = image.shape
    return image.shape if channels == 3 and min(sides) >= 3 and max(sides) <= MAX_VIEW else None


def read(observation: Any, shape: tuple[int, ...]) -> tuple[Cells, int | None]:
    """The image's cells, and the compass direction if there is one."""
    parts = observation if isinstance(observation, _MAPPINGS) else {"image": observation}
    image, direction = np.asarray(parts["image"]), parts.get("direction")
    if image.shape != shape:
        raise AigencError(
            f"The env sent an image of shape {image.shape}, but its observation space declares {shape}. "
            "Correct the space, or the wrapper that changes the image."
        )
    if image.dtype != np.uint8 and not ((image >= 0) & (image < N_CODES)).all():
        raise AigencError(
            "The env sent an image with NaN, infinite or out-of-range values. Send cell codes from 0 to 255."
        )
    view = np.zeros(shape[:2], np.int32)
    _pack(np.ascontiguousarray(image, np.uint8), view)
    return view, None if direction is None else int(direction)


def mission_of(observation: Any) -> str:
    """The mission as text. One that is coded as a number for each word, padded with zeros, becomes numerals."""
    mission = observation.get("mission") if isinstance(observation, _MAPPINGS) else None
    if mission is None or isinstance(mission, str):
        return mission or ""
    if isinstance(mission, bytes):
        return mission.decode(errors="replace")
    if (codes := np.asarray(mission)).dtype.kind not in "iu" or codes.ndim > 1:
        raise AigencError(f"The env's mission is {mission!r:.80}. Send text, or a whole number for each word.")
    return " ".join(map(str, codes[codes != 0].tolist()))


def looks_like_pixels(view: Cells) -> bool:
    """Large, and mostly of colours and states too high to be codes."""
    seen = view[view != UNSEEN]
    return len(view) > _LARGE_VIEW and 2 * int((np.minimum(seen & 255, seen >> 8 & 255) > _HIGH_CODE).sum()) > len(seen)


def is_declared_a_view(space: gym.Space[Any], shape: tuple[int, ...]) -> bool:
    """Whether the space alone tells: a small view, with a compass or a mission beside it."""
    beside = isinstance(space, gym.spaces.Dict) and bool(space.spaces.keys() & {"direction", "mission"})
    return beside and has_view_shape(shape) and shape[0] <= _LARGE_VIEW


def holds_any_code(space: gym.Space[Any]) -> bool:
    """A board whose space stops short of 255, such as one of one-hot planes, is some other format."""
    image = space["image"] if isinstance(space, gym.spaces.Dict) else space
    return isinstance(image, gym.spaces.Box) and bool((image.high == N_CODES - 1).all())


def unseen_are_alike(observation: Any) -> bool:
    """If not, type 0 does not mean unseen, and reading it so would lose what the other channels say."""
    image = np.asarray(observation["image"] if isinstance(observation, Mapping) else observation)
    return len(np.unique(image[image[..., 0] == UNSEEN], axis=0)) <= 1


def has_view_shape(shape: tuple[int, ...]) -> bool:
    return shape[0] == shape[1] and shape[0] % 2 == 1


def looks_like_codes(image: Cells) -> bool:
    """Colours and states are small numbers, and cells repeat."""
    highest = int(np.maximum(image & 255, image >> 8 & 255).max())
    return highest <= _HIGH_CODE and repeats(len(np.unique(image)), image.size)


def repeats(distinct: int, n_cells: int) -> bool:
    """Whether so few cells differ that this could be a grid world."""
    return distinct <= max(2 * n_cells // 3, 8)


@njit(cache=True)
def _pack(image: NDArray[np.uint8], view: Cells) -> None:
    for i in range(image.shape[0]):
        for j in range(image.shape[1]):
            if image[i, j, 0] != UNSEEN:
                view[i, j] = np.int32(image[i, j, 0]) << 16 | np.int32(image[i, j, 2]) << 8 | np.int32(image[i, j, 1])


def type_of(cell: int) -> int:
    return cell >> 16


def sort_of(cell: int) -> int:
    """Type and state together: what a thing is, whatever its colour."""
    return cell >> 8


def state_of(cell: int) -> int:
    return cell >> 8 & 255


def colour_of(cell: int) -> int:
    return cell & 255
