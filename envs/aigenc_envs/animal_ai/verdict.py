"""How an episode ended. The player says only that it has."""

from collections.abc import Sequence

from aigenc_envs.arenas.files import Arena

_ROUNDING = 1e-5
"""Rewards arrive in single precision."""


class Verdict:
    """Follows the rewards of one episode, through an arena and those that it merges into."""

    def __init__(self, arenas: Sequence[Arena]) -> None:
        self._arenas, self._reached = arenas, 0
        self._return = self._last = 0.0

    def note(self, reward: float) -> None:
        self._return, self._last = self._return + reward, reward
        # The player does not announce a merge. It takes a goal, and a pass unless the pass mark is 0.
        arena = self._arenas[self._reached]
        if arena.merges_next and reward > 0 and (self.passed or arena.pass_mark == 0):
            self._reached += 1

    @property
    def passed(self) -> bool:
        return self._return >= self._arenas[self._reached].pass_mark - _ROUNDING

    def ran_out_of_time(self, health: float) -> bool:
        """Death takes all health too, but with a loss beyond the 1/t that a step's time costs at most."""
        cost = max((1 / arena.time_limit for arena in self._arenas if arena.time_limit), default=0)
        return health <= 0 and self._last >= -cost - _ROUNDING
