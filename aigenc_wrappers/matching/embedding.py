"""Backtracking for a copy of the smaller graph inside the larger, which local search misses among look-alikes."""

from aigenc_wrappers.matching.jit import inlined, kernel
from aigenc_wrappers.matching.lanes import LANES, bits_of, count_bits, first_bit, greatest, load, maximum, spread
from aigenc_wrappers.matching.problem import TOLERANCE, UNMATCHED, Problem, add_support
from aigenc_wrappers.matching.tables import Row, Table, fill, integers, reals
from aigenc_wrappers.matching.wiring import ROLES, words_for

STEPS_PER_NODE = 40
ISOMORPHISM_EFFORT = 20_000_000  # Further pairs to look at if the graphs may be equal. Only regular graphs get so far.


@kernel
def find_embedding(problem: Problem, partners: Row) -> bool:
    """Try to fill `partners` so that all of a's edges are kept and each node has its most promising partner.

    No matching can beat such a one. Where there is none, this usually shows before the first step.
    """
    a, b, room = problem.a, problem.b, problem.room
    n, m = a.n, b.n
    suits = integers(room, n, m)  # Like `free`, it has a bit for each of b's nodes, in the first entry of their lanes.
    if not _mark_suitable(problem, suits):
        return False
    support, rows = reals(room, n, m), integers(room, 3, m)
    free, placed, needed = rows[0], rows[1], rows[2]  # The last counts each node's edges to the nodes already placed.
    fill(support, n, m, 0.0)
    for j in range(m):
        free[j] = -1
    for i in range(n):
        partners[i], needed[i] = UNMATCHED, 0

    depth, advancing = 0, True
    may_be_equal = n == m and a.n_edges == b.n_edges
    for _ in range(STEPS_PER_NODE * n + may_be_equal * ISOMORPHISM_EFFORT // (n * m)):
        if advancing:
            placed[depth] = _most_constrained(n, m, partners, suits, free, support, needed)
        node = placed[depth]
        previous, partners[node] = partners[node], UNMATCHED
        if previous != UNMATCHED:
            _place(problem, support, free, needed, node, previous, -1)
        advancing, lane = False, (previous + 1) % LANES
        for j in range(previous + 1 - lane, m, LANES):
            places, lane = _places(suits, free, support, needed, node, j) >> lane << lane, 0
            if places:
                partners[node], advancing = j + first_bit(places), True
                _place(problem, support, free, needed, node, partners[node], 1)
                break
        depth += 1 if advancing else -1
        if depth < 0 or depth == n:
            break
    return depth == n


@inlined
def _mark_suitable(problem: Problem, suits: Table) -> bool:
    """Whether every node has a partner of the best promise, with room for all of its edges."""
    a, b = problem.a, problem.b
    none_to_spare = a.n_edges == b.n_edges
    for i in range(a.n):
        best, found = spread(TOLERANCE), 0
        for j in range(0, b.n, LANES):
            best = maximum(load(problem.promise[i], j), best)
        enough = greatest(best) - TOLERANCE
        for j in range(0, b.n, LANES):
            fits = load(problem.promise[i], j) >= enough
            for label in range(ROLES * a.n_kinds):
                ends = load(b.ends[label], j)
                fits = fits & (ends == a.ends[label, i] if none_to_spare else ends >= a.ends[label, i])
            suits[i, j] = bits_of(fits)
            found |= suits[i, j]
        if not found:
            return False
    return True


@inlined
def _places(suits: Table, free: Row, support: Table, needed: Row, node: int, start: int) -> int:
    return suits[node, start] & free[start] & bits_of(load(support[node], start) == needed[node])


@inlined
def _most_constrained(n: int, m: int, partners: Row, suits: Table, free: Row, support: Table, needed: Row) -> int:
    """The node with the fewest places left. Those with a placed neighbour go first, so that wrong steps fail early."""
    chosen, fewest = UNMATCHED, 2 * m + 1
    for i in range(n):
        if partners[i] == UNMATCHED:
            places = 0
            for j in range(0, m, LANES):
                places += count_bits(_places(suits, free, support, needed, i, j))
            if places <= 1:
                return i
            if needed[i] == 0:
                places += m
            if places < fewest:
                chosen, fewest = i, places
    return chosen


@inlined
def _place(problem: Problem, support: Table, free: Row, needed: Row, node: int, partner: int, sign: int) -> None:
    a = problem.a
    add_support(support, a, problem.b, node, partner, 1.0 * sign)
    free[partner & -LANES] ^= 1 << partner % LANES
    for word in range(words_for(a.n_kinds)):
        for i in range(a.n):
            needed[i] += sign * count_bits(a.links[word * a.n + node, i])
