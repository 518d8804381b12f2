"""The objective, which both matchers maximise and the ceilings bound.

For graphs of n and m nodes, with edge sets Ea and Eb and 0/1 adjacency vectors A[i, k] and B[j, l] over the kinds:

    similarity(T) = (1 - EDGE_SHARE) * 2 * sum(T[i, j] * affinity[i, j]) / (n + m)
                  +      EDGE_SHARE  * 2 * sum(T[i, j] * T[k, l] * dot(A[i, k], B[j, l])) / (|Ea| + |Eb|)

T is (n, m) and non-negative, its rows and columns sum to at most 1, and it is 0 wherever the affinity is. A pair of
self-loops counts T[i, j] once, like a feature. For a one-to-one T, 1 - similarity is the square-loss fused
Gromov-Wasserstein cost with dummy nodes taking the unmatched mass (AIGenC, algorithm 3, made partial).
"""

from typing import NamedTuple

from aigenc_wrappers.matching.affinity import Nodes, affinities
from aigenc_wrappers.matching.jit import inlined, kernel
from aigenc_wrappers.matching.lanes import LANES, first_bit, load, minimum, spread, store, where
from aigenc_wrappers.matching.tables import WORD, Room, Row, Table, fill, padded, positive_bits, reals
from aigenc_wrappers.matching.wiring import INCOMING, LOOP, OUTGOING, ROLES, Wiring, words_for

EDGE_SHARE = 0.3
FORBIDDEN = -1.0  # The gain of a pair without affinity: more than its edges could ever repay.
TOLERANCE = 1e-12  # Similarities closer than this differ only by rounding.
UNMATCHED = -1

_SQUARE_TABLES, _ROWS = 12, 24  # At least as many as `pose` and `search` cut from the room.


class Problem(NamedTuple):
    """Two graphs, the smaller first. A matching of them is a row of partners: a node of b for each node of a.

    Attributes:
        gain: (n, m). What a pair adds by itself, through its features and self-loops. `FORBIDDEN` in the padding.
        promise: (n, m). The most that a pair can add: its gain, and its half of every edge that it might keep.
        edge_gain: What each kept edge adds.
        swapped: Whether `a` is the caller's second graph.
    """

    affinity: Table
    gain: Table
    promise: Table
    edge_gain: float
    a: Wiring
    b: Wiring
    swapped: bool
    room: Room


@inlined
def room_to_match(n_nodes: int, width: int, n_edges: int, n_kinds: int) -> int:
    """The entries that it takes to read and match two graphs, if neither has more than these."""
    side = padded(n_nodes)
    one_graph = (width + 1 + ROLES * n_kinds + words_for(n_kinds) * side) * side + 4 * padded(n_edges)
    return 2 * one_graph + (_SQUARE_TABLES * side + _ROWS) * side


@inlined
def term_weights(n_nodes: int, n_edges: int) -> tuple[float, float]:
    """What a pair of equal nodes and a kept edge add, given the totals of both graphs."""
    if n_edges == 0:
        return 2.0 / n_nodes, 0.0
    return 2.0 * (1.0 - EDGE_SHARE) / n_nodes, 2.0 * EDGE_SHARE / n_edges


