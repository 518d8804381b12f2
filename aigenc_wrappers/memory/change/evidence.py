"""How much a step says about a change. Evidence is a log-likelihood ratio, in nats."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import Overlay

ALARM = 14.0
"""If the ratios were exact, a sum this large would come by chance once in a million steps."""
MOST_PER_STEP = 5.0
_PRIOR_STEPS = 4


class Forecaster(Protocol):
    """What the last step came to."""

    novelty: float
    is_surprised: bool

    def evidence(self, is_searching: bool) -> NDArray[np.float64] | None:
        """For each action that the step might have been: how well it fits, as 0 or less. None if it cannot tell."""
        ...


class Reliability:
    """How often forecasts fail when nothing has changed. Failures may come in runs, as with sticky actions."""

    def __init__(self, tally: Overlay) -> None:
        self._tally, self._failed = tally, False
        counts = [[tally.outcomes((after,)).get((failed,), (0, 0))[0] for failed in (0, 1)] for after in (0, 1)]
        rate = (counts[0][1] + 1) / (sum(counts[0]) + 2)
        in_a_run = (counts[1][1] + _PRIOR_STEPS * rate) / (sum(counts[1]) + _PRIOR_STEPS)
        self.failure_rate = max(rate, in_a_run, math.exp(-MOST_PER_STEP))

    def note(self, failed: bool) -> None:
        self._tally.add((int(self._failed),), (int(failed),))
        self._failed = failed

    def retract(self) -> None:
        """This episode's failures came from a change."""
        self._tally.delta.counts.clear()
