"""What part each thing plays in the scene, by the map, the learned affordances and the mission."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from aigenc_wrappers.perception.grid.affordances import AffordanceModel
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


_role = functools.cache(Role)


def roles_of(things: Sequence[Thing], affordances: AffordanceModel, agenda: Agenda) -> list[Role]:
    due = [agenda.due(thing, things) for thing in things]
    bare = [affordances.of(thing.cell) for thing in things]
    mattering = [n for n, thing in enumerate(things) if thing.leads_on or due[n]]
    cut_off = [things[n] for n in mattering if not things[n].within_reach]
    inert = [not bare[n] and thing.place != IN_HAND for n, thing in enumerate(things)]
    stuck = {things[n].cell for n in mattering if inert[n] and things[n].within_reach}
    cells = [thing.cell for thing in things]
    roles = [
        _role(
            bool(due[n]),
            thing.leads_on or bool(cut_off and any(adjacent(thing, other) for other in cut_off)),
            bool(stuck and any(affordances.of(cell, thing.cell) for cell in stuck)),
            inert[n] and cells.count(thing.cell) > 1,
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
            and bare[n].keys() - affordances.of(thing.cell, things[held].cell).keys()
            for n, (thing, role) in enumerate(zip(things, roles, strict=True))
        )
        must_go = PUT not in kinds[held] and (needed or bool(kinds[held] & {FACE, ACT}))
        roles[held] = roles[held]._replace(in_the_way=must_go)
    return roles
