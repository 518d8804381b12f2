"""Several graphs' arrays, end to end."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.jit import Array

Kinds = tuple[str, ...]

_LONGEST_CACHED = 64


class Batch(NamedTuple):
    """Graphs of one feature width.

    Attributes:
        features, edges: Each graph's rows in turn. Edges keep their own graph's numbers.
        sizes: (2, graphs). Each graph's nodes and edges.
    """

    features: Array
    edges: Array
    sizes: Array


def batch_of(graphs: Sequence[ConceptGraph]) -> Batch:
    """Raises ValueError if there is no graph, or if the widths differ."""
    features, edges = [graph.features for graph in graphs], [graph.edges for graph in graphs]
    sizes = np.fromiter(map(len, features + edges), np.int64, 2 * len(graphs)).reshape(2, -1)
    return Batch(np.concatenate(features), np.concatenate(edges), sizes)


@lru_cache(maxsize=1024)
def number_kinds(*kinds: Kinds) -> tuple[Array, int]:
    """A row for each graph, of its kinds' places among the sorted names of all; and the number of those names."""
    distinct = set(kinds)
    names = tuple(sorted(set().union(*distinct)))
    return kind_table(kinds, names), len(names)


def number_batch_kinds(query: ConceptGraph, graphs: Sequence[ConceptGraph]) -> tuple[Array, int]:
    """`number_kinds` of the query and then the graphs. Long batches would fill its cache with large tables."""
    number = number_kinds if len(graphs) <= _LONGEST_CACHED else number_kinds.__wrapped__
    return number(query.kinds, *[graph.kinds for graph in graphs])


def kind_table(kinds: Sequence[Kinds], names: Kinds) -> Array:
    """A row for each graph, of its kinds' places among the names. Short rows end in -1."""
    width = max(map(len, kinds))
    rows = {own: _row(own, names, width) for own in set(kinds)}
    return np.frombuffer(bytearray().join(map(rows.__getitem__, kinds)), np.int64).reshape(len(kinds), width)


@lru_cache(maxsize=1024)
def _row(own: Kinds, names: Kinds, width: int) -> bytes:
    return np.array([*map(names.index, own)] + [-1] * (width - len(own)), np.int64).tobytes()
