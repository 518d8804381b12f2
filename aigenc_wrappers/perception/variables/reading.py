"""From an observation to the values of its variables."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.parts import Path, checked, name_of, part_at

MAX_VARIABLES, MAX_VALUES = 256, 32

State = bytes
"""Each variable's value, counted from 0."""


class _Part(NamedTuple):
    path: Path
    shape: tuple[int, ...]
    places: list[dict[int, int]]
    """For each entry, from a value to its place among those that it may have."""


class Variables:
    """The entries of a space's MultiBinary, MultiDiscrete and Discrete parts, in the order that Gymnasium flattens."""

    def __init__(self, parts: list[_Part]) -> None:
        self._parts = parts
        self.sizes: tuple[int, ...] = tuple(len(places) for part in parts for places in part.places)

    @classmethod
    def of(cls, space: gym.Space[Any]) -> Variables | None:
        """None if the space has any other part, or is past the limits."""
        found = list(_parts_of(space, ()))
        parts = [part for part in found if part is not None]
        fits = len(parts) == len(found) and 0 < sum(len(part.places) for part in parts) <= MAX_VARIABLES
        return cls(parts) if fits else None

    def read(self, observation: Any) -> State:
        state = b""
        for path, shape, places in self._parts:
            values = checked(part_at(observation, path), shape, path).ravel().tolist()
            try:
                state += bytes(map(dict.__getitem__, places, values, strict=True))
            except KeyError:
                message = f"{name_of(path)} is not among the values of its space. Correct one of the two."
                raise AigencError(message) from None
        return state


def _parts_of(space: gym.Space[Any], path: Path) -> Iterator[_Part | None]:
    match space:
        case gym.spaces.MultiBinary():
            yield _part(path, np.broadcast_to(2, space.shape), 0)
        case gym.spaces.MultiDiscrete():
            yield _part(path, space.nvec, space.start)
        case gym.spaces.Discrete():
            yield _part(path, np.array(space.n), space.start)
        case gym.spaces.Dict() | gym.spaces.Tuple():
            for key, part in space.items() if isinstance(space, gym.spaces.Dict) else enumerate(space):
                yield from _parts_of(part, (*path, key))
        case _:
            yield None


def _part(path: Path, sizes: NDArray[Any], starts: ArrayLike) -> _Part | None:
    if sizes.size > MAX_VARIABLES or (sizes > MAX_VALUES).any():
        return None
    ranges = zip(np.broadcast_to(starts, sizes.shape).ravel().tolist(), sizes.ravel().tolist(), strict=True)
    return _Part(path, sizes.shape, [{start + place: place for place in range(size)} for start, size in ranges])
