"""Affordances: (object, action, context) -> (effect, reward), counted from experience.

The context is the thing in hand. A step is a try only for things at a place where its action has had that effect
before, so that a key is no less portable for all the times that it was out of reach.
"""

from collections.abc import Hashable
from typing import NamedTuple

from aigenc_wrappers.concepts import NO_CONCEPT, Experience
from aigenc_wrappers.concepts.tally import Outcomes
from aigenc_wrappers.perception.objects.effects import Effect
from aigenc_wrappers.perception.objects.frame import Frame, Place
from aigenc_wrappers.perception.objects.looks import codes_of

_DEPENDABLE = 0.2  # a rarer effect is taken for a coincidence


class Affordance(NamedTuple):
    """Of the action that is surest to bring an effect about."""

    chance: float
    action: int
    reward: float


class Affordances:
    def __init__(self, experience: Experience) -> None:
        self._effects = experience["object_affordances"]  # (concept, held) -> (effect, action, whether it came)
        self._reach = experience["object_reach"]  # (action, *place) -> (effect, whether it came)
        self._known: dict[tuple[int, int], dict[Effect, Affordance]] = {}
        self._portable: dict[int, bool] = {}

    def learn(self, frame: Frame, action: int, effects: dict[Hashable, list[Effect]], reward: float) -> None:
        for thing in frame.things:
            place, context, came = frame.places[thing.id], frame.context(thing), effects.get(thing.id, ())
            for effect in sorted({*came, *self.possible(place, action)}):
                self._reach.add((action, *place), (int(effect), int(effect in came)))
                outcome = int(effect), action, int(effect in came)
                if effect == Effect.TAKE and not self._effects.has(context, outcome):
                    self._portable.clear()
                self._effects.add(context, outcome, reward=reward)
                self._known.pop(context, None)

    def possible(self, place: Place, action: int) -> set[Effect]:
        """The effects that this action has had on something at this place."""
        return {Effect(effect) for effect, _ in self._reach.outcomes((action, *place))}

    def ways(self, effect: Effect) -> dict[Place, tuple[float, int]]:
        """For each place where it has come about: the best chance, and the action that has it."""
        ways: dict[Place, tuple[float, int]] = {}
        for cause in self._reach.causes():
            outcomes = self._reach.outcomes(cause)
            if (effect, 1) in outcomes:  # with a try's doubt, so that one coincidence counts for little
                ways[cause[1:]] = max(ways.get(cause[1:], (0, 0)), (_chance(outcomes, (effect,), 1), cause[0]))
        return ways

    def known(self, concept: int, held: int = NO_CONCEPT) -> dict[Effect, Affordance]:
        if (concept, held) not in self._known:
            outcomes = self._effects.outcomes((concept, held))
            found = sorted(
                (Affordance(_chance(outcomes, (effect, action)), action, rewards / weight), Effect(effect))
                for (effect, action, came), (weight, rewards) in outcomes.items()
                if came
            )
            self._known[concept, held] = {effect: best for best, effect in found if best.chance >= _DEPENDABLE}
        return self._known[concept, held]

    def is_portable(self, concept: int) -> bool:
        """One that bare hands have not been tried on is, if each of its properties is some portable thing's."""
        if not self._portable:
            tried = (c for c, held in self._effects.causes() if held == NO_CONCEPT and self._tried_taking(c))
            self._portable = {c: Effect.TAKE in self.known(c) for c in tried}
            self._traits = {trait for c, taken in self._portable.items() if taken for trait in enumerate(codes_of(c))}
        if concept not in self._portable:
            self._portable[concept] = self._traits.issuperset(enumerate(codes_of(concept)))
        return self._portable[concept]

    def _tried_taking(self, concept: int) -> bool:
        return any(effect == Effect.TAKE for effect, *_ in self._effects.outcomes((concept, NO_CONCEPT)))


def _chance(outcomes: Outcomes, attempt: tuple[int, ...], doubt: float = 0.0) -> float:
    came, failed = (outcomes.get((*attempt, result), (0, 0))[0] for result in (1, 0))
    return came / (came + failed + doubt)
