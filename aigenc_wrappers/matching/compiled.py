"""The default matcher: one compiled call from two graphs' arrays to their match."""

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.base import Match, Matcher
from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.problem import UNMATCHED, pose, problem_arrays, reported
from aigenc_wrappers.matching.search import search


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
    partners, similarity = search(problem)
    for node in range(len(partners)):
        if partners[node] != UNMATCHED:
            coupling[(partners[node], node) if problem.swapped else (node, partners[node])] = 1.0
    return reported(similarity, len(features_a) + len(features_b))
