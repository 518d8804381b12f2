"""A rough similarity, at a few nanoseconds a graph, that picks the part of a large stack that is worth a ceiling.

At each of `LANES` levels of affinity, a stored graph's nodes in turn claim the first free node of the query that they
are that much like. The claims, over all the levels, estimate the node term. The edge term is guessed from the counts.
"""

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.affinity import read_nodes
from aigenc_wrappers.matching.ceilings import fill_affinities
from aigenc_wrappers.matching.jit import Array, inlined, jit
from aigenc_wrappers.matching.lanes import LANES, count_bits, load, spread
from aigenc_wrappers.matching.problem import term_weights
from aigenc_wrappers.matching.stack import CONCEPT, FIRST_NODE, N_EDGES, N_NODES, WIDTH, GraphStack, Growing
from aigenc_wrappers.matching.tables import first_row, keep, new_block, padded, reals, table_of

_GRADES = 1024  # Estimates are whole numbers up to this, so that counting can rank them.
_NODES_PER_MASK = 32
_ROW, _EDGES, _CONCEPTS = range(3)


class Sifting:
    """One query's search for the `count` best estimates, which goes on as the stack grows.

    Attributes:
        floor: The greatest estimate that `count` graphs reach. All that tie on it are picked, so no order matters.
        tally: How many graphs have each estimate. It is complete from the floor up.
    """

    def __init__(self, count: int) -> None:
        self.count, self.n_seen = count, 0
        self.floor = 1  # Or a query that is like nothing would tie with everything.
        self.tally = np.zeros(_GRADES + 1, np.int32)


