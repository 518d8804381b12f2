"""Compiled route finding over poses, with the learned motions and passability."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aigenc_wrappers.perception.grid.cells import TRODDEN, UNSEEN, Cells
from aigenc_wrappers.perception.grid.geometry import HEADINGS, STAY, Flags, Pose, borders, flood, moved, offset

NO_ROUTE = -1
_FURTHEST_DETOUR = 14  # steps past the nearest viewpoint within which a better one is looked for
_STEPS_TO_COME = 5  # added to each route, or a glance at one corner would always beat a walk to open space
_CLEAR_IF_UNSEEN = 0.85
_SIGHT, _CLEAR, _UNSEEN = range(3)


class Routes(NamedTuple):
    """Every pose that the agent can reach, nearest first. A route is named by its row."""

    poses: Cells
    """Rows of (x, y, heading, steps, previous row, action from there)."""
    facing: Cells
    """For each cell of the map, the shortest route that ends facing it."""


def search(grid: Cells, x: int, y: int, heading: int, motions: NDArray[np.int64], walkable: Flags) -> Routes:
    poses, facing = np.empty((4 * grid.size, 6), np.int32), np.empty(grid.shape, np.int32)
    return Routes(poses[: _search(grid, x, y, heading, motions, walkable, poses, facing)], facing)


@njit(cache=True)
def _search(
    grid: Cells, x: int, y: int, heading: int, motions: NDArray[np.int64], walkable: Flags, poses: Cells, facing: Cells
) -> int:
    facing[:] = NO_ROUTE
    queued = np.zeros((grid.shape[0], grid.shape[1], 4), dtype=np.bool_)
    _put(poses, 0, (x, y, heading), 0, NO_ROUTE, 0)
    queued[x, y, heading] = True
    row, count = 0, 1
    while row < count:
        x, y, heading, steps = poses[row, 0], poses[row, 1], poses[row, 2], poses[row, 3]
        ahead = offset(x, y, heading, 1, 0)
        if facing[ahead] == NO_ROUTE:
            facing[ahead] = row
        for action in range(len(motions)):
            if motions[action] == STAY:
                continue
            pose = moved(x, y, heading, motions[action])
            cell = grid[pose[0], pose[1]]
            if not queued[pose] and ((pose[0] == x and pose[1] == y) or cell == TRODDEN or walkable[cell >> 8]):
                _put(poses, count, pose, steps + 1, row, action)
                queued[pose] = True
                count += 1
        row += 1
    return count


@njit(cache=True, inline="always")
def _put(poses: Cells, row: int, pose: Pose, steps: int, previous: int, action: int) -> None:
    poses[row, 0], poses[row, 1], poses[row, 2] = pose
    poses[row, 3], poses[row, 4], poses[row, 5] = steps, previous, action


def actions_of(poses: Cells, route: int) -> list[int]:
    actions = []
    while route:
        actions.append(poses.item(route, 5))
        route = poses.item(route, 4)
    return actions[::-1]


@njit(cache=True)
def nearest_terrain(grid: Cells, poses: Cells, is_terrain: Flags) -> list[tuple[Any, int]]:
    """For each sort of terrain within reach, one cell of it and the shortest route to face that."""
    found = [(np.int64(0), 0) for _ in range(0)]  # empty, with a type for numba
    for route in range(len(poses)):
        cell = np.int64(grid[offset(poses[route, 0], poses[route, 1], poses[route, 2], 1, 0)])
        new = cell > TRODDEN and is_terrain[cell >> 16]
        for other, _ in found:
            new = new and other >> 8 != cell >> 8
        if new:
            found.append((cell, route))
    return found


@njit(cache=True)
def best_viewpoint(grid: Cells, poses: Cells, stood: Flags, walkable: Flags, view_size: int) -> int:
    """The route that promises the most unseen cells for its length."""
    best, best_rate, nearest = NO_ROUTE, 0.0, -1
    scratch, frontier = np.empty((3, view_size)), _frontier(grid, poses)
    for route in range(1, len(poses)):
        x, y, heading, steps = poses[route, 0], poses[route, 1], poses[route, 2], poses[route, 3]
        if nearest >= 0 and steps > nearest + _FURTHEST_DETOUR:
            break
        # A pose that has been stood in showed what it could, unless the unseen cell is right ahead of it.
        if stood[x, y, heading] and grid[offset(x, y, heading, 1, 0)] != UNSEEN:
            continue
        # Sight meets one of these before any other unseen cell.
        if not _any_in_view(frontier, x, y, heading, view_size):
            continue
        rate = _unseen_in_sight(grid, x, y, heading, walkable, scratch) / (steps + _STEPS_TO_COME)
        if rate > 0 and nearest < 0:
            nearest = steps
        if rate > best_rate:
            best, best_rate = route, rate
    return best


@njit(cache=True, inline="always")
def _frontier(grid: Cells, poses: Cells) -> Cells:
    """The unseen cells that some pose faces."""
    cells, count = np.empty((len(poses), 2), np.int32), 0
    for route in range(len(poses)):
        cells[count, 0], cells[count, 1] = offset(poses[route, 0], poses[route, 1], poses[route, 2], 1, 0)
        count += grid[cells[count, 0], cells[count, 1]] == UNSEEN
    return cells[:count]


@njit(cache=True, inline="always")
def _any_in_view(cells: Cells, x: int, y: int, heading: int, view_size: int) -> bool:
    dx, dy = HEADINGS[heading]
    for row in range(len(cells)):
        east, south = cells[row, 0] - x, cells[row, 1] - y
        if 0 <= east * dx + south * dy < view_size and abs(south * dx - east * dy) <= view_size // 2:
            return True
    return False


@njit(cache=True, inline="always")
def _unseen_in_sight(grid: Cells, x: int, y: int, heading: int, walkable: Flags, row: NDArray[np.float64]) -> float:
    """Sight is taken to spread ahead and sideways through open cells, and to fade in unseen ones."""
    view_size, total = row.shape[1], 0.0
    middle, (dx, dy) = view_size // 2, HEADINGS[heading]
    for i in range(view_size):
        row[_SIGHT, i] = i == middle
    for ahead in range(view_size):
        east, south = offset(x, y, heading, ahead, -middle)
        for i in range(view_size):
            cell = grid[east, south] if 0 <= east < grid.shape[0] and 0 <= south < grid.shape[1] else UNSEEN
            open_cell = cell == TRODDEN or walkable[cell >> 8] or (ahead == 0 and i == middle)
            row[_UNSEEN, i], row[_CLEAR, i] = cell == UNSEEN, _CLEAR_IF_UNSEEN if cell == UNSEEN else open_cell
            east, south = east - dy, south + dx
        for i in range(1, view_size):
            row[_SIGHT, i] = max(row[_SIGHT, i], row[_SIGHT, i - 1] * row[_CLEAR, i - 1])
        for i in range(view_size - 2, -1, -1):
            row[_SIGHT, i] = max(row[_SIGHT, i], row[_SIGHT, i + 1] * row[_CLEAR, i + 1])
        onward = 0.0
        for i in range(view_size):
            total += row[_SIGHT, i] * row[_UNSEEN, i]
            row[_SIGHT, i] *= row[_CLEAR, i]
            onward += row[_SIGHT, i]
        if onward == 0:
            break
    return total


@njit(cache=True)
def best_free_place(
    grid: Cells, poses: Cells, sort: int, walkable: Flags, stakes: Cells, unseen_stake: int, beside: tuple[int, int]
) -> int:
    """The route to face a cell of this sort that costs least to fill, next to `beside` if that is on the map.

    The cost is the route's length, plus the stake of each row (x, y, stake) that filling the cell would cut off,
    plus `unseen_stake` if it would cut off unseen space.
    """
    before, unseen_before = flood(grid, poses[0, 0], poses[0, 1], walkable)
    best, best_cost = NO_ROUTE, np.inf
    for route in range(len(poses)):
        x, y, cost = poses[route, 0], poses[route, 1], poses[route, 3]
        if cost >= best_cost:
            break
        place = offset(x, y, poses[route, 2], 1, 0)
        if grid[place] >> 8 != sort or (beside[0] >= 0 and abs(place[0] - beside[0]) + abs(place[1] - beside[1]) != 1):
            continue
        filled = grid.copy()
        filled[place] = TRODDEN + 1  # seen, and of no sort that can be walked on
        after, unseen_after = flood(filled, x, y, walkable)
        for row in range(len(stakes)):
            if borders(before, stakes[row, 0], stakes[row, 1]) and not borders(after, stakes[row, 0], stakes[row, 1]):
                cost += stakes[row, 2]
        if unseen_after < unseen_before:
            cost += unseen_stake
        if cost < best_cost:
            best, best_cost = route, cost
    return best
