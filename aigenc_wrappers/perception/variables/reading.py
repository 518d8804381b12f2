"""From an observation to the values of its variables."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.parts import Path, checked, name_of, part_at

MAX_VARIABLES, MAX_VALUES = 256, 32

State = bytes
"""Each variable's value, counted from 0."""


class _Part(NamedTuple):
    path: Path
    sizes: NDArray[np.int64]
    starts: NDArray[np.int64]


class Variables:
    """The entries of a space's MultiBinary, MultiDiscrete and Discrete parts, in the order that Gymnasium flattens."""

    def __init__(self, parts: list[_Part]) -> None:
        self._parts = parts
        self.sizes: tuple[int, ...] = tuple(size for part in parts for size in part.sizes.ravel().tolist())

    @classmethod
    def of(cls, space: gym.Space[Any]) -> Variables | None:
        """None if the space has any other part, or is past the limits."""
        found = list(_parts_of(space, ()))
        parts = [part for part in found if part is not None]
        if len(parts) < len(found) or not 0 < sum(part.sizes.size for part in parts) <= MAX_VARIABLES:
            return None
        variables = cls(parts)
        return variables if max(variables.sizes) <= MAX_VALUES else None

    def read(self, observation: Any) -> State:
        state = b""
        for path, sizes, starts in self._parts:
            values = checked(part_at(observation, path), sizes.shape, path) - starts
            if np.count_nonzero((values < 0) | (values >= sizes)):
                raise AigencError(f"{name_of(path)} is not among the values of its space. Correct one of the two.")
            state += values.astype(np.uint8).tobytes()
        return state


def _parts_of(space: gym.Space[Any], path: Path) -> Iterator[_Part | None]:
    match space:
        case gym.spaces.MultiBinary():
            yield _Part(path, np.broadcast_to(2, space.shape), np.zeros((), np.int64))
        case gym.spaces.MultiDiscrete():
            yield _Part(path, space.nvec.astype(np.int64), space.start.astype(np.int64))
        case gym.spaces.Discrete():
            yield _Part(path, np.array(space.n, np.int64), np.array(space.start, np.int64))
        case gym.spaces.Dict() | gym.spaces.Tuple():
            for key, part in space.items() if isinstance(space, gym.spaces.Dict) else enumerate(space):
                yield from _parts_of(part, (*path, key))
        case _:
            yield None
