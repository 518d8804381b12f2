"""How alike two nodes are, by their features alone.

    affinity(x, y) = max(0, 1 - sqrt(sum((x - y)^4) / (size(x) + size(y))) / UNMATCHED_COST),  size(x) = sum(x^4)

No size counts as less than the smaller of the two graphs' median sizes, or mild noise would estrange a node near the
origin from its own copy.

Fourth powers let one large difference (another type) outweigh several smaller agreements (state, flags); with
squares, the two cases overlap. The fourth power of any float32 fits a float64, so nothing overflows or vanishes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.jit import Array, inlined, jit, kernel
from aigenc_wrappers.matching.lanes import (
    LANES,
    Lanes,
    counting_from,
    greatest,
    load,
    maximum,
    spread,
    square_root,
    store,
    where,
)
from aigenc_wrappers.matching.limits import check_comparable
from aigenc_wrappers.matching.tables import Room, Row, Table, first_row, keep, new_block, padded, reals

UNMATCHED_COST = 0.7
TINY = 1e-300  # Makes 0 / 0 a cost of 0, and is lost beside any size above 0.


class Nodes(NamedTuple):
    """A graph's nodes in the form that the solver reads.

    Attributes:
        columns: (width, nodes). The features.
        sizes: NaN in the padding, which so has no affinity to anything.
        median: The lower median of the sizes.
    """

    n: int
    width: int
    columns: Table
    sizes: Row
    median: float


def node_affinity(a: ConceptGraph, b: ConceptGraph) -> NDArray[np.float64]:
    """(len(a), len(b)): 1 for equal features, falling to 0 for nodes that are too unlike ever to be matched."""
    table = np.empty(check_comparable(a, b))
    if table.size:
        _fill_table(table, a.features, b.features)
    return table


@jit
def _fill_table(table: Array, features_a: Array, features_b: Array) -> None:
    n, m = table.shape
    block = new_block((features_a.shape[1] + 2) * (padded(n) + padded(m)))
    room = first_row(block)
    a, b, row = read_nodes(room, features_a, 0, n), read_nodes(room, features_b, 0, m), reals(room, 1, m)[0]
    for i in range(n):
        for j in range(0, m, LANES):
            store(row, j, affinities(a.columns, i, a.sizes[i], a.median, b, j))
        for j in range(m):
            table[i, j] = row[j]
    keep(block)


@inlined
def affinities(columns: Table, node: int, size: float, median: float, others: Nodes, start: int) -> Lanes:
    """The affinity of one node, given with its size and its graph's median size, to the others from `start` on."""
    distance = spread(0.0)
    for feature in range(others.width):
        difference = columns[feature, node] - load(others.columns[feature], start)
        square = difference * difference
        distance = distance + square * square
    floor = median if median < others.median else others.median
    scale = (size if size > floor else floor) + maximum(floor, load(others.sizes, start)) + TINY
    return maximum(1.0 - square_root(distance / scale) * (1.0 / UNMATCHED_COST), 0.0)


@kernel
def read_nodes(room: Room, features: Array, first: int, n: int) -> Nodes:
    """features[first : first + n], in `width + 1` rows of the room."""
    width = features.shape[1]
    columns = reals(room, width + 1, n)
    sizes = columns[width]
    if n % LANES:
        for feature in range(width):
            store(columns[feature], n & -LANES, 0.0)
    for node in range(n):
        for feature in range(width):
            columns[feature, node] = features[np.uint64(first + node), feature]
    for start in range(0, n, LANES):
        size = spread(0.0)
        for feature in range(width):
            square = load(columns[feature], start) * load(columns[feature], start)
            size = size + square * square
        store(sizes, start, where(counting_from(start) < n, size, np.nan))

    median = spread(0.0)  # By counting, which at these lengths beats a sort.
    for start in range(0, n, LANES):
        size, smaller = load(sizes, start), spread(0)
        for other in range(n):
            smaller = where(sizes[other] < size, smaller + 2, smaller)
        median = maximum(where(smaller < n, size, 0.0), median)
    return Nodes(n, width, columns, sizes, greatest(median))
