"""The reward that a step brings when nothing happens, against which the others stand out."""

import math

from aigenc_wrappers.concepts import Experience

_SAME = 0.05
_HURTS, _HURTS_BY_MEMORY = 2.0, 6.0  # as multiples of the usual cost, which differs between episodes


class Upkeep:
    def __init__(self, experience: Experience) -> None:
        self._tally = experience["ray_upkeep"]
        weight, total = max(self._tally.outcomes(()).values(), default=(1, 0.0))
        self._remembered = total / weight
        self._measured: float | None = None
        self._last = 0.0

    @property
    def usual(self) -> float:
        """Of this episode's rewards on the move, the one nearest to zero. A held agent may be spared the cost."""
        return self._remembered if self._measured is None else self._measured

    @property
    def is_hurting(self) -> bool:
        """Whether the last step cost far more than is usual. An episode may have begun where it hurts."""
        by_memory = self._last < _HURTS_BY_MEMORY * self._remembered < 0
        return by_memory or (self._measured is not None and self._last < _HURTS * min(self._measured, 0))

    def surprise(self, reward: float, was_moving: bool, ended: bool) -> float:
        """What a step's reward has over the usual one. It is 0 while a reward goes on, whose cause is then behind."""
        last, self._last = self._last, reward
        if ended and self._measured is not None:
            self._tally.add((), (round(math.log(abs(self._measured) + 1e-12)),), reward=self._measured)
        is_repeated = abs(reward - last) <= _SAME * abs(last)
        if was_moving and is_repeated and not ended and (self._measured is None or abs(reward) < abs(self._measured)):
            self._measured = reward
        usual = self.usual
        # A step that is cut short costs only a part of the usual.
        is_plain = usual <= reward <= 0 or abs(reward - usual) <= _SAME * abs(usual)
        return (
            0.0
            if is_plain or (not ended and (is_repeated or (self._measured is None and reward <= 0)))
            else reward - usual
        )
