"""From the things on the map and the mission's words to a concept graph."""

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.perception.grid.affordances import NOTHING, AffordanceModel
from aigenc_wrappers.perception.grid.agenda import Agenda
from aigenc_wrappers.perception.grid.cells import colour_of, sort_of, state_of, type_of
from aigenc_wrappers.perception.grid.episode_map import IN_HAND, Thing
from aigenc_wrappers.perception.grid.motion import ENDS, PASSES, MotionModel
from aigenc_wrappers.perception.grid.roles import Role

AGENT, UNEXPLORED = "agent", "unexplored"
KINDS = ("holds", "same_colour", "enables", "can_enter", "can_take", "can_change", "can_finish", "names")
_HOLDS, _SAME_COLOUR, _ENABLES, _CAN_ENTER, _CAN_TAKE, _CAN_CHANGE, _CAN_FINISH, _NAMES = range(len(KINDS))

_TYPES, _STATES, _COLOURS = 12, 3, 6
_FLAGS = ("agent", "unexplored", "word", "hands_full", "held", "out_of_reach", *Role._fields)
_MINOR = 0.7  # a state or a flag weighs about half as much as a type in the squared distance between two nodes
_ROLE = 0.9
N_BEARINGS = 4
LOOK = (_TYPES + 1, _STATES + 1, _COLOURS + 1)

SPACE = GraphSpace(
    _TYPES + 1 + _STATES + 1 + len(_FLAGS),
    KINDS,
    detail_width=N_BEARINGS + _COLOURS + 1,
    edge_feature_width=2,
    bound=8.0,
)

Edge = tuple[int, int, int, float, float]  # source, target, kind, chance, reward
Look = Callable[[int], tuple[NDArray[np.float64], ...]]
"""Gives a cell's type, state and colour, in the widths of `LOOK`."""


def describe(
    things: list[Thing],
    roles: list[Role],
    unexplored: bool,
    motion: MotionModel,
    affordances: AffordanceModel,
    agenda: Agenda,
    look: Look,
) -> ConceptGraph:
    """The things in order, the agent, the mission's words, and last the unexplored space if some is within reach.

    Colour is a detail and a relation, not a feature, so that what is learned of one colour holds for another.
    """
    held = next((thing.cell for thing in things if thing.place == IN_HAND), NOTHING)
    rows = [_thing_row(t.cell, t.place == IN_HAND, t.within_reach, r, look) for t, r in zip(things, roles, strict=True)]
    rows.append(_flag_row("agent", "hands_full") if held else _flag_row("agent"))
    word_rows, word_ids = _words(agenda.words)
    rows += word_rows
    ids = [*[thing.id for thing in things], AGENT, *word_ids]
    if unexplored:
        rows.append(_flag_row("unexplored"))
        ids.append(UNEXPLORED)
    table = np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
    links = _relations(things, affordances) + _affordances(things, held, motion, affordances) + _names(things, agenda)
    edges = np.fromiter(itertools.chain.from_iterable(links), np.float32, 5 * len(links)).reshape(-1, 5)
    return ConceptGraph.unchecked(
        table[:, : SPACE.feature_width].copy(),
        edges[:, :3].astype(np.int32),
        KINDS,
        details=table[:, SPACE.feature_width :].copy(),
        edge_features=edges[:, 3:].copy(),
        ids=tuple(ids),
    )


def one_hot_look(cell: int) -> tuple[NDArray[np.float64], ...]:
    return _one_hot(type_of(cell), _TYPES), _one_hot(state_of(cell), _STATES), _one_hot(colour_of(cell), _COLOURS)


def with_imagined_tool(graph: ConceptGraph, look: NDArray[np.float32], target: int) -> ConceptGraph:
    """The graph with a blended node of this look, which enables the target."""
    type_part, state_part, colour_part = np.split(look.clip(0, 1), np.cumsum(LOOK)[:-1])
    flags = [_ROLE * (name == "enabling") for name in _FLAGS]
    node = len(graph)
    graph = graph.with_recalled([[*type_part, *_MINOR * state_part, *flags]], [(node, target, _ENABLES)])
    graph.details[node, N_BEARINGS:] = colour_part
    return graph.replace(blended=(*graph.blended, node))


def _relations(things: list[Thing], affordances: AffordanceModel) -> list[Edge]:
    """Only with things that bare hands can do nothing with: among the rest, chance likenesses would drown them."""
    edges: list[Edge] = []
    for target, thing in enumerate(things):
        if affordances.of(thing.cell):
            continue
        own_type, own_colour = type_of(thing.cell), colour_of(thing.cell)
        for source, tool in enumerate(things):
            if type_of(tool.cell) == own_type:
                continue
            if colour_of(tool.cell) == own_colour:
                edges.append((source, target, _SAME_COLOUR, 1.0, 0.0))
            for affordance in affordances.of(thing.cell, tool.cell).values():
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
        for affordance in affordances.of(thing.cell, held).values():
            takes = affordance.held_type_after == type_of(thing.cell)
            kind = _CAN_FINISH if affordance.ending else _CAN_TAKE if takes else _CAN_CHANGE
            edges.append((agent, node, kind, affordance.chance, math.tanh(affordance.reward)))
    return edges


def _names(things: list[Thing], agenda: Agenda) -> list[Edge]:
    if not agenda.words:
        return []
    return [
        (len(things) + 1 + position, node, _NAMES, 1.0, 0.0)
        for node, thing in enumerate(things)
        for mention in agenda.fitting(thing.cell)
        for position in agenda.mentions[mention].positions
    ]


@functools.lru_cache(maxsize=4096)
def _thing_row(cell: int, held: bool, within_reach: bool, role: Role, look: Look) -> NDArray[np.float32]:
    values = {"held": _MINOR * held, "out_of_reach": _MINOR * (not within_reach)}
    values |= {name: _ROLE * value for name, value in role._asdict().items()}
    flags = [values.get(name, 0) for name in _FLAGS]
    type_part, state_part, colour_part = look(cell)
    return np.concatenate([type_part, _MINOR * state_part, flags, np.zeros(N_BEARINGS), colour_part], dtype=np.float32)


@functools.cache
def _flag_row(*flags: str) -> NDArray[np.float32]:
    row = np.zeros(SPACE.feature_width + SPACE.detail_width, dtype=np.float32)
    row[[SPACE.feature_width - len(_FLAGS) + _FLAGS.index(flag) for flag in flags]] = 1
    return row


@functools.lru_cache(maxsize=256)
def _words(words: tuple[int, ...]) -> tuple[list[NDArray[np.float32]], list[tuple[str, int]]]:
    """Their nodes' rows and ids."""
    return [_word_row(word, n) for n, word in enumerate(words)], [("word", n) for n in range(len(words))]


@functools.lru_cache(maxsize=4096)
def _word_row(word: int, position: int) -> NDArray[np.float32]:
    """A word's details are its place in the mission and a code for its spelling."""
    row = _flag_row("word").copy()
    row[SPACE.feature_width] = position / (position + 8)
    row[SPACE.feature_width + 1 :] = [(word >> 3 * k & 7) / 3.5 - 1 for k in range(SPACE.detail_width - 1)]
    return row


def _one_hot(code: int, width: int) -> NDArray[np.float64]:
    """A last column tells apart the codes past `width`, so that any of the 256 fits a fixed size."""
    row = np.zeros(width + 1)
    row[code % width], row[width] = 1, math.log2(1 + code // width)
    return row
