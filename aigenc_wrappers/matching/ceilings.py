"""Upper bounds on one graph's similarity to many stored ones."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.affinity import Nodes, affinities, read_nodes
from aigenc_wrappers.matching.assignment import assign
from aigenc_wrappers.matching.batch import Kinds, kind_table
from aigenc_wrappers.matching.jit import Array, jit, kernel
from aigenc_wrappers.matching.lanes import LANES, load, minimum, spread, store, where
from aigenc_wrappers.matching.limits import check_size
from aigenc_wrappers.matching.problem import TOLERANCE, reported, room_to_match, term_weights, total
from aigenc_wrappers.matching.stack import (
    CONCEPT,
    FEATURES,
    FIRST_END,
    FIRST_NODE,
    LAST_END,
    MEDIAN,
    N_EDGES,
    N_NODES,
    SIZE,
    WIDTH,
    GraphStack,
)
from aigenc_wrappers.matching.tables import Row, first_row, integers, keep, new_block, padded, reals, table_at, table_of
from aigenc_wrappers.matching.wiring import wire


def similarity_ceilings(query: ConceptGraph, stack: GraphStack, start: int = 0) -> NDArray[np.float64]:
    """For each graph of stack[start:], a similarity to `query` that no `bounded` matcher can exceed.

    It is the best total of `Problem.promise`. A graph of another feature width gets 0.
    """
    return ceilings_of(query, stack, stack.graphs.rows[start:])


def ceilings_of(query: ConceptGraph, stack: GraphStack, graphs: Array) -> NDArray[np.float64]:
    """The same, for some rows of `stack.graphs`."""
    check_size(len(query))
    ceilings = np.empty(len(graphs))
    stored = graphs, stack.nodes.rows, stack.ends.rows, stack.concepts.rows, stack.values.rows, stack.most_nodes
    kinds, n_kinds = _number_kinds(query.kinds, stack.kinds)
    _fill_ceilings(ceilings, query.features, query.edges, kinds, n_kinds, *stored)
    return ceilings


@lru_cache(maxsize=1024)
def _number_kinds(own: Kinds, stored: Kinds) -> tuple[Array, int]:
    names = tuple(dict.fromkeys(stored + own))
    return kind_table([own], names), len(names)


@jit
def _fill_ceilings(
    ceilings: Array,
    features: Array,
    edges: Array,
    kinds: Array,
    n_kinds: int,
    graph_rows: Array,
    node_rows: Array,
    end_rows: Array,
    concepts: Array,
    values: Array,
    most_nodes: int,
) -> None:
    (m, width), n_concepts = features.shape, len(concepts)
    graphs, nodes, ends = table_of(graph_rows), table_of(node_rows), table_of(end_rows)
    most_known = min(n_concepts, most_nodes * len(ceilings))
    block = new_block(
        room_to_match(max(m, most_nodes), width, len(edges), n_kinds) + padded(n_concepts) + most_known * padded(m)
    )
    room = first_row(block)
    query, wiring = read_nodes(room, features, 0, m), wire(room, m, edges, 0, len(edges), kinds, 0, n_kinds)
    promise, partners = reals(room, most_nodes, m), integers(room, 1, most_nodes)[0]
    known, places, n_known = reals(room, most_known, m), integers(room, 1, n_concepts)[0], 0
    for concept in range(0, n_concepts, LANES):
        store(places, concept, -1)

    for graph in range(len(ceilings)):
        first, n = graphs[graph, FIRST_NODE], graphs[graph, N_NODES]
        if n == 0 or m == 0 or graphs[graph, WIDTH] != width:
            ceilings[graph] = reported(0.0, n + m)
            continue
        node_gain, edge_gain = term_weights(n + m, graphs[graph, N_EDGES] + wiring.n_edges)
        for i in range(n):
            concept = nodes[first + i, CONCEPT]
            if places[concept] < 0:
                fill_affinities(known[n_known], first_row(values), concepts[concept, 0], query)
                places[concept], n_known = n_known, n_known + 1
            for j in range(0, m, LANES):
                affinity, shared = load(known[places[concept]], j), spread(0.0)
                for end in range(nodes[first + i, FIRST_END], nodes[first + i, LAST_END]):
                    shared = shared + minimum(ends[end, 1], load(wiring.ends[ends[end, 0]], j))
                store(promise[i], j, where(affinity > 0.0, node_gain * affinity + 0.5 * edge_gain * shared, 0.0))
        assign(room, promise, n, m, partners)
        # The margin covers the solver's different order of summing.
        ceilings[graph] = reported(total(promise, partners, n) * (1.0 + TOLERANCE), n + m)
    keep(block)


@kernel
def fill_affinities(row: Row, values: Row, start: int, query: Nodes) -> None:
    """The affinity to each of the query's nodes of the concept at `start` in a stack's values."""
    features = table_at(values, start + FEATURES, 1, np.float64)
    for j in range(0, query.n, LANES):
        store(row, j, affinities(features, 0, values[start + SIZE], values[start + MEDIAN], query, j))
