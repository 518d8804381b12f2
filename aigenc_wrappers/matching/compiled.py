"""The default matcher: one compiled call from the graphs' arrays to their matches."""

from collections.abc import Sequence

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.affinity import read_nodes
from aigenc_wrappers.matching.base import Match, Matcher, Matches
from aigenc_wrappers.matching.batch import batch_of, number_batch_kinds, number_kinds
from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.limits import check_comparable, check_size
from aigenc_wrappers.matching.problem import UNMATCHED, pose, reported, room_to_match
from aigenc_wrappers.matching.search import search
from aigenc_wrappers.matching.tables import USED, first_row, keep, new_block
from aigenc_wrappers.matching.wiring import KINDS_PER_WORD, wire

_ONE_GRAPH, _NO_DETAILS = np.zeros((2, 0), np.int64), np.zeros((3, 0))
_SIMILARITY, _PARTNER, _AFFINITY = range(3)


class CompiledMatcher(Matcher):
    """Maximises the objective in `matching.problem` over one-to-one matchings, so its couplings hold only 0 and 1."""

    bounded = True

    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        coupling = np.zeros(check_comparable(a, b))
        kinds, n_kinds = number_kinds(a.kinds, b.kinds)
        similarity = _match(a.features, a.edges, b.features, b.edges, _ONE_GRAPH, kinds, n_kinds, coupling, _NO_DETAILS)
        return tuple.__new__(Match, (similarity, coupling))  # In half the time of Match(...).

    def match_many(self, query: ConceptGraph, graphs: Sequence[ConceptGraph]) -> Sequence[Match]:
        try:
            features, edges, sizes = batch_of(graphs)
        except ValueError:
            return super().match_many(query, graphs)
        kinds, n_kinds = number_batch_kinds(query, graphs)
        if (
            type(self).match is not CompiledMatcher.match  # A subclass's own `match` must not be passed over.
            or features.shape[1] != query.features.shape[1]
            or n_kinds > KINDS_PER_WORD  # A pair's ties would break by the other graphs' kinds.
        ):
            return super().match_many(query, graphs)
        check_size(max(len(query), *sizes[0].tolist()))
        couplings, details = np.zeros((len(query), len(features))), np.zeros((3, len(features) + len(graphs)))
        _match(query.features, query.edges, features, edges, sizes, kinds, n_kinds, couplings, details)
        return Matches(details[_SIMILARITY, : len(graphs)].tolist(), couplings, details[_PARTNER:], sizes[0])


@jit
def _match(
    query_features: Array,
    query_edges: Array,
    features: Array,
    edges: Array,
    sizes: Array,
    kinds: Array,
    n_kinds: int,
    couplings: Array,
    details: Array,
) -> float:
    """Match the query with each graph of a `Batch`, and return the last similarity.

    With no sizes, the batch is one graph and no details are written. A function of its own would compile it all again.
    """
    n, single = len(query_features), sizes.shape[1] == 0
    most_nodes, width = n, max(query_features.shape[1], features.shape[1])
    for graph in range(len(kinds) - 1):
        most_nodes = max(most_nodes, len(features) if single else sizes[0, graph])
    block = new_block(room_to_match(most_nodes, width, max(len(query_edges), len(edges)), n_kinds))
    room = first_row(block)
    query_nodes = read_nodes(room, query_features, 0, n)
    query_wiring = wire(room, n, query_edges, 0, len(query_edges), kinds, 0, n_kinds)

    used, first_node, first_edge, similarity = room[USED], 0, 0, 0.0
    for graph in range(len(kinds) - 1):
        m, n_edges = (len(features), len(edges)) if single else (sizes[0, graph], sizes[1, graph])
        room[USED] = used
        wiring = wire(room, m, edges, first_edge, first_edge + n_edges, kinds, graph + 1, n_kinds)
        problem = pose(room, query_nodes, query_wiring, read_nodes(room, features, first_node, m), wiring)
        partners, similarity = search(problem)
        similarity = reported(similarity, n + m)
        for node in range(problem.a.n):
            if partners[node] != UNMATCHED:
                i, j = (partners[node], node) if problem.swapped else (node, partners[node])
                couplings[i, first_node + j] = 1.0
                if not single:
                    details[_PARTNER, first_node + j] = i
                    details[_AFFINITY, first_node + j] = problem.affinity[node, partners[node]]
        if not single:
            details[_SIMILARITY, graph] = similarity
        first_node, first_edge = first_node + m, first_edge + n_edges
    keep(block)
    return similarity
