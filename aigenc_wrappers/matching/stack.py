"""Many graphs in flat arrays, with what the ceilings need to know about each."""

from collections.abc import Iterable, Sequence
from itertools import chain, groupby, islice

import numpy as np
from numpy.typing import DTypeLike

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.affinity import read_nodes
from aigenc_wrappers.matching.batch import Kinds, batch_of, kind_table
from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.limits import check_size
from aigenc_wrappers.matching.problem import room_to_match
from aigenc_wrappers.matching.tables import USED, first_row, keep, new_block
from aigenc_wrappers.matching.wiring import ROLES, wire

FIRST_NODE, N_NODES, N_EDGES, WIDTH = range(4)
CONCEPT, FIRST_END, LAST_END = range(3)
SIZE, MEDIAN, FEATURES = range(3)
_GRAPHS_AT_ONCE = 512


class GraphStack:
    """An append-only store of graphs. They repeat a few kinds of node, so each distinct one (a concept) is kept once.

    Attributes:
        graphs: FIRST_NODE, N_NODES, N_EDGES and WIDTH of each.
        nodes: Each one's CONCEPT, and its rows in `ends`: from FIRST_END up to LAST_END.
        ends: The label and count of each non-zero entry of `Wiring.ends`.
        concepts: Where each starts in `values`, and its width.
        values: Each concept's SIZE, its graph's MEDIAN size, and its FEATURES.
    """

    def __init__(self) -> None:
        self.graphs, self.nodes, self.ends = Growing(np.int64, 4), Growing(np.int32, 3), Growing(np.int32, 2)
        self.concepts, self.values = Growing(np.int64, 2), Growing(np.float64)
        self.kinds: Kinds = ()
        self.most_nodes = 0
        self._concept_numbers: dict[bytes, int] = {}

    def __len__(self) -> int:
        return len(self.graphs.rows)

    def append(self, graph: ConceptGraph) -> None:
        self.extend([graph])

    def extend(self, graphs: Iterable[ConceptGraph]) -> None:
        for _, of_one_width in groupby(graphs, lambda graph: graph.features.shape[1]):
            while some := list(islice(of_one_width, _GRAPHS_AT_ONCE)):
                self._add(some)

    def _add(self, graphs: Sequence[ConceptGraph]) -> None:
        features, edges, sizes = batch_of(graphs)
        most_nodes, width = int(sizes[0].max()), features.shape[1]
        check_size(most_nodes)
        own_kinds = [graph.kinds for graph in graphs]
        kinds = tuple(dict.fromkeys(chain(self.kinds, *own_kinds)))
        values, ends = np.empty((len(features), FEATURES + width)), np.empty((len(features), ROLES * len(kinds)))
        values[:, FEATURES:] = features
        described = np.empty((len(graphs), 4), np.int64)
        _describe(features, edges, sizes, kind_table(own_kinds, kinds), most_nodes, described, values, ends)

        self.kinds, self.most_nodes = kinds, max(self.most_nodes, most_nodes)
        described[:, FIRST_NODE] += len(self.nodes.rows)
        self.graphs.extend(described)
        nodes, labels = ends.nonzero()
        starts = len(self.ends.rows) + nodes.searchsorted(np.arange(len(features) + 1))
        self.nodes.extend(np.array((self._number(values), starts[:-1], starts[1:])).T)
        self.ends.extend(np.array((labels, ends[nodes, labels])).T)

    def _number(self, values: Array) -> list[int]:
        """The concept of each row. New ones are added."""
        numbers, length = self._concept_numbers, values.shape[1]
        keys = values.view(f"V{values.itemsize * length}").ravel().tolist()
        if new := [key for key in dict.fromkeys(keys) if key not in numbers]:
            numbers.update(zip(new, range(len(numbers), len(numbers) + len(new)), strict=True))
            starts = len(self.values.rows) + length * np.arange(len(new))
            self.concepts.extend(np.column_stack((starts, np.full(len(new), length - FEATURES))))
            self.values.extend(np.frombuffer(b"".join(new)))
        return list(map(numbers.__getitem__, keys))


@jit
def _describe(
    features: Array,
    edges: Array,
    sizes: Array,
    kinds: Array,
    most_nodes: int,
    graphs: Array,
    values: Array,
    ends: Array,
) -> None:
    """Fill in the last three arrays from a `Batch`."""
    n_kinds, width = ends.shape[1] // ROLES, features.shape[1]
    block = new_block(room_to_match(most_nodes, width, len(edges), n_kinds))
    room = first_row(block)
    used, first_node, first_edge = room[USED], 0, 0
    for graph in range(len(graphs)):
        n, last_edge, room[USED] = sizes[0, graph], first_edge + sizes[1, graph], used
        nodes = read_nodes(room, features, first_node, n)
        wiring = wire(room, n, edges, first_edge, last_edge, kinds, graph, n_kinds)
        graphs[graph, FIRST_NODE], graphs[graph, N_NODES] = first_node, n
        graphs[graph, N_EDGES], graphs[graph, WIDTH] = wiring.n_edges, width
        for node in range(n):
            values[first_node + node, SIZE], values[first_node + node, MEDIAN] = nodes.sizes[node], nodes.median
            for label in range(ROLES * n_kinds):
                ends[first_node + node, label] = wiring.ends[label, node]
        first_node, first_edge = first_node + n, last_edge
    keep(block)


class Growing:
    """An array, `rows`, that makes room for half as many again when it fills."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self.rows: Array = np.zeros((0, *row_shape), dtype)
        self._room = self.rows

    def extend(self, rows: Array) -> None:
        start, stop = len(self.rows), len(self.rows) + len(rows)
        if stop > len(self._room):
            self._room = np.empty((stop + stop // 2, *self.rows.shape[1:]), self.rows.dtype)
            self._room[:start] = self.rows
        self._room[start:stop] = rows
        self.rows = self._room[:stop]
