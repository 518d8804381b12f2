"""Linear assignment by shortest augmenting paths, in which a row may stay unassigned."""

import numpy as np

from aigenc_wrappers.matching.jit import kernel
from aigenc_wrappers.matching.lanes import (
    LANES,
    counting_from,
    greatest,
    least,
    load,
    maximum,
    minimum,
    spread,
    store,
    where,
)
from aigenc_wrappers.matching.problem import UNMATCHED
from aigenc_wrappers.matching.tables import USED, Room, Row, Table, integers, reals

_TAKEN = 1 << 20  # Added to the rank of a column that has an owner, so that free ones come first.


@kernel
def assign(room: Room, scores: Table, n: int, m: int, partners: Row) -> None:
    """Give each row its column or UNMATCHED, for the greatest total. No score in the padding may be above 0."""
    used, rows, owner = room[USED], reals(room, 5, m), integers(room, 1, m)[0]
    price, distance, settled, reached_from, rank = rows[0], rows[1], rows[2], rows[3], rows[4]
    for j in range(0, m, LANES):
        store(price, j, 0.0)
        store(owner, j, UNMATCHED)
        store(rank, j, counting_from(j))

    for start in range(n):
        # Most rows want nothing, or a free column, and need no path.
        profits, columns = spread(0.0), spread(0.0)
        for j in range(0, m, LANES):
            profit = load(scores[start], j) - load(price, j)
            profits, columns = maximum(profit, profits), where(profit > profits, counting_from(j), columns)
        partners[start], best = UNMATCHED, greatest(profits)
        if best == 0.0:
            continue
        favourite = int(least(where(profits == best, columns, np.inf)))
        if owner[favourite] == UNMATCHED:
            partners[start], owner[favourite], rank[favourite] = favourite, start, favourite + _TAKEN
            continue

        for j in range(0, m, LANES):
            store(distance, j, np.inf)
            store(settled, j, np.inf)
        # A path ends at a free column, or at a row that gives its column up: at first, the new row itself.
        row, offset, end = start, 0.0, UNMATCHED
        quitter, length, nearest, shortest = start, 0.0, UNMATCHED, 0.0
        while True:
            lowest = spread(np.inf)
            for j in range(0, m, LANES):
                done = where(counting_from(j) == nearest, shortest, load(settled, j))
                step, known = offset + load(price, j) - load(scores[row], j), load(distance, j)
                store(settled, j, done)
                store(reached_from, j, where((done == np.inf) & (step < known), row, load(reached_from, j)))
                known = where(done == np.inf, minimum(step, known), np.inf)
                store(distance, j, known)
                lowest = minimum(known, lowest)
            shortest = least(lowest)
            if shortest >= length:
                break
            lowest = spread(np.inf)  # Among equals, the first free column ends the path soonest.
            for j in range(0, m, LANES):
                lowest = minimum(where(load(distance, j) == shortest, load(rank, j), np.inf), lowest)
            nearest = int(least(lowest))
            if nearest < _TAKEN:
                end, length, rank[nearest] = nearest, shortest, nearest + _TAKEN
                break
            nearest -= _TAKEN
            row = owner[nearest]
            offset = shortest + scores[row, nearest] - price[nearest]
            if offset < length:
                quitter, length = row, offset

        for j in range(0, m, LANES):
            store(price, j, load(price, j) + maximum(length - load(settled, j), 0.0))
        if end == UNMATCHED:
            end, partners[quitter] = partners[quitter], UNMATCHED
        while end != UNMATCHED:
            row = int(reached_from[end])
            owner[end] = row
            end, partners[row] = partners[row], end
    room[USED] = used
