"""Which things the mission speaks of, and what is still to be done to each."""

import functools
from collections.abc import Sequence

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.grid.cells import colour_of, type_of
from aigenc_wrappers.perception.grid.episode_map import Thing
from aigenc_wrappers.perception.language import SILENCE, Attribute, Deed, Lexicon, words_of

# A deed is one of these and, for the last two, an action. `ACT` also has the state in which it leaves the thing.
FACE, BESIDE, ACT, PUT = range(4)
Event = tuple[Thing, Deed]

_PATIENCE = 80  # steps with nothing left to do, after which it is all worth doing again


@functools.lru_cache(maxsize=4096)
def attributes_of(cell: int) -> frozenset[Attribute]:
    return frozenset({(0, type_of(cell)), (1, colour_of(cell))})


class Agenda:
    """Each mention's deed is due once on every thing that fits it.

    Those that the words put later wait for the others. If several are all done and the episode goes on, their order
    must have been wrong, and they fall due again.
    """

    def __init__(self, mission: str, experience: Experience) -> None:
        self.mission, self.words = mission, words_of(mission)
        self._lexicon = Lexicon(experience)
        self.mentions = self._lexicon.mentions(self.words or (SILENCE,))
        self.rewarded_deeds = self._lexicon.deeds()
        self.revision = 0
        self._active = {m for m, mention in enumerate(self.mentions) if mention.deed != (BESIDE,)}
        self._first = {m for m in self._active if not self.mentions[m].later}
        self._has_order = any(mention.later for mention in self.mentions)
        self._fitting: dict[int, list[int]] = {}
        self._done: set[tuple[int, int, Deed]] = set()  # mention, thing, deed; a put has its partner for its action
        self._ever_done: set[tuple[int, int, Deed]] = set()
        self._fresh = False
        self._idle = 0

    def fitting(self, cell: int) -> list[int]:
        """The mentions that describe this cell."""
        if cell not in self._fitting:
            attributes = attributes_of(cell)
            self._fitting[cell] = [m for m, mention in enumerate(self.mentions) if mention.attributes <= attributes]
        return self._fitting[cell]

    def _open(self, thing: Thing) -> list[int]:
        """The mentions that describe it and need not wait."""
        fitting = self.fitting(thing.cell)
        if not (fitting and self._has_order) or self._first <= {m for m, _, _ in self._done}:
            return fitting
        return [m for m in fitting if not self.mentions[m].later]

    def due(self, thing: Thing, things: Sequence[Thing]) -> list[Deed | None]:
        """What is to be done to a thing. None is whatever has not been tried, where the words' deed is unknown."""
        deeds: list[Deed | None] = []
        for m in self._open(thing):
            deed = self.mentions[m].deed
            if deed is not None and deed[0] == PUT:
                deeds += [deed] * bool(self._partners(m, thing, things))
            elif m in self._active and (deed is None or (m, thing.id, deed) not in self._done):
                deeds.append(deed)
        return deeds

    def has_tried(self, thing: Thing, deed: Deed) -> bool:
        return any(name == thing.id and done[: len(deed)] == deed for _, name, done in self._done)

    def partners(self, thing: Thing, things: Sequence[Thing]) -> list[Thing]:
        """The things that this one is still to be put beside."""
        deeds = [(m, self.mentions[m].deed) for m in self._open(thing)]
        return [p for m, deed in deeds if deed is None or deed[0] == PUT for p in self._partners(m, thing, things)]

    def _partners(self, m: int, thing: Thing, things: Sequence[Thing]) -> list[Thing]:
        others = [other for other in range(len(self.mentions)) if other != m]
        if places := [other for other in others if other not in self._active]:
            others = [min(places, key=lambda other: abs(other - m - 0.1))]
        return [
            partner
            for partner in things
            if partner.id != thing.id
            and partner.within_reach
            and (m, thing.id, (PUT, partner.id)) not in self._done
            and (not others or any(other in others for other in self.fitting(partner.cell)))
        ]

    def note(self, events: Sequence[Event], things: Sequence[Thing], anything_due: bool) -> None:
        """Take in what one step did."""
        self._idle = 0 if anything_due else self._idle + 1
        if not events and self._idle <= _PATIENCE:
            return
        done: set[tuple[int, int, Deed]] = set()
        for thing, deed in events:
            for m in self._open(thing):
                asked = self.mentions[m].deed
                if deed[0] == PUT and asked in (None, deed):
                    done |= {(m, thing.id, (PUT, partner.id)) for partner, how in events if how == (BESIDE,)}
                elif m in self._active and asked in (None, deed):
                    done.add((m, thing.id, deed))
        if done - self._done:
            self._fresh |= bool(done - self._ever_done)
            self._done |= done
            self._ever_done |= done
            self.revision += 1
            each_done = len(self._active) > 1 and self._active <= {m for m, _, _ in self._done}
            if self._fresh and each_done and not any(t.within_reach and self.due(t, things) for t in things):
                self._done, self._fresh = done, False
        elif self._idle > _PATIENCE and self._done:
            self._done, self._idle = set(), 0
            self.revision += 1

    def succeed(self, events: Sequence[Event], things: Sequence[Thing]) -> None:
        """Learn from the step that ended the episode with a reward."""
        if events:
            rewarded = [(attributes_of(thing.cell), deed) for thing, deed in events]
            scenery = [attributes_of(thing.cell) for thing in things]
            self._lexicon.learn(self.words or (SILENCE,), self.mentions, rewarded, scenery or [rewarded[0][0]])
