"""The stack's figures in SB3's logger, and so in TensorBoard."""

from collections import Counter

from stable_baselines3.common.logger import Logger

from aigenc_wrappers.memory import Memory
from aigenc_wrappers.wrappers import PackGraph
from aigenc_wrappers.wrappers.sharing import Call

_REFRESH = 8  # steps between asking the envs, which may be in other processes
_NOVELTY_WINDOW = 256  # primitive steps


class StackLog:
    """Records totals since the envs were built, and a moving mean of the novelty."""

    def __init__(self, memory: Memory, call: Call) -> None:
        self._memory, self._call = memory, call
        self._steps, self._novelty, self._earlier = 0, 0.0, (0, 0)
        self._figures: dict[str, float] = {}

    def record(self, logger: Logger, primitive_steps: int) -> None:
        if self._steps % _REFRESH == 0:
            self._refresh()
        self._steps += 1
        exact = {"primitive_steps": primitive_steps, "memory_size": len(self._memory)}
        for name, value in (self._figures | exact).items():
            logger.record(f"aigenc/{name}", value)

    def _refresh(self) -> None:
        counts: Counter[str] = Counter()
        seconds: dict[str, float] = {}
        for env_counts, env_seconds in self._call(_figures):
            counts += env_counts
            seconds = {name: seconds.get(name, 0.0) + value for name, value in env_seconds.items()}
        steps, novelty = counts["primitive_steps"] - self._earlier[0], counts["novelty"] - self._earlier[1]
        self._novelty += (novelty - self._novelty * steps) / max(steps, _NOVELTY_WINDOW)
        self._earlier = counts["primitive_steps"], counts["novelty"]
        self._figures = {
            **({"novelty": self._novelty, "changes": counts["changes"]} if counts["watched"] else {}),
            "recall_rate": counts["recalls_with_a_match"] / max(counts["recalls"], 1),
            **{name: counts[name] for name in ("decisions_at_an_impasse", "blends_tried", "blends_kept")},
            **{f"overflow_{part}": counts[f"dropped_{part}"] for part in ("nodes", "edges", "options")},
            **{f"seconds_{name}": value for name, value in seconds.items()},
        }


def _figures(stack: PackGraph) -> tuple[Counter[str], dict[str, float]]:
    agent = stack.agent
    watched = Counter(watched=1, changes=agent.watch.changes) if agent.watch else Counter()
    return agent.counters + watched, agent.seconds
