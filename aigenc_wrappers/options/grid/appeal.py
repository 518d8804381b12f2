"""An option's priority before memory has a say, in log-odds: what is near, asked for and likely to work comes first."""

import math

from aigenc_wrappers.perception.grid.affordances import Affordance
from aigenc_wrappers.perception.grid.agenda import PUT, Agenda
from aigenc_wrappers.perception.grid.cells import type_of
from aigenc_wrappers.perception.grid.episode_map import Thing
from aigenc_wrappers.perception.language import Deed

KINDS = ("babble", "explore", "approach", "enter", "interact", "place", "place_beside", "probe")
BABBLE, EXPLORE, APPROACH, ENTER, INTERACT, PLACE, PLACE_BESIDE, PROBE = KINDS

BY_KIND = {BABBLE: 4.0, EXPLORE: 0.5, APPROACH: -5.0, PLACE: -1.5, PLACE_BESIDE: -2.0, PROBE: -3.0}
NOT_THE_NEAREST = -3.0
JOINS_BEFORE_LOOKING = -16.0  # a join uses up two things, which what is still unseen may need
ASKED_FOR, PERHAPS_ASKED_FOR, FREES_THE_HANDS, CLEARS_THE_WAY = 12.0, 4.0, 4.0, 2.0
_DESTROYS_WHAT_IS_NAMED = -8.0
_PER_LOG_STEP = -2.0
_PER_LOG_HOPE, _PER_PENALTY = 2.0, 8.0


def of_route(kind: str, steps: int) -> float:
    return BY_KIND.get(kind, 0.0) + _PER_LOG_STEP * math.log(steps)


def of_effect(effect: Affordance) -> float:
    penalty = math.tanh(min(effect.reward, 0)) * effect.ending
    return math.log(effect.chance) + _PER_LOG_HOPE * math.log(effect.hope) + _PER_PENALTY * penalty


def of_deed(agenda: Agenda, thing: Thing, due: list[Deed | None], deed: Deed, effect: Affordance | None) -> float:
    """What the mission adds. Taking a thing is asked for too if it is to be put somewhere."""
    if not due:
        return 0.0
    takes = effect is not None and effect.held_type_after == type_of(thing.cell)
    if any(asked and (asked[:2] == deed or (asked[0] == PUT and takes)) for asked in due):
        return ASKED_FOR
    return PERHAPS_ASKED_FOR * (None in due and not agenda.has_tried(thing, deed))


def of_sparing(agenda: Agenda, thing: Thing, effect: Affordance | None) -> float:
    """What it costs to destroy a thing that the mission speaks of."""
    if effect is None or effect.ending or type_of(thing.cell) in (effect.sort_after >> 8, effect.held_type_after):
        return 0.0
    return _DESTROYS_WHAT_IS_NAMED * bool(agenda.fitting(thing.cell))


def of_putting_unasked(agenda: Agenda) -> float:
    """It fades as successes come without it."""
    deeds = agenda.rewarded_deeds
    puts = sum(count for deed, count in deeds.items() if deed[0] == PUT)
    return 2 * math.log((2 * puts + 1) / (sum(deeds.values()) + 1))
