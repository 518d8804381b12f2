"""Whether an episode succeeded."""

from collections.abc import Callable
from typing import Any

from aigenc_wrappers.memory.standing import Standing
from aigenc_wrappers.wrappers.base import Agent

Success = Callable[[float, bool, dict[str, Any]], bool]


class Judge:
    """Follows one episode's rewards."""

    def __init__(self, agent: Agent, function: Success | None) -> None:
        self._agent, self._function = agent, function
        self._earlier = self._best_earlier = self._last = 0.0
        self.steps = 0

    def note(self, reward: float) -> None:
        self._earlier, self._best_earlier = self._earlier + self._last, max(self._best_earlier, self._last)
        self._last, self.steps = reward, self.steps + 1

    def verdict(self, terminated: bool, info: dict[str, Any]) -> bool:
        agent, total = self._agent, self._earlier + self._last
        if self._function is not None:
            return bool(self._function(total, terminated, info))
        if "is_success" in info:
            return bool(info["is_success"])
        if agent.has_options:
            # Memory repeats a success's options at once, and before the first prize the best return may be a quick end.
            return terminated and self._last > max(self._earlier / max(self.steps - 1, 1), 0)
        name = f"returns of {agent.world}"
        agent.learn({name: Standing([total])})
        ends_on_a_prize = terminated and self._last > 2 * self._best_earlier
        return ends_on_a_prize or agent.memory.section(name, Standing).ranks_high(total)
