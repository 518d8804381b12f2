"""A graph's edges in the form that the solver reads."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matching.jit import Array, jit

OUTGOING, INCOMING, LOOP = range(3)
ROLES = 3
KINDS_PER_WORD = 32


class Wiring(NamedTuple):
    """Repeats of an edge count once.

    Attributes:
        links: (words, nodes, nodes). For each kind, one bit of [i, k] says i -> k and one says k -> i. No self-loops.
        arrows: (edges, 3). The edges of `links` as a list: source, target, kind.
        ends: (ROLES * kinds, nodes). How many edge ends of each kind and role are at a node. A self-loop has two.
        n_edges: Self-loops included.
    """

    links: Array
    arrows: Array
    ends: Array
    n_edges: int


@lru_cache(maxsize=1024)
def number_kinds(kinds_a: tuple[str, ...], kinds_b: tuple[str, ...]) -> tuple[Array, Array, int]:
    """Each graph's kinds as indices into the sorted names of both, and the number of those names."""
    numbers = {name: number for number, name in enumerate(sorted({*kinds_a, *kinds_b}))}
    numbers_a, numbers_b = (np.array([numbers[name] for name in kinds], np.int64) for kinds in (kinds_a, kinds_b))
    return numbers_a, numbers_b, len(numbers)


@jit
def wire(n_nodes: int, edges: Array, kind_numbers: Array, n_kinds: int) -> Wiring:
    links = np.zeros((-(-n_kinds // KINDS_PER_WORD), n_nodes, n_nodes), np.int64)
    ends = np.zeros((ROLES * n_kinds, n_nodes), np.int32)
    arrows = np.empty((len(edges), 3), np.int32)
    n_arrows = n_loops = 0
    for edge in range(len(edges)):
        source, target, own_kind = edges[edge, 0], edges[edge, 1], edges[edge, 2]
        # `ConceptGraph.replace` checks nothing, and compiled code would write outside its arrays.
        if min(source, target, own_kind) < 0 or max(source, target) >= n_nodes or own_kind >= len(kind_numbers):
            raise AigencError("An edge names a node or a kind that its graph lacks. Replace `edges` along with them.")
        kind = kind_numbers[own_kind]
        word, bit = kind // KINDS_PER_WORD, 1 << 2 * (kind % KINDS_PER_WORD)
        if source == target:
            n_loops += ends[ROLES * kind + LOOP, source] == 0
            ends[ROLES * kind + LOOP, source] = 2
        elif not links[word, source, target] & bit:
            arrows[n_arrows, 0], arrows[n_arrows, 1], arrows[n_arrows, 2] = source, target, kind
            n_arrows += 1
            links[word, source, target] |= bit
            links[word, target, source] |= bit << 1
            ends[ROLES * kind + OUTGOING, source] += 1
            ends[ROLES * kind + INCOMING, target] += 1
    return Wiring(links, arrows[:n_arrows], ends, n_arrows + n_loops)
