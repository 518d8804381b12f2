"""Which earlier observation, if any, has to be remembered to explain the rewards."""

import functools
import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import SceneShape

NO_CONTEXT, FIRST = 0, -1
"""Any other context is how many steps back to look."""
MAX_LAG = 64
_BEFORE_THE_EPISODE = 0
_REWARD_BINS = 8
_PRIOR = 0.5
_EVIDENCE = 12.0  # in nats, so that one of the 65 candidates seldom wins by chance

State = tuple[int, int]
"""The keys of the remembered observation and of the present one."""


class Episode(NamedTuple):
    keys: NDArray[np.int64]
    """A hash of each observation, the last among them."""
    actions: NDArray[np.int64]
    rewards: NDArray[np.float64]
    terminated: bool


def exact_key(scene: NDArray[np.float32], shape: SceneShape) -> int | None:
    """A hash of the observation. None if it has fractions, since only whole numbers can be expected to recur."""
    return _key_of(scene[: shape.observed].tobytes(), shape.symbols)


@functools.lru_cache(maxsize=32)  # the watch and the table each ask for it
def _key_of(observation: bytes, n_symbols: int) -> int | None:
    observed = np.frombuffer(observation, np.float32)
    if len(observed) > n_symbols and np.count_nonzero(observed[n_symbols:] % 1):
        return None
    return int.from_bytes(hashlib.blake2b((observed + 0).tobytes(), digest_size=7).digest())


def state_at(keys: Sequence[int], step: int, context: int) -> State:
    if context == FIRST:
        return keys[0], keys[step]
    return keys[step - context] if 0 < context <= step else _BEFORE_THE_EPISODE, keys[step]


def best_context(episodes: Sequence[Episode], n_actions: int) -> int:
    """The one under which the rewards take the fewest nats to encode, if it clearly beats having none."""
    seen = _ranks(np.concatenate([episode.keys[:-1] for episode in episodes]))
    steps = np.concatenate([np.arange(len(episode.actions)) for episode in episodes])
    pairs = _ranks(seen * n_actions + np.concatenate([episode.actions for episode in episodes]))
    rewards = _ranks(np.concatenate([episode.rewards for episode in episodes]))
    rewards = rewards * _REWARD_BINS // max(int(rewards.max()) + 1, _REWARD_BINS)
    if len(np.unique(pairs * _REWARD_BINS + rewards)) == pairs.max() + 1:
        return NO_CONTEXT  # the present explains them all

    costs = {NO_CONTEXT: _cost(pairs, rewards) - _EVIDENCE}
    for context in (FIRST, *range(1, min(MAX_LAG, steps.max()) + 1)):
        back = steps if context == FIRST else np.minimum(context, steps)
        remembered = (seen[np.arange(len(seen)) - back] + 1) * (steps >= context)
        costs[context] = _cost(_ranks(remembered * len(pairs) + pairs), rewards)
    return min(costs, key=costs.__getitem__)


def _ranks(values: NDArray[np.generic]) -> NDArray[np.int64]:
    return np.unique(values, return_inverse=True)[1].astype(np.int64)


def _cost(groups: NDArray[np.int64], rewards: NDArray[np.int64]) -> float:
    """Minus the log of the Dirichlet-multinomial likelihood of each group's rewards."""
    n_values = len(np.unique(rewards))
    return _log_rising(groups, _PRIOR * n_values) - _log_rising(groups * _REWARD_BINS + rewards, _PRIOR)


def _log_rising(labels: NDArray[np.int64], prior: float) -> float:
    sizes, repeats = np.unique(np.bincount(labels), return_counts=True)
    return float(repeats @ [math.lgamma(size + prior) - math.lgamma(prior) for size in sizes])
