"""Past episodes' returns, among which a new one is ranked."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

KEPT = 1000
TOP_SHARE = 0.25


class Standing:
    """A memory section: the last `KEPT` returns, and the worst ever. A delta is a Standing too."""

    kind, version = "standing", 1

    def __init__(self, returns: Sequence[float] = ()) -> None:
        self.returns = np.array(returns, np.float64)
        self.worst = min(returns, default=math.inf)

    def ranks_high(self, episode_return: float) -> bool:
        """Whether at most `TOP_SHARE` of the past returns were better, and one was worse."""
        rounding = 1e-9 * abs(episode_return)
        better = np.count_nonzero(self.returns > episode_return + rounding)
        return bool(episode_return - rounding > self.worst and better <= TOP_SHARE * len(self.returns))

    def merge(self, delta: Standing) -> None:
        self.returns = np.concatenate([self.returns, delta.returns])[-KEPT:]
        self.worst = min(self.worst, delta.worst)

    def state(self) -> dict[str, Any]:
        return {"returns": self.returns, "worst": self.worst} if len(self.returns) else {}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Standing:
        standing = cls()
        standing.returns, standing.worst = state["returns"], state["worst"]
        return standing
