"""From the things on the map to a concept graph."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.perception.grid.affordances import NOTHING, AffordanceModel, Context
from aigenc_wrappers.perception.grid.cells import colour_of, sort_of, state_of, type_of
from aigenc_wrappers.perception.grid.episode_map import IN_HAND, Thing
from aigenc_wrappers.perception.grid.motion import ENDS, PASSES, MotionModel

AGENT, UNEXPLORED = "agent", "unexplored"
KINDS = ("holds", "same_colour", "enables", "can_enter", "can_take", "can_change", "can_finish")
_HOLDS, _SAME_COLOUR, _ENABLES, _CAN_ENTER, _CAN_TAKE, _CAN_CHANGE, _CAN_FINISH = range(len(KINDS))

_TYPES, _STATES, _COLOURS = 16, 4, 8
_FLAGS = ("agent", "unexplored", "hands_full", "held", "out_of_reach")
_MINOR = 0.7  # a state or a flag weighs about half as much as a type in the squared distance between two nodes
N_BEARINGS = 4

SPACE = GraphSpace(
    _TYPES + 1 + _STATES + 1 + len(_FLAGS),
    KINDS,
    detail_width=N_BEARINGS + _COLOURS + 1,
    edge_feature_width=2,
    bound=8.0,
)

Edge = tuple[int, int, int, float, float]  # source, target, kind, chance, reward


def describe(things: list[Thing], unexplored: bool, motion: MotionModel, affordances: AffordanceModel) -> ConceptGraph:
    """The things in order, then the agent, then the unexplored space if some is within reach.

    Colour is a detail and a relation, not a feature, so that what is learned of one colour holds for another.
    """
    held = next((thing.cell for thing in things if thing.place == IN_HAND), NOTHING)
    rows = [_thing_row(thing.cell, thing.place == IN_HAND, thing.within_reach) for thing in things]
    rows.append(_flag_row("agent", "hands_full") if held else _flag_row("agent"))
    ids: list[int | str] = [*(thing.id for thing in things), AGENT]
    if unexplored:
        rows.append(_flag_row("unexplored"))
        ids.append(UNEXPLORED)
    table = np.array(rows)
    edges = np.array(_relations(things, affordances) + _affordances(things, held, motion, affordances)).reshape(-1, 5)
    return ConceptGraph(
        table[:, : SPACE.feature_width],
        edges[:, :3].astype(np.int32),
        KINDS,
        details=table[:, SPACE.feature_width :],
        edge_features=edges[:, 3:],
        ids=ids,
    )


def _relations(things: list[Thing], affordances: AffordanceModel) -> list[Edge]:
    edges: list[Edge] = []
    bare_handed = [affordances.known(Context.of(thing.cell, NOTHING)) for thing in things]
    for source, tool in enumerate(things):
        portable = any(affordance.held_type_after for affordance in bare_handed[source].values())
        for target, thing in enumerate(things):
            if type_of(tool.cell) == type_of(thing.cell):
                continue
            if colour_of(tool.cell) == colour_of(thing.cell):
                edges.append((source, target, _SAME_COLOUR, 1.0, 0.0))
            if portable:
                for action, affordance in affordances.known(Context.of(thing.cell, tool.cell)).items():
                    if action not in bare_handed[target]:
                        edges.append((source, target, _ENABLES, affordance.chance, math.tanh(affordance.reward)))
    return edges


def _affordances(things: list[Thing], held: int, motion: MotionModel, affordances: AffordanceModel) -> list[Edge]:
    edges: list[Edge] = []
    agent = len(things)
    for node, thing in enumerate(things):
        if thing.place == IN_HAND:
            edges.append((agent, node, _HOLDS, 1.0, 0.0))
            continue
        if motion.passage.get(sort_of(thing.cell)) in (PASSES, ENDS):
            edges.append((agent, node, _CAN_ENTER, 1.0, 0.0))
        for affordance in affordances.known(Context.of(thing.cell, held)).values():
            takes = affordance.held_type_after == type_of(thing.cell)
            kind = _CAN_FINISH if affordance.ending else _CAN_TAKE if takes else _CAN_CHANGE
            edges.append((agent, node, kind, affordance.chance, math.tanh(affordance.reward)))
    return edges


@functools.lru_cache(maxsize=4096)
def _thing_row(cell: int, held: bool, within_reach: bool) -> NDArray[np.float32]:
    flags = [_MINOR * {"held": held, "out_of_reach": not within_reach}.get(name, False) for name in _FLAGS]
    what = (_one_hot(type_of(cell), _TYPES), _MINOR * _one_hot(state_of(cell), _STATES), flags)
    return np.concatenate([*what, np.zeros(N_BEARINGS), _one_hot(colour_of(cell), _COLOURS)], dtype=np.float32)


@functools.cache
def _flag_row(*flags: str) -> NDArray[np.float32]:
    row = np.zeros(SPACE.feature_width + SPACE.detail_width, dtype=np.float32)
    row[[SPACE.feature_width - len(_FLAGS) + _FLAGS.index(flag) for flag in flags]] = 1
    return row


def _one_hot(code: int, width: int) -> NDArray[np.float64]:
    """A last column tells apart the codes past `width`, so that any of the 256 fits a fixed size."""
    row = np.zeros(width + 1)
    row[code % width], row[width] = 1, math.log2(1 + code // width)
    return row
