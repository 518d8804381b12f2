"""Finding the size of a picture's tiles, and whether it shows the agent's view or a whole grid."""

import functools
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aigenc_wrappers.perception.grid.cells import MAX_VIEW, has_view_shape, repeats
from aigenc_wrappers.perception.pixels.tiles.marker import UP, Marker, Pixels, marker_in

MIN_TILE, MAX_TILE = 6, 128
_MIN_CELLS = 3
_REPEATED_SHARE = 1 / 3


class Tiling(NamedTuple):
    marker: Marker
    overhead: bool
    grey: bool

    @property
    def size(self) -> int:
        return len(self.marker.tile)


def tile_sizes(height: int, width: int) -> list[int]:
    """Those that would fill a picture, largest first, because the parts of a tile repeat too."""
    return [
        size
        for size in range(MAX_TILE, MIN_TILE - 1, -1)
        if height % size == width % size == 0
        and _MIN_CELLS * size <= min(height, width)
        and max(height, width) <= MAX_VIEW * size
    ]


def discover(frame: Pixels, sizes: list[int], grey: bool) -> Tiling | None:
    """The first size at which the tiles repeat, and just one is the agent's marker."""
    for size in sizes:
        prints = fingerprints(frame, size)
        _, firsts, counts = np.unique(prints, return_index=True, return_counts=True)
        if not repeats(len(counts), prints.size):
            continue
        tiles = [tile_at(frame, size, *divmod(first, prints.shape[1])) for first in firsts.tolist()]
        marker = marker_in(tile_at(frame, size, len(prints) // 2, prints.shape[1] - 1))
        overhead = not (marker and marker.heading == UP and has_view_shape(prints.shape))
        if overhead:
            found = [(m, count) for tile, count in zip(tiles, counts, strict=True) if (m := marker_in(tile))]
            # In grey, a whole grid's light and shade cannot be told from its colours.
            marker = found[0][0] if sum(count for _, count in found) == 1 and not grey else None
        if marker is None:
            continue
        # A blank background repeats at any size, so it is no evidence.
        repeated = sum(n for tile, n in zip(tiles, counts, strict=True) if n > 1 and (tile != marker.ground).any())
        if repeated >= _REPEATED_SHARE * prints.size:
            return Tiling(marker, overhead, grey)
    return None


def tile_at(frame: Pixels, size: int, x: int, y: int) -> Pixels:
    return frame[y * size : (y + 1) * size, x * size : (x + 1) * size]


def fingerprints(frame: Pixels, size: int) -> NDArray[np.int64]:
    """A hash of each tile, by x and y."""
    return _weighted_sums(frame.reshape(len(frame), -1), _weights(size))


@functools.cache
def _weights(size: int) -> NDArray[np.int64]:
    return np.random.default_rng(size).integers(1 << 62, size=(size, 3 * size))


@njit(cache=True)
def _weighted_sums(rows: Pixels, weights: NDArray[np.int64]) -> NDArray[np.int64]:
    size, span = weights.shape
    sums = np.zeros((rows.shape[1] // span, len(rows) // size), dtype=np.int64)
    for row in range(len(rows)):
        weight = weights[row % size]
        for x in range(len(sums)):
            values, total = rows[row, x * span : (x + 1) * span], 0
            for k in range(span):
                total += values[k] * weight[k]
            sums[x, row // size] += total
    return sums
