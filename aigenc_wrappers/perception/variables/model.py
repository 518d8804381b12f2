"""The factored model: a mechanism for each action, kept in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from aigenc_wrappers.perception.variables.mechanism import MAX_ROWS, Mechanism, Row, row_width

_LEAST_WAITING = 16


def section_name(sizes: Sequence[int], n_actions: int) -> str:
    """Envs with other spaces keep separate models in one memory."""
    shape = f"{len(sizes)}x{sizes[0]}" if len(set(sizes)) == 1 else "-".join(map(str, sizes))
    return f"mechanisms of {shape} by {n_actions}"


class FactoredModel:
    """A memory section, whose delta is a `Findings`. Only the evidence is stored, since the trees follow from it.

    Steps that tell nothing new wait until they are many, so that an action that is understood is seldom fitted again.
    """

    kind, version = "mechanisms", 1

    def __init__(self) -> None:
        self.mechanisms: list[Mechanism] = []
        self._waiting: list[list[Row]] = []

    def overlay(self, sizes: tuple[int, ...], n_actions: int) -> FactoredModel:
        """A copy, for an episode to go on learning in."""
        model = FactoredModel()
        model.mechanisms = list(self.mechanisms) or [Mechanism(sizes, {}) for _ in range(n_actions)]
        model._waiting = [list(rows) for rows in self._waiting] or [[] for _ in range(n_actions)]
        return model

    def add(self, action: int, rows: Sequence[Row], are_telling: bool) -> None:
        waiting, mechanism = self._waiting[action], self.mechanisms[action]
        waiting += rows
        if are_telling or len(waiting) >= min(max(mechanism.tries // 2, _LEAST_WAITING), MAX_ROWS):
            self.mechanisms[action], self._waiting[action] = mechanism.extended(waiting), []

    def forget(self, action: int) -> None:
        self.mechanisms[action], self._waiting[action] = Mechanism(self.mechanisms[action].sizes, {}), []

    def merge(self, findings: Findings) -> None:
        if not self.mechanisms:
            vars(self).update(vars(self.overlay(findings.sizes, findings.n_actions)))
        for action in findings.forgotten:
            self.forget(action)
        for action, rows in findings.rows.items():
            self.add(action, rows, action in findings.telling)

    def state(self) -> dict[str, Any]:
        if not self.mechanisms:
            return {}
        # A count of 0 marks a row that is waiting.
        entries = [
            (action, count, row)
            for action, (mechanism, waiting) in enumerate(zip(self.mechanisms, self._waiting, strict=True))
            for row, count in (*mechanism.rows.items(), *((row, 0) for row in waiting))
        ]
        sizes = self.mechanisms[0].sizes
        return {
            "sizes": list(sizes),
            "n_actions": len(self.mechanisms),
            "counts": np.array([entry[:2] for entry in entries], np.int64),
            "rows": np.frombuffer(b"".join(entry[2] for entry in entries), np.uint8).reshape(-1, row_width(len(sizes))),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> FactoredModel:
        sizes = tuple(state["sizes"])
        model = cls().overlay(sizes, state["n_actions"])
        counted: list[dict[Row, int]] = [{} for _ in model.mechanisms]
        for (action, count), row in zip(state["counts"].tolist(), state["rows"], strict=True):
            if count:
                counted[action][row.tobytes()] = count
            else:
                model._waiting[action].append(row.tobytes())
        model.mechanisms = [Mechanism(sizes, rows) for rows in counted]
        return model


@dataclass
class Findings:
    """An episode's steps, by action."""

    section_type: ClassVar = FactoredModel

    sizes: tuple[int, ...]
    n_actions: int
    rows: dict[int, list[Row]] = field(default_factory=dict)
    telling: set[int] = field(default_factory=set)
    """The actions that were experiments or surprises."""
    forgotten: set[int] = field(default_factory=set)
    """The actions whose rules changed, so that their earlier evidence would mislead."""

    def forget(self, action: int) -> None:
        self.forgotten.add(action)
        self.rows.pop(action, None)

    def add(self, action: int, row: Row, is_telling: bool) -> None:
        rows = self.rows.setdefault(action, [])
        if len(rows) < (8 if is_telling else 4) * MAX_ROWS:
            rows.append(row)
        if is_telling:
            self.telling.add(action)
