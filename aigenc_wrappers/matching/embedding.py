"""Backtracking for a copy of the smaller graph inside the larger, which local search misses among look-alikes."""

import numpy as np

from aigenc_wrappers.matching.jit import Array, count_bits, jit
from aigenc_wrappers.matching.problem import TOLERANCE, UNMATCHED, Problem, add_support

STEPS_PER_NODE = 40
ISOMORPHISM_EFFORT = 20_000_000  # Further pairs to look at if the graphs may be equal. Only regular graphs get so far.


@jit
def find_embedding(problem: Problem, partners: Array) -> bool:
    """Try to fill `partners` so that all of a's edges are kept and each node has its most promising partner.

    No matching can beat such a one. Where there is none, this usually shows before the first step.
    """
    n, m = problem.gain.shape
    suits = np.zeros((n, m), np.bool_)
    if not _mark_suitable(problem, suits):
        return False
    links_a, links_b = problem.a.links, problem.b.links
    support, free = np.zeros((n, m), np.int32), np.ones(m, np.bool_)
    needed = np.zeros(n, np.int32)  # Each node's edges to the nodes already placed.
    placed = np.empty(n, np.int64)
    partners[:] = UNMATCHED

    depth, advancing = 0, True
    may_be_equal = n == m and problem.a.n_edges == problem.b.n_edges
    for _ in range(STEPS_PER_NODE * n + may_be_equal * ISOMORPHISM_EFFORT // (n * m)):
        if advancing:
            placed[depth] = _most_constrained(partners, suits, free, support, needed)
        node = placed[depth]
        previous = partners[node]
        if previous != UNMATCHED:
            _place(links_a, links_b, support, needed, node, previous, -1)
            free[previous], partners[node] = True, UNMATCHED
        advancing = False
        for j in range(previous + 1, m):
            if suits[node, j] and free[j] and support[node, j] == needed[node]:
                _place(links_a, links_b, support, needed, node, j, 1)
                free[j], partners[node], advancing = False, j, True
                break
        depth += 1 if advancing else -1
        if depth < 0 or depth == n:
            break
    return depth == n


@jit
def _mark_suitable(problem: Problem, suits: Array) -> bool:
    """Whether every node has a partner of the best promise, with room for all of its edges."""
    promise, ends_a, ends_b = problem.promise, problem.a.ends, problem.b.ends
    none_to_spare = problem.a.n_edges == problem.b.n_edges
    for i in range(len(suits)):
        best, found = TOLERANCE, False
        for j in range(suits.shape[1]):
            best = max(best, promise[i, j])
        for j in range(suits.shape[1]):
            if promise[i, j] >= best - TOLERANCE:
                fits = True
                for label in range(len(ends_a)):
                    spare = ends_b[label, j] - ends_a[label, i]
                    fits &= spare == 0 if none_to_spare else spare >= 0
                suits[i, j] = fits
                found |= fits
        if not found:
            return False
    return True


@jit
def _most_constrained(partners: Array, suits: Array, free: Array, support: Array, needed: Array) -> int:
    """The node with the fewest places left. Those with a placed neighbour go first, so that wrong steps fail early."""
    chosen, fewest = UNMATCHED, 2 * len(free) + 1
    for i in range(len(partners)):
        if partners[i] == UNMATCHED:
            places = 0
            for j in range(len(free)):
                places += suits[i, j] & free[j] & (support[i, j] == needed[i])
            if places <= 1:
                return i
            if needed[i] == 0:
                places += len(free)
            if places < fewest:
                chosen, fewest = i, places
    return chosen


@jit
def _place(links_a: Array, links_b: Array, support: Array, needed: Array, node: int, partner: int, sign: int) -> None:
    add_support(support, links_a, links_b, node, partner, sign)
    for word in range(len(links_a)):
        for i in range(len(needed)):
            needed[i] += sign * count_bits(links_a[word, node, i])
