"""Counts of what followed what: the form in which motion and affordances are learned, merged and stored."""

from collections.abc import Callable
from typing import Any

from aigenc_wrappers.concepts.fitted import Fitted
from aigenc_wrappers.concepts.recent import Recent

Key = tuple[int, ...]
Outcomes = dict[Key, tuple[float, float]]
"""For each outcome, its weight and the sum of the rewards that came with it."""


class Tally:
    """A memory section that maps a cause to its outcomes. A delta is a Tally too, and merging adds the two."""

    kind, version = "tally", 1

    def __init__(self) -> None:
        self.counts: dict[Key, Outcomes] = {}
        self.revision = 0
        self.size = 0
        """How many distinct outcomes it holds."""

    def add(self, cause: Key, outcome: Key, weight: float = 1.0, reward: float = 0.0) -> None:
        outcomes = self.counts.setdefault(tuple(cause), {})
        self.size += outcome not in outcomes
        _accumulate(outcomes, outcome, weight, reward)

    def merge(self, delta: Tally) -> None:
        for cause, outcomes in delta.counts.items():
            for outcome, (weight, reward) in outcomes.items():
                self.add(cause, outcome, weight, reward)
        self.revision += 1

    def state(self) -> dict[str, Any]:
        rows = [[cause, *entry] for cause in sorted(self.counts) for entry in sorted(self.counts[cause].items())]
        return {"rows": rows} if rows else {}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Tally:
        tally = cls()
        for cause, outcome, (weight, reward) in state["rows"]:
            tally.add(cause, tuple(outcome), weight, reward)
        return tally


class Overlay:
    """A long-term tally as one episode sees it: with that episode's own counts on top."""

    def __init__(self, base: Tally) -> None:
        self.base = base
        self.delta = Tally()
        self.add = self.delta.add

    def outcomes(self, cause: Key) -> Outcomes:
        outcomes = dict(self.base.counts.get(cause, ()))
        if cause in self.delta.counts:
            for outcome, (weight, reward) in self.delta.counts[cause].items():
                _accumulate(outcomes, outcome, weight, reward)
        return outcomes

    def has(self, cause: Key, outcome: Key) -> bool:
        return outcome in self.base.counts.get(cause, ()) or outcome in self.delta.counts.get(cause, ())

    def causes(self) -> list[Key]:
        return sorted(self.base.counts.keys() | self.delta.counts.keys())

    def verdict(self, cause: Key, least: float = 0.0) -> Key | None:
        """The outcome that outweighs every other, if one does and it has at least this weight."""
        ranked = sorted((weight, outcome) for outcome, (weight, _) in self.outcomes(cause).items())
        tied = len(ranked) > 1 and ranked[-1][0] == ranked[-2][0]
        return ranked[-1][1] if ranked and not tied and ranked[-1][0] >= least else None


class Experience:
    """One episode's overlays, by section name. They are committed when it ends, and dropped if it is abandoned."""

    def __init__(
        self,
        long_term: Callable[[str], Tally] = lambda name: Tally(),
        fitted: Callable[[str], Fitted] = lambda name: Fitted(),
        is_kept: bool = True,
        recent: Callable[[str], Recent] = lambda name: Recent(),
    ) -> None:
        self._long_term = long_term
        self.is_kept = is_kept
        """False if memory is frozen, when a risky experiment would teach nothing that lasts."""
        self.fitted = fitted
        """Gives long-term memory's trained model of a name, which has no arrays if there is none."""
        self.recent = recent
        """Gives long-term memory's latest rows of a name."""
        self.versions: dict[int, int] = {}
        """For each subject whose rules have changed, the version now in force. It may change during the episode."""
        self.outdated: set[int] = set()
        """The subjects of which memory still holds what was true before such a change."""
        self._overlays: dict[str, Overlay] = {}
        self._kept: dict[str, Fitted | Recent] = {}

    def __getitem__(self, name: str) -> Overlay:
        if name not in self._overlays:
            self._overlays[name] = Overlay(self._long_term(name))
        return self._overlays[name]

    def keep(self, name: str, delta: Fitted | Recent) -> None:
        """Commit a newer model, or more rows, along with the counts."""
        self._kept[name] = delta

    def deltas(self) -> dict[str, Any]:
        return {name: overlay.delta for name, overlay in self._overlays.items() if overlay.delta.counts} | self._kept


def _accumulate(outcomes: Outcomes, outcome: Key, weight: float, reward: float) -> None:
    old_weight, old_reward = outcomes.get(outcome, (0.0, 0.0))
    outcomes[outcome] = (old_weight + weight, old_reward + reward)
