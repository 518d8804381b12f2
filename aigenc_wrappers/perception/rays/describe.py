"""From the charted things to a concept graph."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.perception.rays.chart import Thing
from aigenc_wrappers.perception.rays.contacts import Contacts, Effect

AGENT = "agent"
KINDS = tuple(f"can_{effect.name.lower()}" for effect in Effect)
_FLAGS = ("agent", "familiar", "food", "harmful", "solid", "movable")
_MOST_THINGS, _MOST_OF_A_TAG = 13, 4
_DEPENDABLE = 0.25
_BOUND = 8.0


def graph_space(n_tags: int) -> GraphSpace:
    return GraphSpace(len(_FLAGS) + n_tags + 1, KINDS, detail_width=4, edge_feature_width=2, bound=_BOUND)


def is_scenery(contacts: Contacts, tag: int) -> bool:
    """Walls and zones come in countless pieces, so one node stands for them all: the nearest."""
    known = contacts[tag]
    return known.is_familiar and not known.is_food and not known.is_movable


def name_of(contacts: Contacts, thing: Thing) -> Hashable:
    return ("tag", thing.tag) if is_scenery(contacts, thing.tag) else ("thing", thing.id)


def shortlist(things: Iterable[Thing], contacts: Contacts, place: complex) -> list[Thing]:
    """The nearest of each tag, then the second nearest, and so on."""
    counts: Counter[int] = Counter()
    ranked: list[tuple[int, int, Thing]] = []
    for thing in sorted(things, key=lambda thing: abs(thing.place - place)):
        counts[thing.tag] += 1
        if counts[thing.tag] <= (1 if is_scenery(contacts, thing.tag) else _MOST_OF_A_TAG):
            ranked.append((counts[thing.tag], len(ranked), thing))
    return [thing for *_, thing in sorted(ranked)[:_MOST_THINGS]]


def describe(
    space: GraphSpace,
    things: list[Thing],
    contacts: Contacts,
    pose: tuple[complex, complex],
    time: int,
    own: tuple[float, ...],
) -> ConceptGraph:
    """The things in order, and then the agent, whose details are `own`.

    A thing's details are how far ahead and to the right it is, its width, and for how long it has been hidden. An
    affordance's edge has its chance and its reward.
    """
    place, heading = pose
    features = np.zeros((len(things) + 1, space.feature_width), np.float32)
    details, edges, edge_features = [], [], []
    for node, thing in enumerate(things):
        known, offset = contacts[thing.tag], (thing.place - place) / heading
        features[node, 1 : len(_FLAGS)] = (
            known.is_familiar,
            known.is_food,
            known.is_harmful,
            known.is_solid,
            known.is_movable,
        )
        features[node, len(_FLAGS) + thing.tag] = 1
        details.append((offset.real, offset.imag, thing.width, time - thing.seen_at))
        for effect, chance in enumerate(known.chances):
            if chance >= _DEPENDABLE:
                edges.append((len(things), node, effect))
                edge_features.append((chance, math.tanh(known.reward_of(thing))))
    features[-1, 0] = 1
    return ConceptGraph(
        features,
        edges,
        KINDS,
        details=(np.arcsinh([*details, own]) / 4).clip(-_BOUND, _BOUND),
        edge_features=np.reshape(edge_features, (-1, 2)),
        ids=[*(name_of(contacts, thing) for thing in things), AGENT],
    )
