"""Affordances: (object, action, context) -> (effect, reward), counted from experience.

The context is the type of the thing in hand and whether it shares the object's colour. The effect is the change in
the encoding of the object and of the hand.
"""

import functools
import math
from typing import NamedTuple

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.concepts.tally import Outcomes
from aigenc_wrappers.perception.grid.cells import colour_of, sort_of, type_of

NOTHING = 0
_ANY = -1
_NEGLIGIBLE = 0.02


class Context(NamedTuple):
    sort: int
    held_type: int
    same_colour: int

    @staticmethod
    @functools.lru_cache(maxsize=4096)
    def of(cell: int, held: int, is_terrain: bool = False) -> Context:
        same_colour = held != NOTHING and not is_terrain and colour_of(cell) == colour_of(held)
        return Context(sort_of(cell), type_of(held), int(same_colour))


class Affordance(NamedTuple):
    """The commonest effect that an action has had in one context."""

    sort_after: int
    held_type_after: int
    chance: float
    """The share of tries that had any effect."""
    reward: float
    ending: float
    """The share of tries that ended the episode."""
    hope: float
    """The share of tries that did not end it unrewarded, with half a try's benefit of the doubt."""


class AffordanceModel:
    """An action that is in neither `known` nor `untried` has been tried, to no effect."""

    def __init__(self, experience: Experience, n_actions: int, slip_rate: float = 0.0) -> None:
        self._effects = experience["affordances"]
        self._versions = experience.versions
        self._first_tries = experience["first_tries"]
        self._n_actions = n_actions
        self._known: dict[Context, dict[int, Affordance]] = {}
        self._untried: dict[Context, dict[int, float]] = {}
        self._base_size = self._effects.base.size
        self._slip_rate = slip_rate
        self.revision = 0

    def sync(self, slip_rate: float) -> None:
        """Take in any new kind of outcome that other episodes have committed."""
        self._slip_rate = slip_rate
        if self._effects.base.size != self._base_size:
            self._base_size = self._effects.base.size
            self._forget_summaries()

    def learn(
        self, context: Context, action: int, ahead_after: int, held_after: int, reward: float, terminated: bool
    ) -> bool:
        """Count one try, and say whether it had an effect."""
        outcome = (action, sort_of(ahead_after), type_of(held_after), int(terminated), int(reward > 0))
        had_effect = outcome != _no_effect(context, action)
        cause = self._cause(context)
        if not self._effects.has(cause, outcome):
            if action in self.untried(context):
                for broader in _broader_causes(context):
                    self._first_tries.add(broader, (action, int(had_effect)))
            self._forget_summaries()
        elif action in self.untried(context):
            self._forget_summaries()
        self._effects.add(cause, outcome, 1.0, reward)
        return had_effect

    def known(self, context: Context) -> dict[int, Affordance]:
        """By action, for those that have had an effect."""
        if context not in self._known:
            outcomes = self._effects.outcomes(self._cause(context))
            effective = {outcome[0] for outcome in outcomes if outcome != _no_effect(context, outcome[0])}
            actions = [action for action in range(self._n_actions) if action in effective]
            summaries = {action: _summarise(context, action, outcomes) for action in actions}
            # An effect about as rare as a slip was another action's.
            self._known[context] = {a: effect for a, effect in summaries.items() if effect.chance > self._slip_rate}
        return self._known[context]

    def of(self, cell: int, held: int = NOTHING) -> dict[int, Affordance]:
        """What is `known` of acting on a thing with this in hand."""
        return self.known(Context.of(cell, held))

    def untried(self, context: Context) -> dict[int, float]:
        """By action: how often a first try of it has worked on this sort of object, or with hands like these."""
        if context not in self._untried:
            worked, tries = [0.5] * self._n_actions, [1.0] * self._n_actions
            for cause in _broader_causes(context):
                for (action, had_effect), (weight, _) in self._first_tries.outcomes(cause).items():
                    if action < self._n_actions:
                        worked[action] += had_effect * weight
                        tries[action] += weight
            doubt = dict.fromkeys(range(self._n_actions), 1.0)  # that every try so far was a slip
            for outcome, (weight, _) in self._effects.outcomes(self._cause(context)).items():
                if outcome[0] in doubt:
                    doubt[outcome[0]] *= self._slip_rate**weight if outcome == _no_effect(context, outcome[0]) else 0
            self._untried[context] = {
                a: worked[a] / tries[a] * math.sqrt(doubt[a]) for a in doubt if doubt[a] > _NEGLIGIBLE
            }
        return self._untried[context]

    def is_portable(self, cell: int) -> bool:
        return any(effect.held_type_after for effect in self.of(cell).values())

    def revise(self, sort: int) -> None:
        """This sort's rules have changed, so what this episode has counted of it belongs to neither version."""
        counts = self._effects.delta.counts
        for cause in [cause for cause in counts if cause[0] == sort]:
            del counts[cause]
        self._forget_summaries()

    def _cause(self, context: Context) -> tuple[int, ...]:
        version = self._versions.get(context.sort)
        return (*context, version) if version else context

    def _forget_summaries(self) -> None:
        self._known.clear()
        self._untried.clear()
        self.revision += 1


def _summarise(context: Context, action: int, outcomes: Outcomes) -> Affordance:
    own = sorted([(weight, outcome, reward) for outcome, (weight, reward) in outcomes.items() if outcome[0] == action])
    nothing = _no_effect(context, action)
    tries = worked = rewards = endings = failures = 0.0
    for weight, outcome, reward in own:
        tries += weight
        if outcome != nothing:
            _, sort_after, held_type_after, ended, paid = outcome
            worked, rewards = worked + weight, rewards + reward
            endings, failures = endings + weight * ended, failures + weight * (ended and not paid)
    hope = 1 - failures / (tries + 0.5)
    return Affordance(sort_after, held_type_after, worked / tries, rewards / tries, endings / tries, hope)


def _no_effect(context: Context, action: int) -> tuple[int, ...]:
    return action, context.sort, context.held_type, 0, 0


def _broader_causes(context: Context) -> tuple[tuple[int, ...], ...]:
    return (context.sort, _ANY), (_ANY, int(context.held_type != NOTHING))
