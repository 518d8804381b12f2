"""Affordances: (object, action, context) -> (effect, reward), counted from experience.

The context is the type of the thing in hand and whether it shares the object's colour. The effect is the change in
the encoding of the object and of the hand.
"""

from typing import NamedTuple

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.grid.cells import colour_of, sort_of, type_of

NOTHING = 0
_ANY = -1


class Context(NamedTuple):
    sort: int
    held_type: int
    same_colour: int

    @classmethod
    def of(cls, cell: int, held: int, is_terrain: bool = False) -> "Context":
        same_colour = held != NOTHING and not is_terrain and colour_of(cell) == colour_of(held)
        return cls(sort_of(cell), type_of(held), int(same_colour))


class Affordance(NamedTuple):
    """The commonest effect that an action has had in one context."""

    sort_after: int
    held_type_after: int
    chance: float
    """The share of tries that had any effect."""
    reward: float
    ending: float
    """The share of tries that ended the episode."""


class Repertoire(NamedTuple):
    """What is known in one context. An action in neither table has been tried, to no effect."""

    known: dict[int, Affordance]
    untried: dict[int, float]
    """The estimated chance that the action does anything."""


class AffordanceModel:
    def __init__(self, experience: Experience, n_actions: int) -> None:
        self._effects = experience["affordances"]
        self._first_tries = experience["first_tries"]
        self._n_actions = n_actions
        self._repertoires: dict[Context, Repertoire] = {}
        self._base_revision = self._effects.base.revision
        self.revision = 0

    def sync(self) -> None:
        """Take in what other episodes have committed."""
        if self._effects.base.revision != self._base_revision:
            self._base_revision = self._effects.base.revision
            self._forget_summaries()

    def learn(
        self, context: Context, action: int, ahead_after: int, held_after: int, reward: float, terminated: bool
    ) -> bool:
        """Count one try, and say whether it had an effect."""
        outcome = (sort_of(ahead_after), type_of(held_after), int(terminated), int(reward > 0))
        had_effect = outcome != _no_effect(context)
        before = self._effects.outcomes((*context, action))
        self._effects.add((*context, action), outcome, reward=reward)
        if not before:
            for cause in _broader_causes(context, action):
                self._first_tries.add(cause, (int(had_effect),))
        if outcome not in before:
            self._forget_summaries()
        return had_effect

    def repertoire(self, context: Context) -> Repertoire:
        if context not in self._repertoires:
            self._repertoires[context] = self._summarise(context)
        return self._repertoires[context]

    def _forget_summaries(self) -> None:
        self._repertoires.clear()
        self.revision += 1

    def _summarise(self, context: Context) -> Repertoire:
        repertoire = Repertoire({}, {})
        for action in range(self._n_actions):
            outcomes = self._effects.outcomes((*context, action))
            if not outcomes:
                repertoire.untried[action] = self._promise(context, action)
                continue
            idle, _ = outcomes.pop(_no_effect(context), (0.0, 0.0))
            if outcomes:
                tries = idle + sum(weight for weight, _ in outcomes.values())
                _, (sort, held_type, *_) = max((weight, outcome) for outcome, (weight, _) in outcomes.items())
                reward = sum(reward for _, reward in outcomes.values())
                endings = sum(weight for outcome, (weight, _) in outcomes.items() if outcome[2])
                repertoire.known[action] = Affordance(
                    sort, held_type, 1 - idle / tries, reward / tries, endings / tries
                )
        return repertoire

    def _promise(self, context: Context, action: int) -> float:
        """How often a first try of this action has worked on this sort of object, or with hands like these."""
        worked = tries = 0.0
        for cause in _broader_causes(context, action):
            for (had_effect,), (weight, _) in self._first_tries.outcomes(cause).items():
                worked += had_effect * weight
                tries += weight
        return (worked + 0.5) / (tries + 1)


def _no_effect(context: Context) -> tuple[int, ...]:
    return context.sort, context.held_type, 0, 0


def _broader_causes(context: Context, action: int) -> tuple[tuple[int, ...], ...]:
    return (context.sort, _ANY, action), (_ANY, int(context.held_type != NOTHING), action)
