"""Two ways to a good matching: Frank-Wolfe steps, and exchanges of partners."""

import numpy as np

from aigenc_wrappers.matching.assignment import best_assignment
from aigenc_wrappers.matching.jit import Array, count_bits, jit
from aigenc_wrappers.matching.problem import (
    TOLERANCE,
    UNMATCHED,
    Problem,
    add_support,
    similarity_of,
    support_of,
    total,
)
from aigenc_wrappers.matching.wiring import ROLES

MAX_STEPS = 10  # Later steps only zigzag, and exchanges finish the job sooner.
LEAST_SLOPE = 1e-4


@jit
def frank_wolfe(problem: Problem) -> Array:
    """Climb from the flat coupling with exact line search, and return the last matching that it headed for.

    The coupling itself is never stored: its node term, its edge term and its gradient all follow from the step size.
    """
    gain, edge_gain = problem.gain, problem.edge_gain
    n, m = gain.shape
    gradient, node_term, edge_term = _flat_start(problem)
    target = best_assignment(gradient)
    for _ in range(MAX_STEPS):
        support = support_of(problem, target)
        target_nodes, target_edges = total(gain, target), 0.5 * edge_gain * total(support, target)
        cross = total(gradient, target) - target_nodes
        slope = target_nodes - node_term + cross - 2.0 * edge_term
        if slope < LEAST_SLOPE:
            break
        curvature = edge_term + target_edges - cross
        step = 1.0 if 2.0 * curvature + slope >= 0.0 else -0.5 * slope / curvature
        node_term += step * (target_nodes - node_term)
        edge_term += step * (cross - 2.0 * edge_term + step * curvature)
        for i in range(n):
            for j in range(m):
                gradient[i, j] += step * (gain[i, j] + edge_gain * support[i, j] - gradient[i, j])
        target = best_assignment(gradient)
    return target


@jit
def flat_coupling(gain: Array) -> Array:
    """Each node spread evenly over the partners that it may have."""
    n, m = gain.shape
    in_row, in_column = np.zeros(n), np.zeros(m)
    for i in range(n):
        for j in range(m):
            in_row[i] += gain[i, j] > 0.0
            in_column[j] += gain[i, j] > 0.0
    coupling = np.empty((n, m))
    for i in range(n):
        for j in range(m):
            coupling[i, j] = (gain[i, j] > 0.0) / max(in_row[i], in_column[j], 1.0)
    return coupling


@jit
def _flat_start(problem: Problem) -> tuple[Array, float, float]:
    """The gradient, node term and edge term at the flat coupling T. Each kind adds A T B' + A' T B to the first."""
    gain, arrows_a, arrows_b = problem.gain, problem.a.arrows, problem.b.arrows
    n, m = gain.shape
    coupling, gradient = flat_coupling(gain), gain.copy()
    for kind in range(len(problem.a.ends) // ROLES):
        ahead, behind = np.zeros((n, m)), np.zeros((n, m))
        for arrow in range(len(arrows_a)):
            if arrows_a[arrow, 2] == kind:
                source, target = arrows_a[arrow, 0], arrows_a[arrow, 1]
                for j in range(m):
                    ahead[source, j] += coupling[target, j]
                    behind[target, j] += coupling[source, j]
        for arrow in range(len(arrows_b)):
            if arrows_b[arrow, 2] == kind:
                source, target = arrows_b[arrow, 0], arrows_b[arrow, 1]
                for i in range(n):
                    gradient[i, source] += problem.edge_gain * ahead[i, target]
                    gradient[i, target] += problem.edge_gain * behind[i, source]
    node_term = edge_term = 0.0
    for i in range(n):
        for j in range(m):
            node_term += coupling[i, j] * gain[i, j]
            edge_term += 0.5 * coupling[i, j] * (gradient[i, j] - gain[i, j])
    return gradient, node_term, edge_term


@jit
def exchange(problem: Problem, partners: Array, support: Array) -> float:
    """Move nodes to better partners, handing the old partner to whoever is displaced, until no move gains.

    Changes `partners` and `support` in place, and returns their similarity.
    """
    gain, edge_gain, links_a, links_b = problem.gain, problem.edge_gain, problem.a.links, problem.b.links
    n, m = gain.shape
    owners = np.full(m, UNMATCHED)
    for i in range(n):
        if partners[i] != UNMATCHED:
            owners[partners[i]] = i

    i, unimproved = 0, 0
    while unimproved < n:
        old, new, best = partners[i], UNMATCHED, TOLERANCE
        held = 0.0 if old == UNMATCHED else gain[i, old] + edge_gain * support[i, old]
        for j in range(m):
            if gain[i, j] <= 0.0 or j == old:
                continue
            change, rival = gain[i, j] + edge_gain * support[i, j] - held, owners[j]
            if rival != UNMATCHED:
                change -= gain[rival, j] + edge_gain * support[rival, j]
                if old != UNMATCHED:
                    inherits = gain[rival, old] > 0.0
                    change += inherits * (gain[rival, old] + edge_gain * support[rival, old])
                    # Edges between the two movers: the old ones were taken off twice, the new ones not yet added.
                    for word in range(len(links_a)):
                        link = links_a[word, i, rival]
                        before, after = link & links_b[word, old, j], link & links_b[word, j, old]
                        change += edge_gain * (count_bits(before) + inherits * count_bits(after))
            if change > best:
                new, best = j, change
        unimproved += 1
        if new != UNMATCHED:
            unimproved, rival = 0, owners[new]
            if old != UNMATCHED:
                add_support(support, links_a, links_b, i, old, -1)
                owners[old] = UNMATCHED
            if rival != UNMATCHED:
                add_support(support, links_a, links_b, rival, new, -1)
                partners[rival] = UNMATCHED
                if old != UNMATCHED and gain[rival, old] > 0.0:
                    add_support(support, links_a, links_b, rival, old, 1)
                    partners[rival], owners[old] = old, rival
            add_support(support, links_a, links_b, i, new, 1)
            partners[i], owners[new] = new, i
        i = i + 1 if i + 1 < n else 0
    return similarity_of(problem, partners, support)
