"""What part each thing plays in the scene, by the map, the learned affordances and the mission."""

from collections.abc import Sequence
from typing import NamedTuple

from aigenc_wrappers.perception.grid.affordances import NOTHING, AffordanceModel, Context
from aigenc_wrappers.perception.grid.agenda import ACT, FACE, PUT, Agenda
from aigenc_wrappers.perception.grid.episode_map import IN_HAND, Thing, adjacent


class Role(NamedTuple):
    wanted: bool
    """The mission asks for something to be done to it."""
    in_the_way: bool
    """It stands before unknown ground or a thing that matters, or it fills hands that are needed."""
    enabling: bool
    """Holding it works on a thing that bare hands can do nothing with."""
    twin: bool
    """Bare hands can do nothing with it, and there is another just like it."""


def roles_of(things: Sequence[Thing], affordances: AffordanceModel, agenda: Agenda) -> list[Role]:
    due = [agenda.due(thing, things) for thing in things]
    bare = [affordances.known(Context.of(thing.cell, NOTHING)) for thing in things]
    matters = [thing.leads_on or bool(deeds) for thing, deeds in zip(things, due, strict=True)]
    cut_off = [thing for thing, matter in zip(things, matters, strict=True) if matter and not thing.within_reach]
    inert = [n for n, thing in enumerate(things) if not bare[n] and thing.place != IN_HAND]
    stuck = [things[n].cell for n in inert if matters[n] and things[n].within_reach]
    roles = [
        Role(
            wanted=bool(due[n]),
            in_the_way=thing.leads_on or any(adjacent(thing, other) for other in cut_off),
            enabling=any(affordances.known(Context.of(cell, thing.cell)) for cell in stuck),
            twin=n in inert and sum(other.cell == thing.cell for other in things) > 1,
        )
        for n, thing in enumerate(things)
    ]

    if (held := next((n for n, thing in enumerate(things) if thing.place == IN_HAND), None)) is not None:
        kinds = [{deed[0] for deed in deeds if deed} for deeds in due]
        in_use = roles[held].enabling or None in due[held]
        needed = any(
            thing.within_reach
            and n != held
            and (kinds[n] - {FACE} or (not in_use and (role.in_the_way or role.enabling or None in due[n])))
            and bare[n].keys() - affordances.known(Context.of(thing.cell, things[held].cell)).keys()
            for n, (thing, role) in enumerate(zip(things, roles, strict=True))
        )
        must_go = PUT not in kinds[held] and (needed or bool(kinds[held] & {FACE, ACT}))
        roles[held] = roles[held]._replace(in_the_way=must_go)
    return roles
