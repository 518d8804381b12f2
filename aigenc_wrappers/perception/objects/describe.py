"""From a frame of things to a concept graph."""

import math

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.perception.objects.affordances import Affordance, Affordances
from aigenc_wrappers.perception.objects.columns import MAX_AXES, Thing
from aigenc_wrappers.perception.objects.effects import Effect
from aigenc_wrappers.perception.objects.frame import Frame
from aigenc_wrappers.perception.objects.looks import WIDTH, band, look_of

AGENT = "agent"
_AFFORDS = {effect: f"can_{effect.name.lower()}" for effect in Effect}
KINDS = ("holds", "touches", "before_x", "before_y", "before_z", "enables", *_AFFORDS.values())
_HOLDS, _TOUCHES, _BEFORE, _ENABLES = map(KINDS.index, ("holds", "touches", "before_x", "enables"))

_FLAGS = ("agent", "held", "touched", "portable", "enabling")
_ACTION_COLUMNS = 8
_BOUND = 8.0
_RECALLED = 4  # the room for nodes from memory

Edge = tuple[int, int, int, Affordance | None]


def graph_space(n_properties: int, max_objects: int) -> GraphSpace:
    return GraphSpace(
        len(_FLAGS) + WIDTH * n_properties,
        KINDS,
        detail_width=2 * MAX_AXES + n_properties,
        edge_feature_width=2 + _ACTION_COLUMNS,
        bound=_BOUND,
        room=max_objects + 1 + _RECALLED,
    )


def describe(space: GraphSpace, frame: Frame, earlier: Frame, affordances: Affordances) -> ConceptGraph:
    """The things in order, and then the agent.

    Details are the offset from the agent (for the agent, its own place), the move since the last step, and the
    properties' exact values. An affordance's edge has its chance, its reward and its action.
    """
    things = frame.things
    enabling = _enabling(things, affordances)
    edges = _relations(frame) + enabling + _afforded(frame, affordances)
    tools = {source for source, *_ in enabling}
    features = np.zeros((len(things) + 1, space.feature_width), np.float32)
    details = np.zeros((len(things) + 1, space.detail_width))
    for node, thing in enumerate(things):
        features[node, 1 : len(_FLAGS)] = (
            thing.held,
            bool(thing.touched),
            affordances.is_portable(thing.concept),
            node in tools,
        )
        _write(features[node], details[node], thing, frame.offset(thing), earlier.by_id.get(thing.id, thing))
    features[-1, 0] = 1
    if frame.agent is not None:
        _write(features[-1], details[-1], frame.agent, frame.agent.where, earlier.agent or frame.agent)
    edge_features = np.zeros((len(edges), space.edge_feature_width))
    for row, (*_, affordance) in zip(edge_features, edges, strict=True):
        if affordance is not None:
            row[0], row[1] = affordance.chance, math.tanh(affordance.reward)
            laps, column = divmod(affordance.action, _ACTION_COLUMNS)
            row[2 + column] = (-1) ** laps / (1 + laps // 2)
    return ConceptGraph(
        features,
        [edge[:3] for edge in edges],
        KINDS,
        details=np.arcsinh(details).clip(-_BOUND, _BOUND),
        edge_features=edge_features,
        ids=[*(("object", thing.id) for thing in things), AGENT],
    )


def with_imagined_tool(graph: ConceptGraph, look: NDArray[np.float32], target: int) -> ConceptGraph:
    """The graph with a blended node of this look, which enables the target."""
    features = np.zeros(graph.features.shape[1])
    features[: len(_FLAGS) + len(look)] = *(flag in ("portable", "enabling") for flag in _FLAGS), *look.clip(0, 1)
    imagined = graph.with_recalled([features], [(len(graph), target, _ENABLES)])
    return imagined.replace(blended=(*graph.blended, len(graph)))


def _write(
    features: NDArray[np.float32], details: NDArray[np.float64], thing: Thing, place: tuple[float, ...], earlier: Thing
) -> None:
    look = look_of(thing.concept)
    features[len(_FLAGS) : len(_FLAGS) + len(look)] = look
    details[: len(place)] = place
    details[MAX_AXES : MAX_AXES + len(place)] = [
        now - then for now, then in zip(thing.where, earlier.where, strict=True)
    ]
    details[2 * MAX_AXES : 2 * MAX_AXES + len(thing.what)] = [0 if isinstance(v, str) else v for v in thing.what]


def _relations(frame: Frame) -> list[Edge]:
    """Between the agent and each thing. On each axis, an edge runs from whichever of the two comes first."""
    edges: list[Edge] = []
    agent = len(frame.things)
    for node, thing in enumerate(frame.things):
        if thing.held or thing.touched:
            edges.append((agent, node, _HOLDS if thing.held else _TOUCHES, None))
            continue
        for axis, side in enumerate(map(band, frame.offset(thing))):
            if side:
                edges.append((agent, node, _BEFORE + axis, None) if side > 0 else (node, agent, _BEFORE + axis, None))
    return edges


def _enabling(things: list[Thing], affordances: Affordances) -> list[Edge]:
    """From each tool to what it can change and bare hands cannot."""
    tools = [(node, t.concept) for node, t in enumerate(things) if t.held or affordances.is_portable(t.concept)]
    return [
        (source, target, _ENABLES, affordance)
        for target, thing in enumerate(things)
        if tools and Effect.CHANGE not in affordances.known(thing.concept)
        for source, tool in tools
        if source != target and (affordance := affordances.known(thing.concept, tool).get(Effect.CHANGE))
    ]


def _afforded(frame: Frame, affordances: Affordances) -> list[Edge]:
    return [
        (len(frame.things), node, KINDS.index(_AFFORDS[effect]), affordance)
        for node, thing in enumerate(frame.things)
        for effect, affordance in sorted(affordances.known(*frame.context(thing)).items())
        if thing.held or effect != Effect.DROP
    ]
