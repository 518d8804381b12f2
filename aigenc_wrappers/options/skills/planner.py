"""The policies of the skills: each takes its variable's cheapest exits, and calls lower skills for their contexts."""

import heapq
import math
from collections.abc import Callable, Generator, Sequence
from itertools import chain
from typing import NamedTuple

from aigenc_wrappers.options.skills.causes import Exit, Exits, bits_of
from aigenc_wrappers.options.skills.trial import Move, Trial
from aigenc_wrappers.perception.variables.mechanism import Mechanism
from aigenc_wrappers.perception.variables.perceiver import SMALL_WORLD
from aigenc_wrappers.perception.variables.reading import State
from aigenc_wrappers.perception.variables.trees import Context, holds

MAX_MOVES = 2048
PATIENCE = 32
"""A skill gives up after so many steps that did not go as expected, with no plan shorter than any before."""
_PASSES, _MAX_DEPTH, _MAX_CACHED = 3, 64, 1 << 14
_SEARCHED_IF_SMALL, _SEARCHED_IF_LARGE = 32_000, 1_000  # predictions


class _Reach(NamedTuple):
    """Where a search from `start` has led, nearest first."""

    start: State
    arrivals: dict[State, tuple[State, Move] | None]
    """Each state, with the one before it and the move between them."""
    endings: list[tuple[State, Move]]
    """The moves that end the episode, each with the state that it is made in."""


class _Stuck(Exception):
    """The skills find no way."""


