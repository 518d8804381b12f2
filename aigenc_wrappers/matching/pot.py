"""The same problem, solved by POT's conditional gradient."""

from collections.abc import Iterator

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.base import Match, Matcher
from aigenc_wrappers.matching.embedding import find_embedding
from aigenc_wrappers.matching.jit import Array
from aigenc_wrappers.matching.local_search import flat_coupling
from aigenc_wrappers.matching.problem import Problem, pose, problem_arrays, reported


class PotMatcher(Matcher):
    """Maximises the objective in `matching.problem` with `ot.optim.cg`. Its couplings may split a node.

    One dummy node on each side takes the unmatched mass. The best of up to three starts is kept.
    """

    bounded = True

    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        problem = pose(*problem_arrays(a, b))
        if not (problem.gain > 0).any():  # POT fails on an empty graph.
            return Match(reported(0.0, len(a) + len(b)), np.zeros((len(a), len(b))))
        transport = _PaddedTransport(problem)
        best = max(map(transport.climb, transport.starts()), key=lambda match: match.similarity)
        return Match(best.similarity, best.coupling.T.copy()) if problem.swapped else best


class _PaddedTransport:
    """The problem as POT takes it: balanced, and a cost to minimise."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        n, m = problem.gain.shape
        self.masses = np.append(np.ones(n), m), np.append(np.ones(m), n)
        # One adjacency matrix for each kind and direction that both graphs use.
        used = np.bitwise_or.reduce(problem.a.links, axis=(1, 2)) & np.bitwise_or.reduce(problem.b.links, axis=(1, 2))
        words, bits = np.nonzero(used[:, None] >> np.arange(64) & 1)
        self.layers_a, self.layers_b = (
            _with_dummies(wiring.links[words] >> bits[:, None, None] & 1) for wiring in (problem.a, problem.b)
        )

    def starts(self) -> Iterator[Array]:
        import ot

        n, m = self.problem.gain.shape
        yield self._balanced(flat_coupling(self.problem.gain))
        yield ot.emd(*self.masses, _with_dummies(-self.problem.promise))
        # Both of those can stall between the equally good matchings of a symmetric graph.
        partners = np.empty(n, np.int64)
        if find_embedding(self.problem, partners):
            yield self._balanced(np.eye(m)[partners])

    def climb(self, start: Array) -> Match:
        import ot

        node_cost = _with_dummies(-self.problem.gain)

        def line_search(cost: object, plan: Array, move: Array, gradient: Array, value: float, *_: object) -> object:
            curvature, slope = self._edge_cost(move), np.vdot(gradient, move)
            step = ot.optim.solve_1d_linesearch_quad(curvature, slope)
            return step, 1, value + step * (slope + step * curvature)

        plan = ot.optim.cg(
            *self.masses, node_cost, 1.0, self._edge_cost, self._edge_gradient, start, line_search=line_search
        )
        similarity = -np.vdot(node_cost, plan) - self._edge_cost(plan)
        return Match(reported(similarity, sum(self.problem.gain.shape)), plan[:-1, :-1].clip(0.0, 1.0))

    def _edge_gradient(self, plan: Array) -> Array:
        return -self.problem.edge_gain * (self.layers_a @ plan @ self.layers_b.mT).sum(axis=0)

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
