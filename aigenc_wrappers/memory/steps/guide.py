"""A table as one episode reads it: with that episode's own tries on top, so that it does not go round in circles."""

from aigenc_wrappers.concepts import Recollection
from aigenc_wrappers.memory.steps.context import NO_CONTEXT, State
from aigenc_wrappers.memory.steps.planning import HOPEFUL, SOBER
from aigenc_wrappers.memory.steps.table import Table

_LOWEST_PRIORITY = -12.0
_LITTLE_CHANCE, _FEW_PAIRS = 0.1, 1024
_LOG_ODDS_PER_DELAY = 10.0  # what it costs an action to fall short of the best by as much as one step's discount
_MOST_STATES = 4096


class Guide:
    def __init__(self, table: Table, n_actions: int, gamma: float, explores: bool, has_parts: bool) -> None:
        self._has_parts = has_parts
        self.table, self._n_actions, self._gamma = table, n_actions, gamma
        self._mood = HOPEFUL if explores else SOBER
        self._revised: dict[State, tuple[list[float], list[float]]] = {}

    def note(self, state: State, action: int, reward: float, after: State) -> None:
        if len(self._revised) == _MOST_STATES:
            self._revised.clear()
        values, tries = self._revised[state] = self._values_and_tries(state)
        target = reward + self._gamma * max(self._values_and_tries(after)[0])
        values[action] += (target - values[action]) / (1 + self._chance * (1 + tries[action]))
        tries[action] += 1

    def priorities(self, state: State) -> list[float]:
        if self._policy_learns_sooner:
            return [0.0] * self._n_actions
        values, _ = self._values_and_tries(state)
        best = max(values)
        unit = max(abs(best), 1e-30) * (1 - self._gamma) / _LOG_ODDS_PER_DELAY
        return [max((value - best) / unit, _LOWEST_PRIORITY) for value in values]

    def recollections(self, state: State) -> list[Recollection] | None:
        plan, row = self.table.plan, self.table.states.get(state)
        if plan is None or row is None:
            return None
        known = zip(plan.values[SOBER, row].tolist(), plan.tries[row].tolist(), strict=True)
        return [Recollection(tries / (1 + tries), value) if tries else Recollection() for value, tries in known]

    @property
    def _policy_learns_sooner(self) -> bool:
        """Chance calls for many tries in each of many states, and the policy sees their parts, so it can generalise."""
        is_large = len(self.table) * self._n_actions > _FEW_PAIRS
        return self._has_parts and is_large and self._chance > _LITTLE_CHANCE and self.table.context == NO_CONTEXT

    @property
    def _chance(self) -> float:
        return self.table.plan.chance if self.table.plan else 0.0

    def _values_and_tries(self, state: State) -> tuple[list[float], list[float]]:
        if state in self._revised:
            return self._revised[state]
        plan, row = self.table.plan, self.table.states.get(state)
        if plan is None or row is None:
            unknown = (plan.hope if plan else 1.0) if self._mood == HOPEFUL else 0.0
            return [unknown] * self._n_actions, [0.0] * self._n_actions
        return plan.values[self._mood, row].tolist(), plan.tries[row].tolist()
