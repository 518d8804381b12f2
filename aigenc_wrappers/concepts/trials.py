"""What came of holding one thing and acting on another. A thing is named by its concept: a code for how it looks."""

from typing import NamedTuple

from aigenc_wrappers.concepts.tally import Experience

NO_CONCEPT = 0


class Use(NamedTuple):
    """A tool changed its target."""

    target: int
    tool: int
    action: int


class Join(NamedTuple):
    """Two things became one, in the hand."""

    held: int
    faced: int
    action: int
    product: int


class Trials:
    def __init__(self, experience: Experience) -> None:
        self._uses, self._joins, self._duds = experience["uses"], experience["joins"], experience["duds"]
        self.uses_this_episode: list[Use] = []

    @property
    def revision(self) -> tuple[int, ...]:
        """Changes whenever a new kind of outcome is known."""
        return tuple(part.base.size + part.delta.size for part in (self._uses, self._joins, self._duds))

    def note(self, held: int, faced: int, action: int, held_after: int, faced_after: int, certainty: float) -> None:
        """Count one try. `certainty` is less than 1 where an action may have slipped."""
        if (held_after, faced_after) == (held, faced):
            self._duds.add((held, faced), (action,), certainty)
        elif faced_after == NO_CONCEPT and held_after not in (NO_CONCEPT, held, faced):
            self._joins.add((held, faced), (action, held_after))
        elif faced_after != faced:
            self._uses.add((faced,), (held, action))
            self.uses_this_episode.append(Use(faced, held, action))

    def uses(self) -> list[Use]:
        return [
            Use(*cause, *outcome) for cause in self._uses.causes() for outcome in sorted(self._uses.outcomes(cause))
        ]

    def joins(self) -> list[Join]:
        return [Join(*pair, *verdict) for pair in self._joins.causes() if (verdict := self._joins.verdict(pair))]

    def products(self) -> set[int]:
        return {join.product for join in self.joins()}

    def concepts(self) -> list[int]:
        """Everything that has had a part in a trial."""
        paired = {concept for pair in self._duds.causes() for concept in pair}
        used = {concept for use in self.uses() for concept in use[:2]}
        return sorted(paired | used | {c for join in self.joins() for c in (join.held, join.faced, join.product)})

    def product(self, held: int, faced: int) -> int:
        verdict = self._joins.verdict((held, faced))
        return verdict[1] if verdict else NO_CONCEPT

    def fails(self, held: int, faced: int, action: int) -> bool:
        """Whether this has done nothing in this episode, or more often than not."""
        duds, _ = self._duds.outcomes((held, faced)).get((action,), (0, 0))
        if duds < 1:
            return False
        lately, _ = self._duds.delta.counts.get((held, faced), {}).get((action,), (0, 0))
        used, _ = self._uses.outcomes((faced,)).get((held, action), (0, 0))
        return lately >= 1 or duds > used + sum(weight for weight, _ in self._joins.outcomes((held, faced)).values())
