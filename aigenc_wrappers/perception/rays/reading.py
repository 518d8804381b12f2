"""Animal-AI's observation format: a fan of rays, a velocity in the agent's frame, and a position in the world's."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.perception.parts import checked, part_at

MISS = -1
KEYS = ("rays", "velocity", "position")
_FLAT_WIDTHS = (20, 16)  # no size is an odd multiple of both
_MOST_RAYS, _MOST_TAGS = 2001, 126


class Reading(NamedTuple):
    tags: NDArray[np.int64]
    """What each ray hit, from left to right. Something with no tag gets the number after the last tag's."""
    fractions: NDArray[np.float64]
    velocity: complex
    position: complex

    def is_like(self, other: Reading) -> bool:
        """Whether it is from the same place, and most rays are exactly as long. After a turn they would not be."""
        if self.position != other.position:
            return False
        return bool(((self.fractions == other.fractions) & (self.tags != MISS)).mean() > 0.5)

    @property
    def is_dark(self) -> bool:
        return bool(self.tags.max() == MISS)


class Reader:
    def __init__(self, shape: tuple[int, ...], n_rays: int, n_tags: int) -> None:
        self._shape, self.n_rays, self.n_tags = shape, n_rays, n_tags
        self._left_to_right = np.r_[n_rays - 1 : 0 : -2, 0, 1:n_rays:2]

    @classmethod
    def of(cls, space: gym.Space[Any]) -> Reader | None:
        """None if the space has another format."""
        if not isinstance(space, gym.spaces.Dict) or not all(isinstance(space.get(k), gym.spaces.Box) for k in KEYS):
            return None
        shape, *vectors = (space[key].shape or () for key in KEYS)
        tables = [(shape[0] / width, width) for width in _FLAT_WIDTHS] if len(shape) == 1 else [shape]
        for n_rays, width in (table for table in tables if len(table) == 2):
            if (
                vectors == [(3,), (3,)]
                and n_rays % 2 == 1
                and 3 <= n_rays <= _MOST_RAYS
                and 0 < width - 2 <= _MOST_TAGS
            ):
                return cls(shape, int(n_rays), int(width) - 2)
        return None

    def read(self, observation: Any) -> Reading:
        rays, velocity, position = (
            checked(part_at(observation, (key,)), shape, (key,))
            for key, shape in zip(KEYS, (self._shape, (3,), (3,)), strict=True)
        )
        rows = rays.reshape(self.n_rays, -1)[self._left_to_right]
        flags = rows[:, :-1] > 0.5
        tags = np.where(flags[:, -1], MISS, np.where(flags.any(axis=1), flags.argmax(axis=1), self.n_tags))
        return Reading(tags, rows[:, -1].astype(np.float64), _on_the_floor(velocity), _on_the_floor(position))


def _on_the_floor(vector: NDArray[Any]) -> complex:
    return complex(vector[2], vector[0])
