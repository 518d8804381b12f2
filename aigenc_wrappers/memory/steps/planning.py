"""Value iteration on counted transitions, twice over: hopefully for learning, and soberly for evaluation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

HOPEFUL, SOBER = 0, 1
ENDED = -1
"""The state after a terminal step."""
_PER_LOG_NEGLECT = 0.5
_TOLERANCE = 1e-5


class Plan(NamedTuple):
    values: NDArray[np.float64]
    """(`HOPEFUL` or `SOBER`, state, action)."""
    tries: NDArray[np.float64]
    hope: float
    """The value of what has not been tried."""
    chance: float
    """The share of actions, of those tried twice in a state, with several outcomes. It starts at 1."""


def plan(transitions: NDArray[np.float64], start: NDArray[np.float64], gamma: float, sweeps: int) -> Plan:
    """Improve the values `start`.

    A transition is (state * actions + action, next state, count, sum of rewards, highest reward).
    """
    shape, size = start.shape[1:], start[0].size
    pairs, after = transitions[:, :2].T.astype(np.int64)
    counts, rewards, highest = np.ascontiguousarray(transitions[:, 2:].T)
    tries, earned = (np.bincount(pairs, weights, size).astype(np.float64) for weights in (counts, rewards))
    is_noisy = highest - rewards / counts > _TOLERANCE * np.abs(highest)
    varied, repeated = int(np.count_nonzero(np.bincount(pairs, 1.0 + is_noisy) > 1)), int(np.count_nonzero(tries > 1))
    chance = (1 + varied) / (1 + repeated)
    # While little has been repeated, a reward higher than any seen is likely too.
    hope = _hope(highest, after == ENDED, gamma) * (1 + 2 / (1 + repeated))
    dread = min(earned.sum() / tries.sum() / (1 - gamma), 0)

    # Hope counts as so many tries: hardly any without chance, and more for an action that has long been passed over,
    # so that bad luck does not bury it.
    neglect = np.repeat(tries.reshape(shape).sum(axis=1), shape[1]) / np.maximum(tries, 1)
    imagined = np.where(tries > 0, chance * np.maximum(_PER_LOG_NEGLECT * np.log1p(neglect), 1), 1)
    values = np.empty_like(start)
    for mood, prior, weight in ((HOPEFUL, hope, imagined), (SOBER, dread, tries == 0)):
        fixed, shares = (earned + weight * prior) / (tries + weight), gamma * counts / (tries + weight)[pairs]
        worth = np.append(start[mood].max(axis=1), 0)
        # With the actions as rows, the maximum is over long vectors, which is several times faster.
        places, fixed = pairs % shape[1] * shape[0] + pairs // shape[1], fixed.reshape(shape).T
        for _ in range(sweeps):
            action_values = fixed + np.bincount(places, shares * worth[after], size).reshape(fixed.shape)
            best = action_values.max(axis=0)
            change, worth[:-1] = np.abs(best - worth[:-1]).max(), best
            if change <= _TOLERANCE * hope:
                break
        values[mood] = action_values.T
    return Plan(values, tries.reshape(shape), hope, chance)


def _hope(rewards: NDArray[np.float64], ends: NDArray[np.bool_], gamma: float) -> float:
    """The most that the rewards seen so far could add up to. It is positive, so that finding out beats idling."""
    most = max(rewards[~ends].max(initial=0) / (1 - gamma), rewards[ends].max(initial=0))
    return float(most or np.abs(rewards[rewards != 0]).min(initial=1))
