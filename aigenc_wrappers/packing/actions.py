"""Action spaces that Stable-Baselines3 cannot take, as ones that it can. All others stay as they are."""

import math
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError

REACH = 10.0
"""An unbounded number is offered from -REACH to REACH, or over a range as wide from its one bound."""
MAX_CHOICES = 256
"""A whole number with more values than this is offered as a real one, and rounded."""
_MOST_COLUMNS = 1 << 16


def suits_sb3(space: gym.Space[Any]) -> bool:
    match space:
        case gym.spaces.Box():
            return space.is_bounded() and np.issubdtype(space.dtype, np.floating) and len(space.shape) > 0
        case gym.spaces.MultiDiscrete():
            return space.nvec.ndim == 1 and not space.start.any()
        case gym.spaces.MultiBinary():
            return isinstance(space.n, int)
    return isinstance(space, gym.spaces.Discrete)


class FlatActions:
    """A MultiDiscrete if every part is a choice. If not, a Box from -1 to 1, in which a choice's values bid for it."""

    def __init__(self, original: gym.Space[Any]) -> None:
        self._original, parts = original, list(_parts(original))
        self._sizes = [size for part in parts for size in _choices(part)]
        self._n_reals = sum(math.prod(part.shape) for part in parts if _is_real(part))
        if not 0 < self._n_reals + sum(self._sizes) <= _MOST_COLUMNS:
            raise AigencError(
                f"The actions {original!s:.200} come to no choice, or to more than {_MOST_COLUMNS:,} columns. "
                "Simplify them with an action wrapper under the stack."
            )
        self.space: gym.Space[Any] = (
            gym.spaces.Box(-1, 1, (self._n_reals + sum(self._sizes),), np.float32)
            if self._n_reals
            else gym.spaces.MultiDiscrete(self._sizes)
        )

    def restore(self, action: Any) -> Any:
        flat = np.asarray(action)
        is_valid = flat.shape == self.space.shape and np.isfinite(flat).all()
        if not is_valid or not (self._n_reals or ((flat >= 0) & (flat < self._sizes)).all()):
            raise AigencError(f"The action {action!r} is not in {self.space}. Take one from env.action_space.")
        if not self._n_reals:
            return _build(self._original, iter(()), iter(flat.astype(int).tolist()))
        reals, *bids = np.split(flat, np.cumsum([self._n_reals, *self._sizes])[:-1])
        return _build(self._original, iter(reals.clip(-1, 1).tolist()), (int(bid.argmax()) for bid in bids))


def _parts(space: gym.Space[Any]) -> Iterator[Any]:
    """The leaves, in the order in which `_build` reads them."""
    match space:
        case gym.spaces.Dict() | gym.spaces.Tuple() | gym.spaces.OneOf():
            if isinstance(space, gym.spaces.OneOf):
                yield gym.spaces.Discrete(len(space.spaces))
            for part in space.values() if isinstance(space, gym.spaces.Dict) else space.spaces:
                yield from _parts(part)
        case gym.spaces.Box() | gym.spaces.Discrete() | gym.spaces.MultiDiscrete() | gym.spaces.MultiBinary():
            yield space
        case gym.spaces.Text():
            yield space
        case _:
            raise AigencError(
                f"No Stable-Baselines3 algorithm can choose from {space!s:.200}, which has no fixed size. "
                "Give the actions one, with an action wrapper under the stack."
            )


def _is_real(part: Any) -> bool:
    if not isinstance(part, gym.spaces.Box):
        return False
    return part.low.dtype.kind == "f" or bool((np.subtract(*_range(part)[::-1]) >= MAX_CHOICES).any())


def _range(box: gym.spaces.Box) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    low, high = box.low.astype(np.float64), box.high.astype(np.float64)
    low = np.where(box.bounded_below, low, np.where(box.bounded_above, high - 2 * REACH, -REACH))
    return low, np.where(box.bounded_above, high, low + 2 * REACH)


def _choices(part: Any) -> list[int]:
    match part:
        case gym.spaces.Discrete():
            return [int(part.n)]
        case gym.spaces.MultiDiscrete():
            return list(part.nvec.ravel().tolist())
        case gym.spaces.MultiBinary():
            return [2] * math.prod(part.shape)
        case gym.spaces.Text():
            return [part.max_length - part.min_length + 1, *[len(part.character_list)] * part.max_length]
    low, high = _range(part)
    return [] if _is_real(part) else list((high - low + 1).astype(int).ravel().tolist())


def _build(space: Any, reals: Iterator[float], choices: Iterator[int]) -> Any:
    match space:
        case gym.spaces.Dict():
            return {key: _build(part, reals, choices) for key, part in space.items()}
        case gym.spaces.Tuple():
            return tuple(_build(part, reals, choices) for part in space)
        case gym.spaces.OneOf():
            which = next(choices)
            return np.int64(which), [_build(part, reals, choices) for part in space.spaces][which]
        case gym.spaces.Text():
            length, characters = space.min_length + next(choices), sorted(space.character_list)
            return "".join([characters[next(choices)] for _ in range(space.max_length)][:length])
    values = np.fromiter(reals if _is_real(space) else choices, np.float64, math.prod(space.shape)).reshape(space.shape)
    if not isinstance(space, gym.spaces.Box):
        return np.asarray(values.astype(np.int64) + getattr(space, "start", 0), space.dtype)[()]
    low, high = _range(space)
    values = low * (1 - values) / 2 + high * (1 + values) / 2 if _is_real(space) else low + values
    values = values if space.low.dtype.kind == "f" else values.round()
    return np.asarray(np.asarray(values).astype(space.dtype).clip(space.low, space.high))
