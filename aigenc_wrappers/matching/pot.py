"""The same problem, solved by POT's conditional gradient."""

from collections.abc import Iterator

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.affinity import read_nodes
from aigenc_wrappers.matching.base import Match, Matcher
from aigenc_wrappers.matching.batch import number_kinds
from aigenc_wrappers.matching.embedding import find_embedding
from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.limits import check_comparable
from aigenc_wrappers.matching.local_search import flat_coupling
from aigenc_wrappers.matching.problem import pose, reported, room_to_match
from aigenc_wrappers.matching.tables import first_row, integers, keep, new_block
from aigenc_wrappers.matching.wiring import wire


class PotMatcher(Matcher):
    """Maximises the objective in `matching.problem` with `ot.optim.cg`. Its couplings may split a node.

    One dummy node on each side takes the unmatched mass. The best of up to three starts is kept.
    """

    bounded = True

    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        transport = _PaddedTransport(a, b)
        if not (transport.gain > 0).any():  # POT fails on an empty graph.
            return Match(reported(0.0, len(a) + len(b)), np.zeros((len(a), len(b))))
        best = max(map(transport.climb, transport.starts()), key=lambda match: match.similarity)
        return Match(best.similarity, best.coupling.T.copy()) if transport.swapped else best


class _PaddedTransport:
    """The problem as POT takes it: balanced, and a cost to minimise."""

    def __init__(self, a: ConceptGraph, b: ConceptGraph) -> None:
        n, m = sorted(check_comparable(a, b))
        kinds, n_kinds = number_kinds(a.kinds, b.kinds)
        tables = np.zeros((4, n, m))
        self.edge_gain, self.swapped = _fill_tables(tables, a.features, a.edges, b.features, b.edges, kinds, n_kinds)
        self.gain, self.promise, self.flat, self.embedding = tables
        self.masses = np.append(np.ones(n), m), np.append(np.ones(m), n)
        arrows = [_arrows(graph, numbers) for graph, numbers in zip((a, b), kinds, strict=True)]
        used = np.intersect1d(arrows[0][:, 2], arrows[1][:, 2])
        layers = [_layers(len(graph), own, used) for graph, own in zip((a, b), arrows, strict=True)]
        self.layers_a, self.layers_b = layers[::-1] if self.swapped else layers

    def starts(self) -> Iterator[Array]:
        import ot

        yield self._balanced(self.flat)
        yield ot.emd(*self.masses, _with_dummies(-self.promise))
        if self.embedding.any():  # Both of those can stall between the equally good matchings of a symmetric graph.
            yield self._balanced(self.embedding)

    def climb(self, start: Array) -> Match:
        import ot

        node_cost = _with_dummies(-self.gain)

        def line_search(cost: object, plan: Array, move: Array, gradient: Array, value: float, *_: object) -> object:
            curvature, slope = self._edge_cost(move), np.vdot(gradient, move)
            step = ot.optim.solve_1d_linesearch_quad(curvature, slope)
            return step, 1, value + step * (slope + step * curvature)

        plan = ot.optim.cg(
            *self.masses, node_cost, 1.0, self._edge_cost, self._edge_gradient, start, line_search=line_search
        )
        similarity = -np.vdot(node_cost, plan) - self._edge_cost(plan)
        return Match(reported(similarity, sum(self.gain.shape)), plan[:-1, :-1].clip(0.0, 1.0))

    def _edge_gradient(self, plan: Array) -> Array:
        return -self.edge_gain * (self.layers_a @ plan @ self.layers_b.mT).sum(axis=0)

    def _edge_cost(self, plan: Array) -> float:
        return 0.5 * float(np.vdot(self._edge_gradient(plan), plan))

    def _balanced(self, coupling: Array) -> Array:
        plan = _with_dummies(coupling)
        plan[:-1, -1], plan[-1, :-1], plan[-1, -1] = 1 - coupling.sum(axis=1), 1 - coupling.sum(axis=0), coupling.sum()
        return plan


def _with_dummies(tables: Array) -> Array:
    """One more row and column, of zeros."""
    *stacked, n, m = tables.shape
    padded = np.zeros((*stacked, n + 1, m + 1))
    padded[..., :n, :m] = tables
    return padded


def _arrows(graph: ConceptGraph, kind_numbers: Array) -> Array:
    sources, targets, kinds = graph.edges[graph.edges[:, 0] != graph.edges[:, 1]].T
    return np.column_stack((sources, targets, kind_numbers[kinds]))


def _layers(n: int, arrows: Array, kinds: Array) -> Array:
    """An adjacency matrix, with the dummy, for each of these kinds and each direction."""
    layers = np.zeros((len(kinds), 2, n + 1, n + 1))
    arrow, kind = np.nonzero(arrows[:, 2:] == kinds)
    layers[kind, 0, arrows[arrow, 0], arrows[arrow, 1]] = layers[kind, 1, arrows[arrow, 1], arrows[arrow, 0]] = 1.0
    return layers.reshape(-1, n + 1, n + 1)


@jit
def _fill_tables(
    tables: Array, features_a: Array, edges_a: Array, features_b: Array, edges_b: Array, kinds: Array, n_kinds: int
) -> tuple[float, bool]:
    """The gain, the promise, the flat coupling and any embedding. Returns the edge gain and `swapped`."""
    _, n, m = tables.shape
    width, n_edges = max(features_a.shape[1], features_b.shape[1]), max(len(edges_a), len(edges_b))
    block = new_block(room_to_match(m, width, n_edges, n_kinds))
    room = first_row(block)
    a, b = read_nodes(room, features_a, 0, len(features_a)), read_nodes(room, features_b, 0, len(features_b))
    wiring_a = wire(room, a.n, edges_a, 0, len(edges_a), kinds, 0, n_kinds)
    problem = pose(room, a, wiring_a, b, wire(room, b.n, edges_b, 0, len(edges_b), kinds, 1, n_kinds))
    flat, partners = flat_coupling(room, problem.gain, n, m), integers(room, 1, n)[0]
    embedded = n > 0 and find_embedding(problem, partners)
    for i in range(n):
        for j in range(m):
            tables[0, i, j], tables[1, i, j] = problem.gain[i, j], problem.promise[i, j]
            tables[2, i, j], tables[3, i, j] = flat[i, j], embedded and partners[i] == j
    keep(block)
    return problem.edge_gain, problem.swapped
