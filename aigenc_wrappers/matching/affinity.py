"""How alike two nodes are, by their features alone.

    affinity(x, y) = max(0, 1 - sqrt(sum((x - y)^4) / (size(x) + size(y))) / UNMATCHED_COST),  size(x) = sum(x^4)

No size counts as less than the smaller of the two graphs' median sizes, or mild noise would estrange a node near the
origin from its own copy.

Fourth powers let one large difference (another type) outweigh several smaller agreements (state, flags); with
squares, the two cases overlap. The fourth power of any float32 fits a float64, so nothing overflows or vanishes.
"""

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.limits import check_comparable

UNMATCHED_COST = 0.7


def node_affinity(a: ConceptGraph, b: ConceptGraph) -> NDArray[np.float64]:
    """(len(a), len(b)): 1 for equal features, falling to 0 for nodes that are too unlike ever to be matched."""
    check_comparable(a, b)
    return affinity_table(a.features, b.features)


@jit
def affinity_table(features_a: Array, features_b: Array) -> Array:
    table = np.empty((len(features_a), len(features_b)))
    if table.size:
        sizes_a, sizes_b, columns_b = node_sizes(features_a), node_sizes(features_b), as_columns(features_b)
        floor = min(lower_median(sizes_a), lower_median(sizes_b))
        for node in range(len(features_a)):
            fill_affinities(table[node], features_a[node], sizes_a[node], columns_b, sizes_b, floor)
    return table


@jit
def fill_affinities(out: Array, features: Array, size: float, columns: Array, sizes: Array, floor: float) -> None:
    """One node's affinity to each node of a graph, which is given as `as_columns` and `node_sizes`."""
    for node in range(len(out)):
        out[node] = 0.0
    for feature in range(len(columns)):
        value = np.float64(features[feature])
        for node in range(len(out)):
            square = (value - columns[feature, node]) ** 2
            out[node] += square * square
    for node in range(len(out)):
        # The tiny term makes 0 / 0 a cost of 0, and is lost beside any size above 0.
        scale = max(size, floor) + max(sizes[node], floor) + 1e-300
        affinity = 1.0 - np.sqrt(out[node] / scale) * (1.0 / UNMATCHED_COST)
        out[node] = affinity if affinity > 0.0 else 0.0


@jit
def as_columns(features: Array) -> Array:
    """(width, nodes), so that loops over the nodes vectorise."""
    columns = np.empty((features.shape[1], len(features)))
    for node in range(len(features)):
        for feature in range(len(columns)):
            columns[feature, node] = features[node, feature]
    return columns


@jit
def node_sizes(features: Array) -> Array:
    sizes = np.zeros(len(features))
    for node in range(len(features)):
        for feature in range(features.shape[1]):
            square = np.float64(features[node, feature]) ** 2
            sizes[node] += square * square
    return sizes


@jit
def lower_median(values: Array) -> float:
    """By counting, which at these lengths beats a sort both to compile and to run."""
    median = 0.0
    for candidate in range(len(values)):
        smaller = 0
        for other in range(len(values)):
            smaller += values[other] < values[candidate]
        if 2 * smaller < len(values):
            median = max(median, values[candidate])
    return median
