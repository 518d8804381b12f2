"""A situation: a graph reduced to what memory compares, in an order and under an id that derive from its content."""

import functools
import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from aigenc_wrappers.concepts.graph import ConceptGraph


class Situation(NamedTuple):
    id: bytes
    graph: ConceptGraph

    @classmethod
    def named(cls, graph: ConceptGraph) -> Situation:
        """Wrap a graph that is already in reduced form."""
        shape = repr((graph.features.shape, graph.kinds)).encode()
        content = shape + graph.features.astype("<f4").tobytes() + graph.edges.astype("<i4").tobytes()
        return cls(hashlib.blake2b(content, digest_size=12).digest(), graph)


def abstract(graph: ConceptGraph) -> tuple[Situation, tuple[int, ...]]:
    """The graph's situation, and the situation's node for each of the graph's nodes.

    Details are dropped, and nodes that neither features nor relations tell apart become one. So a corridor with
    three closed doors is the same situation as one with four, whatever the order of the nodes.
    """
    return _abstract(graph.features.tobytes(), graph.features.shape, graph.edges.tobytes(), graph.kinds)


@functools.lru_cache(maxsize=4096)
def _abstract(
    feature_bytes: bytes, shape: tuple[int, int], edge_bytes: bytes, kinds: tuple[str, ...]
) -> tuple[Situation, tuple[int, ...]]:
    features = np.frombuffer(feature_bytes, dtype=np.float32).reshape(shape) + 0  # adding 0 turns -0.0 into 0.0
    rows = np.frombuffer(edge_bytes, dtype=np.int32).reshape(-1, 3).tolist()
    used = sorted({kinds[kind] for _, _, kind in rows})
    edges = [(source, target, used.index(kinds[kind])) for source, target, kind in rows]
    classes = _refine(_ranks([row.tobytes() for row in features]), edges)
    members = [classes.index(rank) for rank in range(len(set(classes)))]
    merged_edges = sorted({(classes[source], classes[target], kind) for source, target, kind in edges})
    return Situation.named(ConceptGraph(features[members], merged_edges, used)), tuple(classes)


def _refine(classes: list[int], edges: list[tuple[int, int, int]]) -> list[int]:
    """Colour refinement: split each class by its members' relations until nothing splits."""
    while len(set(classes)) < len(classes):
        relations: list[set[tuple[int, int, int]]] = [set() for _ in classes]
        for source, target, kind in edges:
            relations[source].add((0, kind, classes[target]))
            relations[target].add((1, kind, classes[source]))
        refined = _ranks([(own, *sorted(related)) for own, related in zip(classes, relations, strict=True)])
        if refined == classes:
            break
        classes = refined
    return classes


def _ranks(values: Sequence[Any]) -> list[int]:
    rank = {value: position for position, value in enumerate(sorted(set(values)))}
    return [rank[value] for value in values]
