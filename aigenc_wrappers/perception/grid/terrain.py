"""Which types of cell are terrain and which are things. Terrain comes in stretches; things stand alone."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.grid.cells import N_CODES, UNSEEN, Cells
from aigenc_wrappers.perception.grid.geometry import HEADINGS, Flags

_ALONE, _JOINED = 0, 1
_TERRAIN_SHARE = 0.15  # of sightings next to an identical cell; things that land side by side stay well below it


class TerrainModel:
    def __init__(self, experience: Experience) -> None:
        self._sightings = experience["terrain"]
        self._before = np.zeros((N_CODES, 2))
        for (code,), outcomes in self._sightings.base.counts.items():
            for (joined,), (weight, _) in outcomes.items():
                self._before[code, joined] = weight
        self._counts = self._before.copy()
        self.is_terrain = self._counts[:, _JOINED] > _TERRAIN_SHARE * self._counts.sum(axis=1)

    def see(self, view: Cells, first: bool) -> None:
        _count_sightings(view, first, self._counts, self.is_terrain)

    def finish(self) -> None:
        """Add the episode's counts to its experience."""
        added = self._counts - self._before
        for code, joined in np.argwhere(added).tolist():
            self._sightings.add((code,), (joined,), float(added[code, joined]))


@njit(cache=True)
def _count_sightings(view: Cells, first: bool, counts: NDArray[np.float64], is_terrain: Flags) -> None:
    size = len(view)
    for i in range(size):
        for j in range(size):
            own_cell = i == size // 2 and j == size - 1
            if view[i, j] == UNSEEN or (own_cell and not first):
                continue
            joined = own_cell  # most episodes start with empty hands, and those show as bare ground
            for di, dj in HEADINGS:
                joined |= 0 <= i + di < size and 0 <= j + dj < size and view[i + di, j + dj] == view[i, j]
            code = view[i, j] >> 16
            counts[code, _JOINED if joined else _ALONE] += 1
            is_terrain[code] = counts[code, _JOINED] > _TERRAIN_SHARE * (counts[code, _ALONE] + counts[code, _JOINED])
