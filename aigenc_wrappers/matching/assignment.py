"""Linear assignment by shortest augmenting paths, in which a row may stay unassigned."""

import numpy as np

from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.matching.problem import UNMATCHED


@jit
def best_assignment(scores: Array) -> Array:
    """For each row, its column or UNMATCHED, so that the total score is greatest."""
    n, m = scores.shape
    partners = np.empty(n, np.int64)
    assign(scores, n, m, partners, np.empty((3, m)), np.empty((2, m), np.int64))
    return partners


@jit
def assign(scores: Array, n: int, m: int, partners: Array, reals: Array, indices: Array) -> None:
    """`best_assignment` of scores[:n, :m], with no allocation: `reals` is (3, m) and `indices` (2, m) of scratch."""
    price, distance, settled = reals[0], reals[1], reals[2]
    owner, reached_from = indices[0], indices[1]
    for column in range(m):
        price[column], owner[column] = 0.0, UNMATCHED

    for start in range(n):
        # Most rows want nothing, or a free column, and need no path.
        favourite, profit = UNMATCHED, 0.0
        for column in range(m):
            if scores[start, column] - price[column] > profit:
                favourite, profit = column, scores[start, column] - price[column]
        partners[start] = UNMATCHED
        if favourite == UNMATCHED:
            continue
        if owner[favourite] == UNMATCHED:
            partners[start], owner[favourite] = favourite, start
            continue

        for column in range(m):
            distance[column], settled[column] = np.inf, np.inf
        # A path ends at a free column, or at a row that gives its column up: at first, the new row itself.
        row, offset, end = start, 0.0, UNMATCHED
        quitter, length = start, 0.0
        while True:
            nearest, least = UNMATCHED, length
            for column in range(m):
                if settled[column] == np.inf:
                    step = offset + price[column] - scores[row, column]
                    if step < distance[column]:
                        distance[column], reached_from[column] = step, row
                    step = distance[column]
                    # Among equals, the first free column ends the path soonest.
                    if step < least or (
                        step == least and nearest >= 0 and owner[column] == UNMATCHED and owner[nearest] != UNMATCHED
                    ):
                        nearest, least = column, step
            if nearest == UNMATCHED:
                break
            if owner[nearest] == UNMATCHED:
                end, length = nearest, least
                break
            row, settled[nearest] = owner[nearest], least
            offset = least + scores[row, nearest] - price[nearest]
            if offset < length:
                quitter, length = row, offset

        if row != start:
            for column in range(m):
                price[column] += max(length - settled[column], 0.0)
        if end == UNMATCHED:
            end, partners[quitter] = partners[quitter], UNMATCHED
        while end != UNMATCHED:
            row = reached_from[end]
            owner[end] = row
            end, partners[row] = partners[row], end
