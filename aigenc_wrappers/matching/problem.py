"""The objective, which both matchers maximise and the ceilings bound.

For graphs of n and m nodes, with edge sets Ea and Eb and 0/1 adjacency vectors A[i, k] and B[j, l] over the kinds:

    similarity(T) = (1 - EDGE_SHARE) * 2 * sum(T[i, j] * affinity[i, j]) / (n + m)
                  +      EDGE_SHARE  * 2 * sum(T[i, j] * T[k, l] * dot(A[i, k], B[j, l])) / (|Ea| + |Eb|)

T is (n, m) and non-negative, its rows and columns sum to at most 1, and it is 0 wherever the affinity is. A pair of
self-loops counts T[i, j] once, like a feature. For a one-to-one T, 1 - similarity is the square-loss fused
Gromov-Wasserstein cost with dummy nodes taking the unmatched mass (AIGenC, algorithm 3, made partial).
"""

from typing import NamedTuple

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.affinity import affinity_table
from aigenc_wrappers.matching.jit import Array, count_bits, jit
from aigenc_wrappers.matching.limits import check_comparable
from aigenc_wrappers.matching.wiring import LOOP, ROLES, Wiring, number_kinds, wire

EDGE_SHARE = 0.3
FORBIDDEN = -1.0  # The gain of a pair without affinity: more than its edges could ever repay.
TOLERANCE = 1e-12  # Similarities closer than this differ only by rounding.
UNMATCHED = -1


class Problem(NamedTuple):
    """Two graphs, the smaller first. A matching of them is an array of partners: a node of b for each node of a.

    Attributes:
        gain: (n, m). What a pair adds by itself, through its features and self-loops.
        promise: (n, m). The most that a pair can add: its gain, and its half of every edge that it might keep.
        edge_gain: What each kept edge adds.
        swapped: Whether `a` is the caller's second graph.
    """

    gain: Array
    promise: Array
    edge_gain: float
    a: Wiring
    b: Wiring
    swapped: bool


def problem_arrays(a: ConceptGraph, b: ConceptGraph) -> tuple[Array, Array, Array, Array, Array, Array, int]:
    """The arguments of `pose`."""
    check_comparable(a, b)
    return a.features, b.features, a.edges, b.edges, *number_kinds(a.kinds, b.kinds)


@jit
def term_weights(n_nodes: int, n_edges: int) -> tuple[float, float]:
    """What a pair of equal nodes and a kept edge add, given the totals of both graphs."""
    if n_edges == 0:
        return 2.0 / n_nodes, 0.0
    return 2.0 * (1.0 - EDGE_SHARE) / n_nodes, 2.0 * EDGE_SHARE / n_edges


@jit
def pose(
    features_a: Array, features_b: Array, edges_a: Array, edges_b: Array, kinds_a: Array, kinds_b: Array, n_kinds: int
) -> Problem:
    a, b = wire(len(features_a), edges_a, kinds_a, n_kinds), wire(len(features_b), edges_b, kinds_b, n_kinds)
    # The search is local, so only a fixed order of the two graphs makes its result symmetric.
    order = len(features_a) - len(features_b) or a.n_edges - b.n_edges
    order = order or _compare(features_a, features_b) or _compare(a.ends, b.ends) or _compare(a.links, b.links)
    if order > 0:
        a, b, features_a, features_b = b, a, features_b, features_a

    gain = affinity_table(features_a, features_b)
    n, m = gain.shape
    node_gain, edge_gain = term_weights(n + m, a.n_edges + b.n_edges)
    promise = np.zeros((n, m))
    for i in range(n):
        for j in range(m):
            gain[i, j] = node_gain * gain[i, j] if gain[i, j] > 0.0 else FORBIDDEN
        for label in range(len(a.ends)):
            count = a.ends[label, i]
            if count:
                shared = gain if label % ROLES == LOOP else promise
                for j in range(m):
                    shared[i, j] += 0.5 * edge_gain * min(count, b.ends[label, j])
        for j in range(m):
            promise[i, j] += gain[i, j]
    return Problem(gain, promise, edge_gain, a, b, order > 0)


@jit
def _compare(first: Array, second: Array) -> int:
    for index in range(first.size):
        if first.flat[index] != second.flat[index]:
            return 1 if first.flat[index] > second.flat[index] else -1
    return 0


@jit
def add_support(support: Array, links_a: Array, links_b: Array, node: int, partner: int, sign: int) -> None:
    """Keep `support[i, j]`, the number of edges that the pair (i, j) would keep, as another pair comes or goes."""
    for word in range(len(links_a)):
        for i in range(len(support)):
            link = links_a[word, node, i]
            if link:
                for j in range(support.shape[1]):
                    support[i, j] += sign * count_bits(link & links_b[word, partner, j])


@jit
def support_of(problem: Problem, partners: Array) -> Array:
    support = np.zeros(problem.gain.shape, np.int32)
    for node in range(len(partners)):
        if partners[node] != UNMATCHED:
            add_support(support, problem.a.links, problem.b.links, node, partners[node], 1)
    return support


@jit
def total(table: Array, partners: Array) -> float:
    """The sum of a table over the matched pairs."""
    result = 0.0
    for node in range(len(partners)):
        if partners[node] != UNMATCHED:
            result += table[node, partners[node]]
    return result


@jit
def similarity_of(problem: Problem, partners: Array, support: Array) -> float:
    return total(problem.gain, partners) + 0.5 * problem.edge_gain * total(support, partners)


@jit
def reported(similarity: float, n_nodes: int) -> float:
    """Equal graphs, the two empty ones included, score exactly 1, however the sum rounded."""
    return 1.0 if n_nodes == 0 or similarity > 1.0 - TOLERANCE else max(similarity, 0.0)
