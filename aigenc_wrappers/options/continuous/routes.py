"""The cost of getting from any cell of the chart to one place, by fast marching (Sethian, 1996)."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aigenc_wrappers.perception.rays.chart import SIZE, UNSEEN, Layers

_BEYOND = 10  # how many cells a route may stray outside of what has been seen
_UNSEEN_COST = 1.2
_BUCKET, _BUCKETS = 0.25, 2048


class Ground(IntEnum):
    OPEN = 0
    UNSEEN = 1
    WALL = 2
    """A surface that stops the agent. Its cell is partly open, but what is unseen next to it may be its inside."""
    FATAL = 3


class Footing(NamedTuple):
    """How to treat each tag."""

    ground: NDArray[np.int8]
    toll: NDArray[np.float64]
    """What it costs to cross its surface, where a cell of open floor costs 1."""
    berth: NDArray[np.int64]
    """How many cells to keep away from it."""
    shyness: NDArray[np.float64]
    """The added cost of a cell right beside it."""


class Terrain(NamedTuple):
    """The part of the chart that matters. Its cell (0, 0) is the chart's `corner`, and its rim cannot be crossed."""

    corner: complex
    ground: NDArray[np.int8]
    cost: NDArray[np.float64]


class Field(NamedTuple):
    distance: NDArray[np.float64]
    """Infinite where there is no way."""
    downhill: NDArray[np.complex128]


def terrain_of(layers: Layers, footing: Footing, exempt: int = -1) -> Terrain:
    """`exempt` is a thing to be treated as open floor."""
    return Terrain(*_terrain(layers, footing, exempt))


def cell_of(terrain: Terrain, place: complex) -> tuple[int, int]:
    """The nearest one inside the rim."""
    offset, (rows, columns) = place - terrain.corner, terrain.ground.shape
    return min(max(int(offset.real), 1), rows - 2), min(max(int(offset.imag), 1), columns - 2)


def covers(terrain: Terrain, place: complex) -> bool:
    offset = place - terrain.corner
    return cell_of(terrain, place) == (math.floor(offset.real), math.floor(offset.imag))


def field_to(terrain: Terrain, goal: complex, start: complex | None = None, spare: float = 0.0) -> Field:
    """With a `start`, it stops at `spare` more than that one's distance."""
    last = (0, 0) if start is None else cell_of(terrain, start)
    return Field(*_march(terrain.ground, terrain.cost, cell_of(terrain, goal), last, spare))


@njit(cache=True, inline="always")
def can_cross(one: int, other: int) -> bool:
    return not ((one == Ground.WALL and other == Ground.UNSEEN) or (one == Ground.UNSEEN and other == Ground.WALL))


@njit(cache=True)
def _terrain(layers: Layers, footing: Footing, exempt: int) -> tuple[complex, Any, Any]:
    top, left = max(layers.bounds[0] - _BEYOND, 0), max(layers.bounds[2] - _BEYOND, 0)
    bottom, right = min(layers.bounds[1] + _BEYOND + 1, SIZE), min(layers.bounds[3] + _BEYOND + 1, SIZE)
    owner = layers.owner[top:bottom, left:right]
    ground, cost, shyness = np.zeros(owner.shape, np.int8), np.ones(owner.shape), np.zeros(owner.shape)
    for row in range(owner.shape[0]):
        for column in range(owner.shape[1]):
            thing = owner[row, column]
            if thing == UNSEEN:
                ground[row, column], cost[row, column] = Ground.UNSEEN, _UNSEEN_COST
            elif thing >= 0 and thing != exempt:
                tag = layers.tags[thing]
                ground[row, column], cost[row, column] = footing.ground[tag], 1 + footing.toll[tag]
                _keep_away(shyness, row, column, footing.berth[tag], footing.shyness[tag])
    # A cell that a wall only clips may seem open, and lie behind it.
    is_wall = ground == Ground.WALL.value
    for row in range(1, owner.shape[0] - 1):
        for column in range(1, owner.shape[1] - 1):
            beside = is_wall[row - 1, column] | is_wall[row + 1, column]
            if ground[row, column] == Ground.OPEN and beside | is_wall[row, column - 1] | is_wall[row, column + 1]:
                ground[row, column] = Ground.WALL
    cost += shyness
    cost[0], cost[-1], cost[:, 0], cost[:, -1] = np.inf, np.inf, np.inf, np.inf
    return complex(top, left), ground, cost


@njit(cache=True)
def _keep_away(shyness: Any, row: int, column: int, berth: int, most: float) -> None:
    for r in range(max(row - berth, 0), min(row + berth + 1, shyness.shape[0])):
        for c in range(max(column - berth, 0), min(column + berth + 1, shyness.shape[1])):
            nearness = max(1 - math.sqrt((r - row) ** 2 + (c - column) ** 2) / (berth + 1), 0.0)
            shyness[r, c] = max(shyness[r, c], most * nearness**2)


@njit(cache=True)
def _march(ground: Any, cost: Any, first: tuple[int, int], last: tuple[int, int], spare: float) -> tuple[Any, Any]:
    width = ground.shape[1]
    grounds, costs = ground.ravel(), cost.ravel()
    final, trial = np.full(ground.size, np.inf), np.full(ground.size, np.inf)
    downhill = np.zeros(ground.size, np.complex128)
    # A ring of buckets, each a linked list, is several times as fast as a heap (Yatziv et al., 2006).
    heads, links = np.full(_BUCKETS, -1, np.int32), np.empty((4 * ground.size + 1, 2), np.int32)
    start, end = first[0] * width + first[1], last[0] * width + last[1]
    trial[start], heads[0], links[0, 0], links[0, 1] = 0.0, 0, start, -1
    bucket, added, taken = 0, 1, 0
    while taken < added and bucket * _BUCKET <= final[end] + spare:
        link = heads[bucket % _BUCKETS]
        if link < 0:
            bucket += 1
            continue
        cell, heads[bucket % _BUCKETS] = links[link, 0], links[link, 1]
        taken += 1
        if final[cell] < np.inf:
            continue
        final[cell] = trial[cell]
        for near in (cell - width, cell + width, cell - 1, cell + 1):
            step, kind = costs[near], grounds[near]
            if final[near] < np.inf or step == np.inf or not can_cross(kind, grounds[cell]):
                continue
            down, down_way = _lower(final, grounds, near, width)
            across, across_way = _lower(final, grounds, near, 1)
            gap = abs(down - across)
            value = min(down, across) + step if gap >= step else (down + across + math.sqrt(2 * step**2 - gap**2)) / 2
            if value < trial[near]:
                trial[near] = value
                slopes = down_way * max(value - down, 0.0), across_way * max(value - across, 0.0)
                downhill[near] = complex(slopes[0] / step, slopes[1] / step)
                slot = min(max(int(value / _BUCKET), bucket), bucket + _BUCKETS - 1) % _BUCKETS
                links[added, 0], links[added, 1], heads[slot] = near, heads[slot], added
                added += 1
    return final.reshape(ground.shape), downhill.reshape(ground.shape)


@njit(cache=True, inline="always")
def _lower(final: Any, grounds: Any, cell: int, stride: int) -> tuple[float, int]:
    """Of the two neighbours on one axis: the lesser distance, and its side."""
    before = final[cell - stride] if can_cross(grounds[cell], grounds[cell - stride]) else np.inf
    after = final[cell + stride] if can_cross(grounds[cell], grounds[cell + stride]) else np.inf
    return (before, -1) if before < after else (after, 1)
