"""The default matcher: one compiled call from two graphs' arrays to their match."""

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.assignment import best_assignment
from aigenc_wrappers.matching.base import Match, Matcher
from aigenc_wrappers.matching.embedding import find_embedding
from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.local_search import exchange, frank_wolfe
from aigenc_wrappers.matching.problem import (
    TOLERANCE,
    UNMATCHED,
    Problem,
    pose,
    problem_arrays,
    reported,
    similarity_of,
    support_of,
    total,
)


class CompiledMatcher(Matcher):
    """Maximises the objective in `matching.problem` over one-to-one matchings, so its couplings hold only 0 and 1."""

    bounded = True

    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        arrays = problem_arrays(a, b)
        coupling = np.zeros((len(a.features), len(b.features)))
        return Match(_match(coupling, *arrays), coupling)


@jit
def _match(
    coupling: Array,
    features_a: Array,
    features_b: Array,
    edges_a: Array,
    edges_b: Array,
    kinds_a: Array,
    kinds_b: Array,
    n_kinds: int,
) -> float:
    problem = pose(features_a, features_b, edges_a, edges_b, kinds_a, kinds_b, n_kinds)
    partners, similarity = _search(problem)
    for node in range(len(partners)):
        if partners[node] != UNMATCHED:
            coupling[(partners[node], node) if problem.swapped else (node, partners[node])] = 1.0
    return reported(similarity, len(features_a) + len(features_b))


@jit
def _search(problem: Problem) -> tuple[Array, float]:
    best = best_assignment(problem.promise)
    ceiling = total(problem.promise, best) - TOLERANCE
    support = support_of(problem, best)
    similarity = similarity_of(problem, best, support)
    if similarity >= ceiling:
        return best, similarity
    partners = np.empty_like(best)
    if find_embedding(problem, partners):
        return partners, similarity_of(problem, partners, support_of(problem, partners))
    exchange(problem, best, support)
    similarity = similarity_of(problem, best, support)
    partners = frank_wolfe(problem, 6)
    support = support_of(problem, partners)
    exchange(problem, partners, support)
    found = similarity_of(problem, partners, support)
    return (partners, found) if found > similarity else (best, similarity)
