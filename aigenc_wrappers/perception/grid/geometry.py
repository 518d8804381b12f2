"""Compiled geometry on the episode's map. A pose is (x, y, heading), and the agent faces the top of its view.

What runs on every step writes into arrays that it is given, since returning one costs more than the work.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from aigenc_wrappers.perception.grid.cells import TRODDEN, UNSEEN, Cells

Pose = tuple[int, int, int]
Flags = NDArray[np.bool_]

HEADINGS = ((1, 0), (0, 1), (-1, 0), (0, -1))
# What an action might do to the agent: (cells forward, cells to the right, quarter turns clockwise).
MOTIONS = ((0, 0, 0), (1, 0, 0), (0, 0, 1), (0, 0, 3), (0, 0, 2), (-1, 0, 0), (0, 1, 0), (0, -1, 0))
STAY, FORWARD, TURN_RIGHT, TURN_LEFT = range(4)
ASIDE = (5, 6, 7)


@register_jitable
def offset(x: int, y: int, heading: int, forward: int, right: int) -> tuple[int, int]:
    dx, dy = HEADINGS[heading]
    return x + dx * forward - dy * right, y + dy * forward + dx * right


@register_jitable
def moved(x: int, y: int, heading: int, motion: int) -> Pose:
    forward, right, turn = MOTIONS[motion]
    x, y = offset(x, y, heading, forward, right)
    return x, y, (heading + turn) % 4


@njit(cache=True)
def count_contradictions(
    grid: Cells, pose: Pose, view: Cells, last_view: Cells, is_terrain: Flags, is_restless: Flags, counts: Cells
) -> None:
    """For each motion whose count starts at 0, the cells of the new view that disagree with the map after it."""
    size, middle = len(view), len(view) // 2
    may_have_stayed = counts[STAY] == 0
    for motion in range(len(MOTIONS)):
        if counts[motion]:
            continue
        new_x, new_y, new_heading = moved(*pose, motion)
        for i in range(size):
            for j in range(size):
                ahead = size - 1 - j
                # The agent's cell shows what it carries, and an action on the spot may change the cell ahead.
                if view[i, j] == UNSEEN or (i == middle and (ahead == 0 or (ahead == 1 and motion == STAY))):
                    continue
                known = grid[offset(new_x, new_y, new_heading, ahead, i - middle)]
                if known > TRODDEN and known != view[i, j]:
                    counts[motion] += not (is_restless[known >> 16] or is_restless[view[i, j] >> 16])
    if not may_have_stayed:
        return
    faced, faces = last_view[middle, size - 2], view[middle, size - 2]
    if faced == faces:
        differs = False  # the same spot shows the same cells
        for i in range(size):
            for j in range(size):
                differs |= (view[i, j] == UNSEEN) != (last_view[i, j] == UNSEEN)
        counts[STAY] += differs
    elif (
        is_terrain[faced >> 16]
        and not is_restless[faces >> 16]
        and view[middle, size - 1] == last_view[middle, size - 1]
    ):
        counts[STAY] += 1  # terrain seldom changes by itself: more likely the agent has walked up to something


@njit(cache=True)
def paint(grid: Cells, x: int, y: int, heading: int, view: Cells) -> None:
    """Write a view into the map."""
    size, middle = len(view), len(view) // 2
    for i in range(size):
        for j in range(size):
            if view[i, j] != UNSEEN and (i != middle or j != size - 1):
                grid[offset(x, y, heading, size - 1 - j, i - middle)] = view[i, j]
    if grid[x, y] == UNSEEN:
        grid[x, y] = TRODDEN


@njit(cache=True)
def flood(grid: Cells, x: int, y: int, walkable: Flags) -> tuple[Flags, int]:
    """The cells that the agent can walk to, and how many unseen cells border on them."""
    reached, counted = np.zeros(grid.shape, dtype=np.bool_), np.zeros(grid.shape, dtype=np.bool_)
    pending = np.empty((grid.size, 2), dtype=np.int32)
    reached[x, y], pending[0, 0], pending[0, 1] = True, x, y
    n_pending, n_unseen = 1, 0
    while n_pending:
        n_pending -= 1
        here_x, here_y = pending[n_pending, 0], pending[n_pending, 1]
        for dx, dy in HEADINGS:
            cell = here_x + dx, here_y + dy
            if grid[cell] == UNSEEN:
                n_unseen += not counted[cell]
                counted[cell] = True
            elif not reached[cell] and (grid[cell] == TRODDEN or walkable[grid[cell] >> 8]):
                reached[cell] = True
                pending[n_pending, 0], pending[n_pending, 1] = cell
                n_pending += 1
    return reached, n_unseen


@njit(cache=True)
def borders(reached: Flags, x: int, y: int) -> bool:
    return reached[x - 1, y] or reached[x + 1, y] or reached[x, y - 1] or reached[x, y + 1]


@njit(cache=True)
def _leads_on(grid: Cells, reached: Flags, walkable: Flags, x: int, y: int) -> bool:
    """Whether the cell fills a gap, with unseen or unreached ground behind it."""
    if walkable[grid[x, y] >> 8]:
        return False
    for dx, dy in HEADINGS:
        behind = grid[x + dx, y + dy]
        if (behind <= TRODDEN or walkable[behind >> 8]) and not borders(reached, x + dx, y + dy):
            sides = grid[x + dy, y + dx], grid[x - dy, y - dx]
            open_side = TRODDEN in sides or walkable[sides[0] >> 8] or walkable[sides[1] >> 8]
            if max(sides) > TRODDEN and not open_side:
                return True
    return False


@njit(cache=True)
def forget(grid: Cells, is_restless: Flags) -> None:
    """Clear the cells of things that will have moved on."""
    if is_restless.any():
        for i in range(grid.shape[0]):
            for j in range(grid.shape[1]):
                if is_restless[grid[i, j] >> 16]:
                    grid[i, j] = TRODDEN


@njit(cache=True)
def survey(grid: Cells, x: int, y: int, walkable: Flags, is_terrain: Flags, rows: Cells) -> tuple[int, bool, bool]:
    """Write a row (x, y, cell, within reach, leads on) for each thing.

    Returns their number, whether any row has changed, and whether unseen space is within reach.
    """
    reached, n_unseen = flood(grid, x, y, walkable)
    count, changed = 0, False
    for i in range(1, grid.shape[0] - 1):
        for j in range(1, grid.shape[1] - 1):
            if grid[i, j] > TRODDEN and not is_terrain[grid[i, j] >> 16]:
                within_reach, leads_on = borders(reached, i, j), _leads_on(grid, reached, walkable, i, j)
                row: tuple[Any, ...] = i, j, np.int64(grid[i, j]), int(within_reach), int(leads_on)
                for column, value in enumerate(row):
                    changed |= rows[count, column] != value
                    rows[count, column] = value
                count += 1
    return count, changed, n_unseen > 0


@njit(cache=True)
def bearings(places: Cells, x: int, y: int, heading: int, view_size: int, out: NDArray[np.float32]) -> None:
    """Write where each place lies from the agent: ahead, to the right, how far, and whether within its view."""
    dx, dy = HEADINGS[heading]
    for row in range(len(places)):
        if places[row, 0] >= 0:
            east, south = places[row, 0] - x, places[row, 1] - y
            forward, right = east * dx + south * dy, south * dx - east * dy
            out[row, 0] = forward / (abs(forward) + 3)
            out[row, 1] = right / (abs(right) + 3)
            out[row, 2] = 1 - 3 / (abs(forward) + abs(right) + 3)
            out[row, 3] = 0 <= forward < view_size and abs(right) <= view_size // 2
