"""The things of one observation, as the agent is placed among them."""

import math
from collections.abc import Hashable

from aigenc_wrappers.concepts import NO_CONCEPT
from aigenc_wrappers.perception.objects.columns import Thing
from aigenc_wrappers.perception.objects.looks import band

Place = tuple[int, ...]
"""Where a thing is for the agent's actions: touched, in the hand, at a bearing, or else in a row of the table."""
_TOUCHED, _HELD, _BEARING, _ROW = range(4)
TOUCHED: Place = (_TOUCHED,)


class Frame:
    """`things` leaves out the agent. If there is no agent, each `where` is an offset from it already."""

    def __init__(self, things: list[Thing], agent: Thing | None) -> None:
        self.things, self.agent = things, agent
        self.by_id: dict[Hashable, Thing] = {thing.id: thing for thing in things}
        self.hand = next((thing for thing in things if thing.held), None)
        self.in_hand = self.hand.concept if self.hand else NO_CONCEPT
        self.touched = [thing for thing in things if thing.touched and not thing.held]
        self.places = {thing.id: self._place(thing) for thing in things}

    def offset(self, thing: Thing) -> tuple[float, ...]:
        if self.agent is None:
            return thing.where
        return tuple(own - agents for own, agents in zip(thing.where, self.agent.where, strict=True))

    def context(self, thing: Thing) -> tuple[int, int]:
        """The thing's concept, and that of the tool that would act on it."""
        return thing.concept, NO_CONCEPT if thing.held else self.in_hand

    def nearest_first(self) -> list[Thing]:
        """Those that are not held."""
        loose = (thing for thing in self.things if not thing.held)
        return sorted(loose, key=lambda thing: (not thing.touched, math.hypot(*self.offset(thing))))

    def _place(self, thing: Thing) -> Place:
        if thing.held:  # putting it down may need a free spot, or its row's own action
            return _HELD, int(bool(self.touched)), 0 if thing.where else thing.row
        if thing.touched:
            return TOUCHED
        return (_BEARING, *map(band, self.offset(thing))) if thing.where else (_ROW, thing.row)
