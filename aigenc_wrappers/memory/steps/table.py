"""What each action led to in each exact state, and the values that follow from that."""

from collections import deque
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from aigenc_wrappers.memory.steps.context import NO_CONTEXT, Episode, State, best_context, state_at
from aigenc_wrappers.memory.steps.planning import ENDED, Plan, plan

LOGGED_STEPS = 16_384
_TRANSITIONS_PER_STATE = 32
_NEW_TRANSITION = (0, 0, 0, 0, -np.inf)  # see `plan`
_REVIEW_GROWTH = 1.3
_LEAST_SWEEPS, _SWEEPS_PER_STEP, _MOST_SWEEPS = 8, 2, 500


class Table:
    """A memory section, whose delta is a `Lesson`.

    It keeps the last `LOGGED_STEPS` steps too, to choose its context from and to count again if that changes. If it
    meets more states than its capacity, the world is too large for a table, and it is emptied for good.
    """

    kind, version = "table", 1

    def __init__(self) -> None:
        self.context, self.is_outgrown = NO_CONTEXT, False
        self._log: deque[Episode] = deque()
        self._steps = self._logged = self._reviewed_at = 0
        self._clear()

    def _clear(self) -> None:
        self.states: dict[State, int] = {}
        self.plan: Plan | None = None
        self._rows: dict[tuple[int, int], int] = {}
        self._transitions = np.zeros((0, len(_NEW_TRANSITION)))

    def __len__(self) -> int:
        return len(self.states)

    def merge(self, lesson: Lesson) -> None:
        if self.is_outgrown:
            return
        episode, n_actions, capacity = lesson.episode, lesson.n_actions, lesson.capacity
        if lesson.revised:
            self._forget(lesson.revised)
        self._keep(episode)
        self._steps += len(episode.actions)
        uncounted = [episode]
        if self._steps >= _REVIEW_GROWTH * self._reviewed_at:
            self._reviewed_at = self._steps
            if (context := best_context(self._log, n_actions)) != self.context:
                self.context, uncounted = context, list(self._log)
                self._clear()
        for episode in uncounted:
            self._count(episode, n_actions)
        if len(self.states) > capacity or len(self._rows) > _TRANSITIONS_PER_STATE * capacity:
            self.is_outgrown, self._log = True, deque()
            return self._clear()
        start = np.zeros((2, len(self.states), n_actions))
        if self.plan is not None:
            start[:, : len(self.plan.tries)] = self.plan.values
        sweeps = _LEAST_SWEEPS + _SWEEPS_PER_STEP * sum(len(episode.actions) for episode in uncounted)
        self.plan = plan(self._transitions, start, lesson.gamma, min(sweeps, _MOST_SWEEPS))

    def _forget(self, keys: tuple[int, ...]) -> None:
        """Drop what followed these observations, so that their actions count as untried."""
        n_actions = self.plan.tries.shape[1] if self.plan else 1
        stale = [row for (_, now), row in self.states.items() if now in keys]
        self._transitions = self._transitions[~np.isin(self._transitions[:, 0] // n_actions, stale)]
        self._index_rows()
        self._log = deque(episode for episode in self._log if not np.isin(episode.keys, keys).any())
        self._logged = sum(len(episode.actions) for episode in self._log)

    def _index_rows(self) -> None:
        self._rows = {(int(pair), int(after)): row for row, (pair, after, *_) in enumerate(self._transitions)}

    def _keep(self, episode: Episode) -> None:
        self._log.append(episode)
        self._logged += len(episode.actions)
        while self._logged > LOGGED_STEPS:
            self._logged -= len(self._log.popleft().actions)

    def _count(self, episode: Episode, n_actions: int) -> None:
        keys, states, rows = episode.keys.tolist(), self.states, self._rows
        visited = [
            states.setdefault(state_at(keys, step, self.context), len(states))
            for step in range(len(keys) - episode.terminated)
        ] + [ENDED] * episode.terminated
        moves = [(visited[step] * n_actions + a, visited[step + 1]) for step, a in enumerate(episode.actions.tolist())]
        indices = [rows.setdefault(move, len(rows)) for move in moves]
        if more := len(rows) - len(self._transitions):
            self._transitions = np.concatenate([self._transitions, np.tile(_NEW_TRANSITION, (more, 1))])
            self._transitions[indices, :2] = moves
        np.add.at(self._transitions[:, 2], indices, 1)
        np.add.at(self._transitions[:, 3], indices, episode.rewards)
        np.maximum.at(self._transitions[:, 4], indices, episode.rewards)

    def state(self) -> dict[str, Any]:
        if self.plan is None:
            return {"is_outgrown": True} if self.is_outgrown else {}
        keys, actions, rewards, terminated = zip(*self._log, strict=True)
        return self.plan._asdict() | {
            "context": self.context,
            "steps": self._steps,
            "reviewed_at": self._reviewed_at,
            "states": np.array(list(self.states), np.int64),
            "transitions": self._transitions,
            "keys": np.concatenate(keys),
            "actions": np.concatenate(actions),
            "rewards": np.concatenate(rewards),
            "lengths": np.array([len(taken) for taken in actions], np.int64),
            "terminated": np.array(terminated),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Table:
        table = cls()
        if state.get("is_outgrown"):
            table.is_outgrown = True
            return table
        table.context, table._steps, table._reviewed_at = state["context"], state["steps"], state["reviewed_at"]
        table.plan, table._transitions = Plan(*(state[name] for name in Plan._fields)), state["transitions"]
        table.states = {(past, now): row for row, (past, now) in enumerate(state["states"].tolist())}
        table._index_rows()
        lengths = state["lengths"]
        keys = np.split(state["keys"], (lengths + 1).cumsum()[:-1])
        actions, rewards = (np.split(state[name], lengths.cumsum()[:-1]) for name in ("actions", "rewards"))
        for parts in zip(keys, actions, rewards, state["terminated"].tolist(), strict=True):
            table._keep(Episode(*parts))
        return table


@dataclass(frozen=True)
class Lesson:
    section_type: ClassVar = Table

    episode: Episode
    n_actions: int
    gamma: float
    capacity: int
    revised: tuple[int, ...] = ()
