"""Two ways to a good matching: Frank-Wolfe steps, and exchanges of partners."""

from aigenc_wrappers.matching.assignment import assign
from aigenc_wrappers.matching.jit import inlined, kernel
from aigenc_wrappers.matching.lanes import (
    LANES,
    bits_of,
    count_bits,
    first_bit,
    load,
    maximum,
    store,
    where,
)
from aigenc_wrappers.matching.problem import TOLERANCE, UNMATCHED, Problem, add_support, fill_support, total
from aigenc_wrappers.matching.tables import WORD, Room, Row, Table, fill, integers, padded, positive_bits, reals
from aigenc_wrappers.matching.wiring import place_of, words_for

MAX_STEPS = 10  # Later steps only zigzag, and exchanges finish the job sooner.
LEAST_SLOPE = 1e-4


@kernel
def frank_wolfe(problem: Problem, target: Row) -> None:
    """Climb from the flat coupling with exact line search, and leave in `target` the last matching headed for.

    The coupling itself is never stored: its node term, its edge term and its gradient all follow from the step size.
    """
    gain, edge_gain, room, n, m = problem.gain, problem.edge_gain, problem.room, problem.a.n, problem.b.n
    gradient, support = reals(room, n, m), reals(room, n, m)
    node_term, edge_term = _flat_start(problem, gradient)
    assign(room, gradient, n, m, target)
    for _ in range(MAX_STEPS):
        fill_support(support, problem.a, problem.b, target)
        target_nodes, target_edges = total(gain, target, n), 0.5 * edge_gain * total(support, target, n)
        cross = total(gradient, target, n) - target_nodes
        slope = target_nodes - node_term + cross - 2.0 * edge_term
        if slope < LEAST_SLOPE:
            break
        curvature = edge_term + target_edges - cross
        step = 1.0 if 2.0 * curvature + slope >= 0.0 else -0.5 * slope / curvature
        node_term += step * (target_nodes - node_term)
        edge_term += step * (cross - 2.0 * edge_term + step * curvature)
        for at in range(0, n * padded(m), LANES):
            old = load(gradient[0], at)
            store(gradient[0], at, old + step * (load(gain[0], at) + edge_gain * load(support[0], at) - old))
        assign(room, gradient, n, m, target)


@kernel
def flat_coupling(room: Room, gain: Table, n: int, m: int) -> Table:
    """Each node spread evenly over the partners that it may have."""
    coupling, in_column = reals(room, n, m), reals(room, 1, m)[0]
    for j in range(0, m, LANES):
        store(in_column, j, 0.0)
        for i in range(n):
            store(in_column, j, load(in_column, j) + where(load(gain[i], j) > 0.0, 1.0, 0.0))
    for i in range(n):
        in_row = 0
        for j in range(0, m, LANES):
            in_row += count_bits(bits_of(load(gain[i], j) > 0.0))
        for j in range(0, m, LANES):
            store(coupling[i], j, where(load(gain[i], j) > 0.0, 1.0 / maximum(in_row, load(in_column, j)), 0.0))
    return coupling


@inlined
def _flat_start(problem: Problem, gradient: Table) -> tuple[float, float]:
    """Fill in the gradient at the flat coupling T, and return its node and edge terms. A kind adds A T B' + A' T B."""
    gain, edge_gain, a, b, room = problem.gain, problem.edge_gain, problem.a, problem.b, problem.room
    n, m = a.n, b.n
    coupling, ahead, behind = flat_coupling(room, gain, n, m), reals(room, n, m), reals(room, n, m)
    for at in range(0, n * padded(m), LANES):
        store(gradient[0], at, load(gain[0], at))
    for kind in range(a.n_kinds):
        word, bit = place_of(kind)
        fill(ahead, n, m, 0.0)
        fill(behind, n, m, 0.0)
        for arrow in range(a.n_arrows):
            if a.bits[arrow] == bit and a.words[arrow] == word:
                source, target = a.sources[arrow], a.targets[arrow]
                for j in range(0, m, LANES):
                    store(ahead[source], j, load(ahead[source], j) + load(coupling[target], j))
                    store(behind[target], j, load(behind[target], j) + load(coupling[source], j))
        for arrow in range(b.n_arrows):
            if b.bits[arrow] == bit and b.words[arrow] == word:
                source, target = b.sources[arrow], b.targets[arrow]
                for i in range(n):
                    gradient[i, source] += edge_gain * ahead[i, target]
                    gradient[i, target] += edge_gain * behind[i, source]
    node_term = edge_term = 0.0
    for i in range(n):
        for j in range(m):
            node_term += coupling[i, j] * gain[i, j]
            edge_term += 0.5 * coupling[i, j] * (gradient[i, j] - gain[i, j])
    return node_term, edge_term


@kernel
def exchange(problem: Problem, partners: Row) -> None:
    """Move nodes to better partners, handing the old partner to whoever is displaced, until no move gains."""
    gain, edge_gain, a, b = problem.gain, problem.edge_gain, problem.a, problem.b
    n, m, n_words = a.n, b.n, words_for(a.n_kinds)
    support, owners = reals(problem.room, n, m), integers(problem.room, 1, m)[0]
    fill_support(support, a, b, partners)
    for j in range(0, m, LANES):
        store(owners, j, UNMATCHED)
    for i in range(n):
        if partners[i] != UNMATCHED:
            owners[partners[i]] = i

    i, unimproved = 0, 0
    while unimproved < n:
        old, new, best = partners[i], UNMATCHED, TOLERANCE
        held = 0.0 if old == UNMATCHED else gain[i, old] + edge_gain * support[i, old]
        for start in range(0, m, WORD):
            allowed = positive_bits(gain[i], start, m)
            if start <= old < start + WORD:
                allowed &= ~(1 << old - start)
            while allowed:
                j = start + first_bit(allowed)
                allowed &= allowed - 1
                change, rival = gain[i, j] + edge_gain * support[i, j] - held, owners[j]
                if rival != UNMATCHED:
                    change -= gain[rival, j] + edge_gain * support[rival, j]
                    if old != UNMATCHED:
                        inherits = gain[rival, old] > 0.0
                        change += inherits * (gain[rival, old] + edge_gain * support[rival, old])
                        # Edges between the two movers: the old ones were taken off twice, the new ones not yet added.
                        for word in range(n_words):
                            link = a.links[word * n + i, rival]
                            before, after = link & b.links[word * m + old, j], link & b.links[word * m + j, old]
                            change += edge_gain * (count_bits(before) + inherits * count_bits(after))
                if change > best:
                    new, best = j, change
        unimproved += 1
        if new != UNMATCHED:
            unimproved, rival = 0, owners[new]
            if old != UNMATCHED:
                add_support(support, a, b, i, old, -1.0)
                owners[old] = UNMATCHED
            if rival != UNMATCHED:
                add_support(support, a, b, rival, new, -1.0)
                partners[rival] = UNMATCHED
                if old != UNMATCHED and gain[rival, old] > 0.0:
                    add_support(support, a, b, rival, old, 1.0)
                    partners[rival], owners[old] = old, rival
            add_support(support, a, b, i, new, 1.0)
            partners[i], owners[new] = new, i
        i = i + 1 if i + 1 < n else 0
