"""A situation: a graph reduced to what memory compares, in an order and under an id that derive from its content."""

import functools
import hashlib
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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
    rows = rows_as_bytes(np.frombuffer(feature_bytes, np.float32).reshape(shape) + 0)  # adding 0 turns -0.0 into 0.0
    edges = list(struct.iter_unpack("3i", edge_bytes))
    used = tuple(sorted({kinds[kind] for _, _, kind in edges}))
    edges = [(source, target, used.index(kinds[kind])) for source, target, kind in edges]
    classes = _refine(_ranks(rows), edges)
    members = [rows[classes.index(rank)] for rank in range(len(set(classes)))]
    merged_edges = sorted({(classes[source], classes[target], kind) for source, target, kind in edges})
    return _situation(tuple(members), shape[1], tuple(merged_edges), used), tuple(classes)


@functools.lru_cache(maxsize=1024)
def _situation(
    rows: tuple[bytes, ...], width: int, edges: tuple[tuple[int, int, int], ...], kinds: tuple[str, ...]
) -> Situation:
    """Many graphs reduce to one situation, and then share it."""
    features = np.frombuffer(bytearray().join(rows), np.float32).reshape(len(rows), width)
    return Situation.named(ConceptGraph.unchecked(features, np.array(edges, np.int32).reshape(-1, 3), kinds))


def rows_as_bytes(table: NDArray[Any]) -> list[bytes]:
    """Slicing one copy is quicker than asking each row for its own."""
    whole, size = table.tobytes(), table.itemsize * table.shape[1]
    return [whole[row * size : (row + 1) * size] for row in range(len(table))]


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