class Sieve:
    """Follows a stack, and shelves its graphs by width and size. A shelf has a row of the same length for each."""

    def __init__(self, stack: GraphStack) -> None:
        self._stack, self._n_shelved = stack, 0
        self._shelves: dict[tuple[int, int], Growing] = {}

    def drop(self, rows: Array) -> None:
        """Never pick these rows of the stack. A `Sifting` that has seen them must not go on."""
        self._catch_up()
        kept = np.ones(len(self._stack), bool)
        kept[rows] = False
        for key, shelf in self._shelves.items():
            self._shelves[key] = Growing(np.int32, shelf.rows.shape[1])
            self._shelves[key].extend(shelf.rows[kept[shelf.rows[:, _ROW]]])

    def pick(self, query: ConceptGraph, sifting: Sifting) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Of the rows that `sifting` has not seen, those that reach its floor once it has; and their estimates."""
        self._catch_up()
        (m, width), start = query.features.shape, sifting.n_seen
        masks, found, n_found = self._masks(query, start), np.empty((len(self._stack) - start, 2), np.int64), 0
        sizes = [n for shelf_width, n in self._shelves if shelf_width == width]
        for most, n in sorted(((_best_possible(n, m), n) for n in sizes), reverse=True):
            if most < sifting.floor:
                break
            shelf = self._shelves[width, n].rows
            if len(shelf) and shelf.item(-1, _ROW) >= start:
                unseen = shelf[shelf[:, _ROW].searchsorted(np.int32(start)) :]
                n_found, sifting.floor = _sift(
                    unseen, masks, m, len(query.edges), sifting.count, sifting.tally, sifting.floor, found, n_found
                )
        sifting.n_seen = len(self._stack)
        rows, estimates = found[:n_found][found[:n_found, 1] >= sifting.floor].T
        return rows, estimates

    def _masks(self, query: ConceptGraph, start: int) -> Array:
        """They hold for the concepts of the graphs from `start` on."""
        stack, n_concepts = self._stack, len(self._stack.concepts.rows)
        nodes = stack.nodes.rows[stack.graphs.rows[start, FIRST_NODE] :] if start < len(stack) else stack.nodes.rows[:0]
        needed = nodes[:, CONCEPT].astype(np.int64) if len(nodes) < n_concepts else np.arange(n_concepts)
        masks = np.zeros((-(-len(query) // _NODES_PER_MASK), n_concepts * LANES), np.int32)
        _fill_masks(masks, needed, query.features, stack.concepts.rows, stack.values.rows)
        return masks

    def _catch_up(self) -> None:
        start, self._n_shelved = self._n_shelved, len(self._stack)
        if start == self._n_shelved:
            return
        graphs, concepts = self._stack.graphs.rows[start:], self._stack.nodes.rows[:, CONCEPT]
        for width, n in set(zip(graphs[:, WIDTH].tolist(), graphs[:, N_NODES].tolist(), strict=True)):
            rows = np.flatnonzero((graphs[:, WIDTH] == width) & (graphs[:, N_NODES] == n))
            nodes = graphs[rows, FIRST_NODE, None] + np.arange(n)
            shelf = self._shelves.setdefault((width, n), Growing(np.int32, _CONCEPTS + n))
            shelf.extend(np.column_stack((start + rows, graphs[rows, N_EDGES], concepts[nodes])))


def _best_possible(n: int, m: int) -> float:
    """No estimate for these sizes is higher, with edges or without."""
    return 1 + _GRADES * (1 if n == m else 2 * min(n, m) / (n + m))


@jit
def _fill_masks(masks: Array, needed: Array, features: Array, concepts: Array, values: Array) -> None:
    """For each concept and level, a bit for each of the query's nodes that has that much affinity to it."""
    m, width = features.shape
    block = new_block((width + 2) * padded(m))
    room = first_row(block)
    query, affinity, table = read_nodes(room, features, 0, m), reals(room, 1, m)[0], table_of(masks)
    for concept in needed:
        if concepts[concept, 1] == width:
            fill_affinities(affinity, first_row(values), concepts[concept, 0], query)
            for j in range(m):
                for level in range(int(affinity[j] * LANES + 0.5)):
                    table[j // _NODES_PER_MASK, concept * LANES + level] |= 1 << j % _NODES_PER_MASK
    keep(block)


@jit
def _sift(
    shelf_rows: Array,
    mask_rows: Array,
    m: int,
    n_edges: int,
    count: int,
    tally: Array,
    floor: int,
    found: Array,
    n_found: int,
) -> tuple[int, int]:
    """Note each row and estimate that reaches the floor, which rises as long as `count` of them still reach it."""
    shelf, masks, n = table_of(shelf_rows), table_of(mask_rows), shelf_rows.shape[1] - _CONCEPTS
    most_claims, n_above = LANES * min(n, m), 0
    for grade in range(np.uint64(floor), np.uint64(len(tally))):
        n_above += tally[grade]
    for graph in range(len(shelf_rows)):
        claims = 0
        for part in range(len(mask_rows)):
            taken = spread(np.int32(0))
            for node in range(_CONCEPTS, _CONCEPTS + n):
                free = load(masks[part], shelf[graph, node] * LANES) & (taken ^ -1)
                taken = taken | free & (0 - free)
            claims += count_bits(taken)
        if 2 * _GRADES * claims < (floor - 1) * LANES * (n + m):  # Not even with all its edges.
            continue
        estimate = _estimate(min(claims, most_claims), n + m, shelf[graph, _EDGES], n_edges)
        if estimate >= floor:
            found[n_found, 0], found[n_found, 1] = shelf[graph, _ROW], estimate
            tally[estimate] += 1
            n_found, n_above = n_found + 1, n_above + 1
            while n_above - tally[floor] >= count:
                n_above, floor = n_above - tally[floor], floor + 1
    return n_found, floor


@inlined
def _estimate(claims: int, n_nodes: int, edges_a: int, edges_b: int) -> int:
    if n_nodes == 0:
        return _GRADES
    node_gain, edge_gain = term_weights(n_nodes, edges_a + edges_b)
    hoped_edges = (edges_a if edges_a < edges_b else edges_b) * claims * (2.0 / LANES / n_nodes)
    return int(_GRADES * (node_gain * claims * (1.0 / LANES) + edge_gain * hoped_edges))
