"""Which types of cell are terrain and which are things. Terrain comes in stretches; things stand alone, or move."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.grid.cells import N_CODES, TRODDEN, UNSEEN, Cells, type_of
from aigenc_wrappers.perception.grid.geometry import HEADINGS, Flags, offset

_N_COUNTS = 6
_ALONE, _JOINED, _STAYED, _LEFT, _EXCHANGED, _UNDERFOOT = range(_N_COUNTS)
_TERRAIN_SHARE = 0.15  # of sightings between identical cells; things that land side by side stay well below it
_DEPARTURES_BY_CHANCE = 4
_MOST_REMEMBERED_MOVES = 6  # so that a few sightings overturn what another task has taught about what moves


class TerrainModel:
    def __init__(self, experience: Experience) -> None:
        self._sightings = experience["terrain"]
        self._before = np.zeros((N_CODES, _N_COUNTS))
        for (code,), outcomes in self._sightings.base.counts.items():
            for (column,), (weight, _) in outcomes.items():
                self._before[code, column] = weight
        moves = self._before[:, _STAYED : _LEFT + 1]
        moves /= np.maximum((moves[:, :1] + moves[:, 1:]) / _MOST_REMEMBERED_MOVES, 1)
        self.counts = self._before.copy()
        self.is_terrain, self.is_restless = np.zeros((2, N_CODES), dtype=bool)
        _classify(self.counts, self.is_terrain, self.is_restless)

    def see(self, view: Cells, own_cell: tuple[int, int]) -> None:
        count_sightings(view, *own_cell, self.counts, self.is_terrain, self.is_restless)

    def see_ground(self, cell: int) -> None:
        """An episode has started on this cell, or with it in hand."""
        self.counts[type_of(cell), _UNDERFOOT] += 1

    def see_exchange(self, one: int, other: int) -> None:
        """Two cells have changed places between the hand and the ground ahead, so one of them is portable."""
        if type_of(one) != type_of(other):
            self.counts[type_of(one), _EXCHANGED] += 1
            self.counts[type_of(other), _EXCHANGED] += 1

    def finish(self) -> None:
        """Add the episode's counts to its experience."""
        added = (self.counts - self._before).ravel()
        for index in (added != 0).nonzero()[0].tolist():
            self._sightings.add((index // _N_COUNTS,), (index % _N_COUNTS,), added.item(index))


@njit(cache=True)
def _classify(counts: NDArray[np.float64], is_terrain: Flags, is_restless: Flags) -> None:
    # Of the types that have shown in the agent's own cell, the commonest is the ground, however narrow the rooms are.
    ground, most = -1, 0.0
    for code in range(N_CODES):
        sightings = counts[code, _ALONE] + counts[code, _JOINED] + 1
        if sightings > most and counts[code, _UNDERFOOT] + counts[code, _EXCHANGED] > 0:
            ground, most = code, sightings
    for code in range(N_CODES):
        is_restless[code] = counts[code, _LEFT] > counts[code, _STAYED] + _DEPARTURES_BY_CHANCE
        joined = counts[code, _JOINED] > _TERRAIN_SHARE * (counts[code, _ALONE] + counts[code, _JOINED])
        is_terrain[code] = code == ground or (joined and not (is_restless[code] or counts[code, _EXCHANGED]))


@njit(cache=True)
def count_sightings(
    view: Cells, own_i: int, own_j: int, counts: NDArray[np.float64], is_terrain: Flags, is_restless: Flags
) -> None:
    """Count which cells stand alone, and classify the types afresh."""
    width, height = view.shape
    for i in range(width):
        for j in range(height):
            if view[i, j] == UNSEEN or (i == own_i and j == own_j):
                continue
            alike = 0
            for di, dj in HEADINGS:
                alike += 0 <= i + di < width and 0 <= j + dj < height and view[i + di, j + dj] == view[i, j]
            counts[view[i, j] >> 16, _JOINED if alike >= 2 else _ALONE] += 1
    _classify(counts, is_terrain, is_restless)


@njit(cache=True)
def count_departures(grid: Cells, x: int, y: int, heading: int, view: Cells, counts: NDArray[np.float64]) -> None:
    """Count which cells of the map are no longer as they were."""
    size, middle = len(view), len(view) // 2
    for i in range(size):
        for j in range(size):
            known = grid[offset(x, y, heading, size - 1 - j, i - middle)]
            if view[i, j] != UNSEEN and known > TRODDEN and (i != middle or j < size - 2):
                counts[known >> 16, _STAYED if known == view[i, j] else _LEFT] += 1
