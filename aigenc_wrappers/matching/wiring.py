"""A graph's edges in the form that the solver reads."""

from typing import NamedTuple

import numpy as np

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matching.jit import Array, inlined, kernel
from aigenc_wrappers.matching.tables import Room, Row, Table, fill, integers, reals

OUTGOING, INCOMING, LOOP = range(3)
ROLES = 3
KINDS_PER_WORD = 31
DANGLING_EDGE = "An edge names a node or a kind that its graph lacks. Replace `edges` along with them."


class Wiring(NamedTuple):
    """Repeats of an edge count once. An arrow is an edge that is no self-loop.

    Attributes:
        links: (words * n, n). For each kind, one bit of [word * n + i, k] says i -> k and the next says k -> i.
        ends: (ROLES * kinds, n). How many edge ends of each kind and role are at a node. A self-loop has two.
        sources, targets, words, bits: For each arrow, its two nodes and where its kind is in `links`.
    """

    n: int
    n_kinds: int
    n_edges: int
    n_arrows: int
    links: Table
    ends: Table
    sources: Row
    targets: Row
    words: Row
    bits: Row


@inlined
def words_for(n_kinds: int) -> int:
    return (n_kinds + KINDS_PER_WORD - 1) // KINDS_PER_WORD


@inlined
def place_of(kind: int) -> tuple[int, int]:
    """A kind's word and bit in `links`."""
    if kind < KINDS_PER_WORD:
        return 0, 1 << 2 * kind
    return kind // KINDS_PER_WORD, 1 << 2 * (kind % KINDS_PER_WORD)


@kernel
def wire(room: Room, n: int, edges: Array, first: int, stop: int, kinds: Array, graph: int, n_kinds: int) -> Wiring:
    """edges[first:stop], whose own kinds have the numbers kinds[graph]."""
    links, ends = integers(room, words_for(n_kinds) * n, n), reals(room, ROLES * n_kinds, n)
    fill(links, words_for(n_kinds) * n, n, 0)
    fill(ends, ROLES * n_kinds, n, 0.0)
    arrows = integers(room, 4, stop - first)
    n_arrows = n_loops = 0
    for edge in range(np.uint64(first), np.uint64(stop)):
        source, target, own_kind = np.int64(edges[edge, 0]), np.int64(edges[edge, 1]), np.int64(edges[edge, 2])
        # `ConceptGraph.replace` checks nothing, and compiled code would write outside its tables.
        inside = 0 <= source < n and 0 <= target < n and 0 <= own_kind < kinds.shape[1]
        if not inside or kinds[graph, own_kind] < 0:
            raise AigencError(DANGLING_EDGE)
        kind = kinds[graph, own_kind]
        word, bit = place_of(kind)
        if source == target:
            n_loops += ends[ROLES * kind + LOOP, source] == 0
            ends[ROLES * kind + LOOP, source] = 2
        elif not links[word * n + source, target] & bit:
            arrows[0, n_arrows], arrows[1, n_arrows] = source, target
            arrows[2, n_arrows], arrows[3, n_arrows] = word, bit
            n_arrows += 1
            links[word * n + source, target] |= bit
            links[word * n + target, source] |= bit << 1
            ends[ROLES * kind + OUTGOING, source] += 1
            ends[ROLES * kind + INCOMING, target] += 1
    return Wiring(n, n_kinds, n_arrows + n_loops, n_arrows, links, ends, arrows[0], arrows[1], arrows[2], arrows[3])
