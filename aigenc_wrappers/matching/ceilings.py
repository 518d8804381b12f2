"""Upper bounds on one graph's similarity to many stored ones."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike, NDArray

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.affinity import as_columns, fill_affinities, lower_median, node_sizes
from aigenc_wrappers.matching.assignment import assign
from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.limits import check_size
from aigenc_wrappers.matching.problem import TOLERANCE, reported, term_weights, total
from aigenc_wrappers.matching.wiring import Wiring, wire


class GraphStack:
    """An append-only store of what `similarity_ceilings` needs to know about each graph, packed into flat arrays."""

    def __init__(self) -> None:
        self._kind_numbers: dict[str, int] = {}
        self._concept_numbers: dict[bytes, int] = {}
        self._most_nodes = 0
        # Situations repeat a few kinds of node, so each distinct one (a concept) is stored and compared once.
        self._concepts = _Growing(np.float64)  # Each concept's size, its graph's median size, and its features.
        self._concept_starts = _Growing(np.int64)
        self._graphs = _Growing(np.int64, 4)  # First node, nodes, edges, feature width.
        self._nodes = _Growing(np.int64, 3)  # Concept, and the start and stop of its rows in `_ends`.
        self._ends = _Growing(np.int32, 2)  # The label and count of each non-zero entry of `Wiring.ends`.

    def __len__(self) -> int:
        return self._graphs.length

    def append(self, graph: ConceptGraph) -> None:
        wiring = _wire_under(self._kind_numbers, graph)
        self._most_nodes = max(self._most_nodes, len(graph))
        self._graphs.extend([(self._nodes.length, len(graph), wiring.n_edges, graph.features.shape[1])])
        if len(graph):
            sizes = node_sizes(graph.features)
            rows = np.column_stack((sizes, np.full(len(graph), lower_median(sizes)), graph.features))
            concepts = [self._concept(row) for row in rows]
            nodes, labels = np.nonzero(wiring.ends.T)
            starts = self._ends.length + np.searchsorted(nodes, np.arange(len(graph) + 1))
            self._nodes.extend(np.column_stack((concepts, starts[:-1], starts[1:])))
            self._ends.extend(np.column_stack((labels, wiring.ends[labels, nodes])))

    def _concept(self, row: Array) -> int:
        number = self._concept_numbers.setdefault(row.tobytes(), self._concept_starts.length)
        if number == self._concept_starts.length:
            self._concept_starts.extend([self._concepts.length])
            self._concepts.extend(row)
        return number


def similarity_ceilings(query: ConceptGraph, stack: GraphStack, start: int = 0) -> NDArray[np.float64]:
    """For each graph of stack[start:], a similarity to `query` that no `bounded` matcher can exceed.

    It is the best total of `Problem.promise`. A graph of another feature width gets 0.
    """
    wiring = _wire_under(stack._kind_numbers.copy(), query)
    graphs, nodes, ends = stack._graphs.rows[start:], stack._nodes.rows, stack._ends.rows
    concepts, concept_starts = stack._concepts.rows, stack._concept_starts.rows
    return _ceilings(
        query.features, wiring.ends, wiring.n_edges, graphs, nodes, ends, concepts, concept_starts, stack._most_nodes
    )


def _wire_under(kind_numbers: dict[str, int], graph: ConceptGraph) -> Wiring:
    """Kinds that are new to `kind_numbers` are added to it."""
    check_size(len(graph))
    numbers = np.array([kind_numbers.setdefault(name, len(kind_numbers)) for name in graph.kinds], np.int64)
    return wire(len(graph), graph.edges, numbers, len(kind_numbers))


@jit
def _ceilings(
    query_features: Array,
    query_ends: Array,
    query_edges: int,
    graphs: Array,
    nodes: Array,
    ends: Array,
    concepts: Array,
    concept_starts: Array,
    most_nodes: int,
) -> Array:
    m, width = query_features.shape
    columns, sizes = as_columns(query_features), node_sizes(query_features)
    median = lower_median(sizes)
    affinities, known = np.empty((len(concept_starts), m)), np.zeros(len(concept_starts), np.bool_)
    promise, partners = np.empty((most_nodes, m)), np.empty(most_nodes, np.int64)
    reals, indices = np.empty((3, m)), np.empty((2, m), np.int64)

    ceilings = np.zeros(len(graphs))
    for graph in range(len(graphs)):
        first, n, n_edges = graphs[graph, 0], graphs[graph, 1], graphs[graph, 2]
        if n == 0 or m == 0 or graphs[graph, 3] != width:
            ceilings[graph] = reported(0.0, n + m)
            continue
        node_gain, edge_gain = term_weights(n + m, n_edges + query_edges)
        for i in range(n):
            concept = nodes[first + i, 0]
            if not known[concept]:
                at, known[concept] = concept_starts[concept], True
                size, floor, features = concepts[at], min(concepts[at + 1], median), concepts[at + 2 :]
                fill_affinities(affinities[concept], features, size, columns, sizes, floor)
            for j in range(m):
                promise[i, j] = 0.0
                if affinities[concept, j] > 0.0:
                    shared = 0
                    for end in range(nodes[first + i, 1], nodes[first + i, 2]):
                        shared += min(ends[end, 1], query_ends[ends[end, 0], j])
                    promise[i, j] = node_gain * affinities[concept, j] + 0.5 * edge_gain * shared
        assign(promise, n, m, partners, reals, indices)
        # The margin covers the solver's different order of summing.
        ceilings[graph] = reported(total(promise, partners[:n]) * (1.0 + TOLERANCE), n + m)
    return ceilings


class _Growing:
    """An array that doubles its room when it fills."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._room = np.zeros((0, *row_shape), dtype)
        self.length = 0

    @property
    def rows(self) -> Array:
        return self._room[: self.length]

    def extend(self, rows: Array | Sequence[int | tuple[int, ...]]) -> None:
        stop = self.length + len(rows)
        if stop > len(self._room):
            self._room = np.resize(self._room, (2 * stop, *self._room.shape[1:]))
        self._room[self.length : stop] = rows
        self.length = stop
