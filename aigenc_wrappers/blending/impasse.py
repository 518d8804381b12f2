"""When the agent is stuck."""


class Impasse:
    """It holds from `patience` failed episodes in a row until a success, and from a stall until there is progress.

    An episode that fails while stalled counts as `patience` failures.
    """

    def __init__(self, patience: int, stall: int) -> None:
        self._patience, self._stall = patience, stall
        self.forget()

    @property
    def holds(self) -> bool:
        return self._stalled or self._failures >= self._patience

    def forget(self) -> None:
        self._failures = 0
        self.begin_episode()

    def begin_episode(self) -> None:
        self._stalled, self._idle, self._most = False, 0, (0, 0)

    def note(self, n_things: int, n_cleared: int, reward: float, stuck: bool) -> None:
        """Take in a decision. Progress is a reward, more things than ever in the episode, or a tool that has worked."""
        most = max(n_things, self._most[0]), n_cleared
        self._idle = 0 if reward > 0 or most != self._most else self._idle + 1
        self._stalled = stuck or self._idle >= self._stall or (self._stalled and self._idle > 0)
        self._most = most

    def end_episode(self, success: bool) -> None:
        self._failures = 0 if success else self._failures + (self._patience if self._stalled else 1)
        self.begin_episode()
