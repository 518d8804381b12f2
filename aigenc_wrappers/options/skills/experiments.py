"""Active exploration: using the skills so far to set up the tries that the model most needs."""

from collections.abc import Callable, Generator, Iterator

import numpy as np

from aigenc_wrappers.options.skills.causes import bits_of
from aigenc_wrappers.options.skills.planner import Planner
from aigenc_wrappers.options.skills.questions import Doubts, Question, doubts_about
from aigenc_wrappers.perception.variables.mechanism import Mechanism
from aigenc_wrappers.perception.variables.reading import State
from aigenc_wrappers.perception.variables.trees import Context

_DISTANCES = (0.5, 0.5, 0.8, 1.0)  # the share of variables that a survey moves from where the episode began
_SHARES = (1.0, 0.5, 0.25)  # of the doubted facts that a try takes on: all at once is quickest, but may not tell which
_SURVEY_COST, _DOUBT_COST, _JITTER = 1.5, 2.0, 1.0
_WORTH_A_TRY = 0.25
_DRAWS, _MOST_SETBACKS = 8, 16

Tried = Generator[int, object, bool]
"""Yields actions, and returns whether a try was among them."""


class Experimenter:
    """It answers the nearest open question. While some action has no known effect, it also surveys: it goes to a
    random state, and there tries every such action."""

    def __init__(self, planner: Planner, look: Callable[[], State]) -> None:
        self._planner, self._exits, self._look = planner, planner.exits, look
        self._doubts: dict[int, tuple[Mechanism, Doubts]] = {}
        self.is_trying = False
        """Whether the last action that it gave is a try, and not a step on the way to one."""

    def reset(self, rng: np.random.Generator) -> None:
        self._rng, self._start = rng, self._look()
        self._blocked: set[tuple[int, Context]] = set()

    def actions(self, is_lost: Callable[[], bool]) -> Iterator[int]:
        """Until nothing is in doubt. While `is_lost()`, it surveys with all actions, for what has not yet been seen."""
        setbacks, reachable, revision = 0, 0, -1
        while setbacks < _MOST_SETBACKS:
            self.is_trying, state = False, self._look()
            if (
                setbacks or self._planner.is_small or revision != self._exits.revision
            ):  # else it is slow, and rarely new
                reachable, revision = self._exits.reachable(state), self._exits.revision
            reachable |= self._exits.facts.of(state)
            doubts = [self._doubts_about(action) for action in range(len(self._exits.mechanisms))]
            inert = [action for action, doubt in enumerate(doubts) if doubt.unexplored & reachable]
            cost, question = self._nearest(doubts, state, reachable)
            if inert and _SURVEY_COST + _JITTER * self._rng.random() < cost and (goal := self._new(inert, reachable)):
                tried = yield from self._survey(goal, inert)
            elif question is not None:
                tried = yield from self._answer(question, state, reachable)
            elif is_lost():
                everything = list(range(len(doubts)))
                tried = yield from self._survey(self._new(everything, reachable), everything)
                if not tried:  # where every nearby try has been made, one may have failed by chance
                    tried = yield from self._try(int(self._rng.integers(len(doubts))))
            else:
                return
            setbacks = 0 if tried else setbacks + 1

    def _doubts_about(self, action: int) -> Doubts:
        mechanism, known = self._exits.mechanisms[action], self._doubts.get(action)
        if known is None or known[0] is not mechanism:
            known = self._doubts[action] = mechanism, doubts_about(action, mechanism, self._exits.facts)
        return known[1]

    def _nearest(self, doubts: list[Doubts], state: State, reachable: int) -> tuple[float, Question | None]:
        facts, now = self._exits.facts, self._exits.facts.of(state)
        questions = [q for doubt in doubts for q in doubt.questions if not q.doubted or q.doubted & reachable]
        costs = [(q.against & now).bit_count() + _DOUBT_COST * _lacks(q, now, reachable) for q in questions]
        jittered = costs + _JITTER * self._rng.random(len(costs))
        for number in jittered.argsort().tolist():
            question = questions[number]
            if question[:2] not in self._blocked and facts.allow(reachable, question.context):
                return jittered[number], question
        return np.inf, None

    def _answer(self, question: Question, state: State, reachable: int) -> Tried:
        facts, goal = self._exits.facts, dict(question.context)
        doubted = facts.listed(question.doubted & reachable)
        if _lacks(question, facts.of(state), reachable):
            n_taken = max(round(len(doubted) * _SHARES[self._rng.integers(len(_SHARES))]), 1)
            taken = [doubted[number] for number in self._rng.permutation(len(doubted))[:n_taken].tolist()]
        else:  # one is kept, in case setting up the context would undo them all
            taken = [(variable, value) for variable, value in doubted if state[variable] == value][-1:]
        goal |= {variable: 1 << value for variable, value in taken}
        if (yield from self._planner.pursue(tuple(goal.items()), self._look, may_end=False)):
            before = self._look()
            stays = self._exits.mechanisms[question.action].predict(before).state == before
            # Repeats count as steps on the way, so that the trees are fitted once for them all.
            for _ in range(question.tries - 1 if stays else 0):
                yield question.action
                if self._look() != before:
                    return True
            return (yield from self._try(question.action))
        self._blocked.add(question[:2])
        return False

    def _new(self, actions: list[int], reachable: int) -> Context:
        """A random state that is unvisited, or in which one of these actions is still to be tried. Else nothing."""
        choices = [bits_of(self._exits.facts.values(reachable, variable)) for variable in range(len(self._start))]
        drawn = (self._drawn(choices) for _ in range(_DRAWS))
        goals = (
            tuple((variable, 1 << value) for variable, value in enumerate(state))
            for state in drawn
            if any(self._is_news(action, state) for action in actions) or self._is_unvisited(state)
        )
        # A small world can be covered, so the nearest will do. A large one can only be sampled, and needs variety.
        return min(goals, key=self._steps_to, default=()) if self._planner.is_small else next(goals, ())

    def _drawn(self, choices: list[list[int]]) -> State:
        distance, state = _DISTANCES[self._rng.integers(len(_DISTANCES))], bytearray()
        draws = self._rng.random((len(choices), 2)).tolist()
        for first, values, (far, pick) in zip(self._start, choices, draws, strict=True):
            others = [value for value in values if value != first]
            is_moved = first not in values or (others and far < distance ** (1 / len(others)))
            state.append(others[int(pick * len(others))] if is_moved else first)
        return bytes(state)

    def _steps_to(self, goal: Context) -> float:
        trial = self._planner.plan(self._look(), goal, may_end=False)
        return np.inf if trial is None else trial.steps

    def _is_news(self, action: int, state: State) -> bool:
        mechanism = self._exits.mechanisms[action]
        return state not in mechanism.tried_in and mechanism.predict(state).state == state

    def _is_unvisited(self, state: State) -> bool:
        """Merely arriving there may pay, though every action does there what it does elsewhere."""
        return not any(state in mechanism.tried_in for mechanism in self._exits.mechanisms)

    def _survey(self, goal: Context, actions: list[int]) -> Tried:
        if not (yield from self._planner.pursue(goal, self._look, may_end=False)):
            heights = self._exits.causes.heights  # one skill that is still wrong should not stop all the others
            for condition in sorted(goal, key=lambda condition: -heights[condition[0]]):
                yield from self._planner.pursue((condition,), self._look, may_end=False)
        tried = False
        for action in self._rng.permutation(actions).tolist():
            if self._is_news(action, self._look()):
                tried = yield from self._try(action)
        return tried

    def _try(self, action: int) -> Tried:
        self.is_trying = True
        yield action
        return True


def _lacks(question: Question, now: int, reachable: int) -> bool:
    """Whether too few of its doubted facts hold for a try to be worth making as things are."""
    return (question.doubted & now).bit_count() < _WORTH_A_TRY * (question.doubted & reachable).bit_count()