@kernel
def pose(room: Room, nodes_a: Nodes, a: Wiring, nodes_b: Nodes, b: Wiring) -> Problem:
    # The search is local, so only a fixed order of the two graphs makes its result symmetric.
    order = a.n - b.n or a.n_edges - b.n_edges
    for node in range(a.n):
        for feature in range(0 if order else nodes_a.width):
            order = order or _sign(nodes_a.columns[feature, node] - nodes_b.columns[feature, node])
    for label in range(0 if order else ROLES * a.n_kinds):
        for node in range(a.n):
            order = order or _sign(a.ends[label, node] - b.ends[label, node])
    for row in range(0 if order else words_for(a.n_kinds) * a.n):
        for node in range(a.n):
            order = order or a.links[row, node] - b.links[row, node]
    if order > 0:
        a, b, nodes_a, nodes_b = b, a, nodes_b, nodes_a

    n, m = a.n, b.n
    affinity, gain, promise = reals(room, n, m), reals(room, n, m), reals(room, n, m)
    node_gain, edge_gain = term_weights(n + m, a.n_edges + b.n_edges)
    for i in range(n):
        for j in range(0, m, LANES):
            store(affinity[i], j, affinities(nodes_a.columns, i, nodes_a.sizes[i], nodes_a.median, nodes_b, j))
    half_edge, has_loops = 0.5 * edge_gain, a.n_edges > a.n_arrows
    for i in range(n):
        for j in range(0, m, LANES):
            own, shared = where(load(affinity[i], j) > 0.0, node_gain * load(affinity[i], j), FORBIDDEN), spread(0.0)
            for kind in range(a.n_kinds):
                label = ROLES * kind
                shared = shared + half_edge * minimum(a.ends[label + OUTGOING, i], load(b.ends[label + OUTGOING], j))
                shared = shared + half_edge * minimum(a.ends[label + INCOMING, i], load(b.ends[label + INCOMING], j))
                if has_loops:
                    own = own + half_edge * minimum(a.ends[label + LOOP, i], load(b.ends[label + LOOP], j))
            store(gain[i], j, own)
            store(promise[i], j, shared + own)
    return Problem(affinity, gain, promise, edge_gain, a, b, order > 0, room)


@inlined
def _sign(difference: float) -> int:
    return (difference > 0.0) - (difference < 0.0)


@kernel
def add_support(support: Table, a: Wiring, b: Wiring, node: int, partner: int, sign: float) -> None:
    """Keep `support[i, j]`, the number of edges that the pair (i, j) would keep, as another pair comes or goes."""
    for word in range(words_for(a.n_kinds)):
        links_a, links_b = a.links[word * a.n + node], b.links[word * b.n + partner]
        for start in range(0, a.n, WORD):
            neighbours = positive_bits(links_a, start, a.n)
            while neighbours:
                i = start + first_bit(neighbours)
                neighbours &= neighbours - 1
                link = links_a[i]
                while link:
                    _add_where_linked(support[i], links_b, b.n, link & -link, sign)
                    link &= link - 1


@kernel
def fill_support(support: Table, a: Wiring, b: Wiring, partners: Row) -> None:
    """The support of a whole matching."""
    fill(support, a.n, b.n, 0.0)
    for arrow in range(a.n_arrows):
        source, target, word, bit = a.sources[arrow], a.targets[arrow], a.words[arrow], a.bits[arrow]
        if partners[source] != UNMATCHED:
            _add_where_linked(support[target], b.links[word * b.n + partners[source]], b.n, bit, 1.0)
        if partners[target] != UNMATCHED:
            _add_where_linked(support[source], b.links[word * b.n + partners[target]], b.n, bit << 1, 1.0)


@inlined
def _add_where_linked(counts: Row, links: Row, m: int, bit: int, amount: float) -> None:
    for j in range(0, m, LANES):
        store(counts, j, load(counts, j) + where(load(links, j) & bit == 0, 0.0, amount))


@kernel
def kept_edges(a: Wiring, b: Wiring, partners: Row) -> int:
    """Self-loops aside."""
    kept = 0
    for arrow in range(a.n_arrows):
        source, target = partners[a.sources[arrow]], partners[a.targets[arrow]]
        if source | target >= 0:
            kept += b.links[a.words[arrow] * b.n + source, target] & a.bits[arrow] != 0
    return kept


@kernel
def total(table: Table, partners: Row, n: int) -> float:
    """The sum of a table over the matched pairs."""
    result = 0.0
    for node in range(n):
        if partners[node] != UNMATCHED:
            result += table[node, partners[node]]
    return result


@inlined
def similarity_of(problem: Problem, partners: Row) -> float:
    kept = kept_edges(problem.a, problem.b, partners)
    return total(problem.gain, partners, problem.a.n) + problem.edge_gain * kept


@inlined
def reported(similarity: float, n_nodes: int) -> float:
    """Equal graphs, the two empty ones included, score exactly 1, however the sum rounded."""
    return 1.0 if n_nodes == 0 or similarity > 1.0 - TOLERANCE else similarity if similarity > 0.0 else 0.0