class Planner:
    def __init__(self, sizes: tuple[int, ...], n_actions: int) -> None:
        self.exits = Exits(sizes, n_actions)
        self.is_small = self.exits.n_states <= SMALL_WORLD
        self._routes: dict[tuple[int, ...], tuple[float, Exit | None]] = {}
        self._searched: _Reach | None = None

    def follow(self, mechanisms: Sequence[Mechanism]) -> None:
        if self.exits.follow(mechanisms):
            self._routes, self._searched = {}, None

    def plan(self, state: State, goal: Context, may_end: bool = True) -> Trial | None:
        """A way to make all of `goal` hold. Only its last move may end the episode."""
        # Skills that need each other have no order in which to be called, and may take a long way round.
        is_tangled = self.is_small and self.exits.causes.has_cycle
        if not is_tangled:
            moves: list[Move] = []
            try:
                self._satisfy(state, goal, (), moves)
                trial = Trial(state, tuple(moves))
                if may_end or not trial.ends_episode:
                    return trial
            except _Stuck:
                pass
        if (is_tangled and may_end) or self.exits.facts.allow(self.exits.reachable(state), goal):
            return self._search(state, goal, may_end)
        return None

    def pursue(self, goal: Context, look: Callable[[], State], may_end: bool = True) -> Generator[int, object, bool]:
        """Yield actions until the goal holds, planning again after each surprise. Returns whether it does."""
        patience, shortest = PATIENCE, math.inf
        while patience and (trial := self.plan(look(), goal, may_end)) is not None:
            if len(trial.moves) < shortest:
                patience, shortest = PATIENCE, len(trial.moves)
            patience -= 1
            for action, outcome in trial.moves:
                before, mechanism = look(), self.exits.mechanisms[action]
                yield action
                if look() == before and self.exits.mechanisms[action] is mechanism:  # most likely a plain failure
                    yield action
                if look() != outcome.state:
                    break
            else:
                return True
        return False

    def _satisfy(self, state: State, goal: Context, callers: tuple[int, ...], moves: list[Move]) -> State:
        # Highest first, since a skill disturbs only what lies below it.
        heights = self.exits.causes.heights
        ordered = sorted(goal, key=lambda condition: -heights[condition[0]]) if len(goal) > 1 else goal
        for _ in range(_PASSES):
            n_moves = len(moves)
            for variable, values in ordered:
                if not values >> state[variable] & 1:
                    state = self._set(state, variable, values, callers, moves)
            if len(moves) == n_moves or holds(goal, state):
                return state
        raise _Stuck

    def _set(self, state: State, variable: int, values: int, callers: tuple[int, ...], moves: list[Move]) -> State:
        if len(callers) == _MAX_DEPTH or variable in callers:
            raise _Stuck
        exits = self.exits.of[variable]
        for _ in range(2 * self.exits.sizes[variable]):
            exit = exits[0] if len(exits) == 1 else self._route(state, variable, values)[1]
            if exit is None:
                break
            if exit.context:
                state = self._satisfy(state, exit.context, (*callers, variable), moves)
            outcome = self.exits.mechanisms[exit.action].predict(state)
            if outcome.state == state or len(moves) == MAX_MOVES or (moves and moves[-1].outcome.payoff.ends):
                break
            moves.append(Move(exit.action, outcome))
            state = outcome.state
            if values >> state[variable] & 1:
                return state
        raise _Stuck

    def _route(self, state: State, variable: int, values: int) -> tuple[float, Exit | None]:
        """The cheapest way along one variable's values, and its first exit. Each context is costed from `state`."""
        ancestors = self.exits.causes.ancestors
        key = (variable, values, state[variable], *(state[above] for above in bits_of(ancestors[variable])))
        if key in self._routes:
            return self._routes[key]
        size, exits = self.exits.sizes[variable], self.exits.of[variable]
        costs = [
            1 / exit.chance
            + sum(
                # A parent that depends on this variable in turn is not followed round the cycle.
                1 if ancestors[parent] >> variable & 1 else self._route(state, parent, needed)[0]
                for parent, needed in exit.context
                if not needed >> state[parent] & 1
            )
            for exit in exits
        ]
        route: tuple[float, Exit | None] = math.inf, None
        frontier, done = [(0.0, state[variable], -1)], 0
        while frontier:
            cost, value, first = heapq.heappop(frontier)
            if values >> value & 1:
                route = cost, exits[first]
                break
            if not done >> value & 1:
                done |= 1 << value
                for number, exit in enumerate(exits):
                    if exit.start >> value & 1 and costs[number] < math.inf:
                        entry = cost + costs[number], (value + exit.rise) % size, number if first < 0 else first
                        heapq.heappush(frontier, entry)
        if len(self._routes) == _MAX_CACHED:
            self._routes.clear()
        self._routes[key] = route
        return route

    def _search(self, start: State, goal: Context, may_end: bool) -> Trial | None:
        """It ends the episode only if there is no other way."""
        if self._searched is None or self._searched.start != start:
            self._searched = self._reach(start)
        _, arrivals, endings = self._searched
        ways = chain(
            (arrival for state, arrival in arrivals.items() if holds(goal, state)),
            (ending for ending in endings if may_end and holds(goal, ending[1].outcome.state)),
        )
        for arrival in ways:
            moves = []
            while arrival:
                moves.append(arrival[1])
                arrival = arrivals[arrival[0]]
            return Trial(start, tuple(reversed(moves)))
        return None

    def _reach(self, start: State) -> _Reach:
        """Dijkstra's search over whole states, by expected steps."""
        _, arrivals, endings = reach = _Reach(start, {}, [])
        frontier: list[tuple[float, State, tuple[State, Move] | None]] = [(0.0, start, None)]
        most = (_SEARCHED_IF_SMALL if self.is_small else _SEARCHED_IF_LARGE) // len(self.exits.mechanisms)
        while frontier and len(arrivals) < most:
            cost, state, arrival = heapq.heappop(frontier)
            if state not in arrivals:
                arrivals[state] = arrival
                for action, mechanism in enumerate(self.exits.mechanisms):
                    outcome = mechanism.predict(state)
                    if outcome.payoff.ends:
                        endings.append((state, Move(action, outcome)))
                    elif outcome.state not in arrivals:
                        step = state, Move(action, outcome)
                        heapq.heappush(frontier, (cost + 1 / outcome.chance, outcome.state, step))
        return reach
