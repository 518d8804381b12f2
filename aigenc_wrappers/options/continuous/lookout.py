"""Where to look next."""

import math
from typing import Any

import numpy as np
from numba import njit

from aigenc_wrappers.options.continuous.pilot import Pilot
from aigenc_wrappers.options.continuous.routes import Field, Terrain
from aigenc_wrappers.perception.rays.perceiver import RayPerceiver

_AROUND, _GIVEN_UP = 7, 8  # radii, in cells
_OVERHEAD, _FRESH_FOR = 10, 6  # in steps


class Lookout:
    """Picks what is unseen, much of it and soon. When nothing is left, all becomes worth seeing again."""

    def __init__(self, eyes: RayPerceiver, pilot: Pilot) -> None:
        self._eyes, self._pilot, self.chart = eyes, pilot, eyes.chart
        self._stale_before = 1
        self._place: complex | None = None
        self._survey: tuple[Terrain, Field, int] | None = None

    def aim(self) -> complex | None:
        place, seen_at = self._place, self.chart.layers.seen_at
        if place is None or seen_at[int(place.real), int(place.imag)] >= self._stale_before:
            self._place = self._choose()
        if self._place is None:
            self._stale_before = self.chart.time
            self._place = self._choose()
        return self._place

    def reconsider(self, stalled: bool) -> None:
        """After a stall, what it was making for counts as seen."""
        if stalled and self._place is not None:
            top, left = (max(int(middle) - _GIVEN_UP, 0) for middle in (self._place.real, self._place.imag))
            patch = np.s_[top : top + 2 * _GIVEN_UP, left : left + 2 * _GIVEN_UP]
            layers = self.chart.layers
            layers.seen_at[patch][layers.owner[patch] < 0] = self.chart.time
        self._place = self._survey = None

    def _choose(self) -> complex | None:
        eyes, body = self._eyes, self._pilot.body
        if self._survey is None or self.chart.time > self._survey[2] + _FRESH_FOR:
            self._survey = *self._pilot.survey(), self.chart.time
        terrain, field, _ = self._survey
        top, left = int(terrain.corner.real), int(terrain.corner.imag)
        seen_at = self.chart.layers.seen_at[top : top + len(field.distance), left : left + field.distance.shape[1]]
        wanted = (seen_at < self._stale_before) & (field.distance < np.inf)
        best = _best(wanted, field.distance, eyes.place - terrain.corner, eyes.heading, body.cruise, body.turning)
        return terrain.corner + best if best else None


@njit(cache=True)
def _best(wanted: Any, distance: Any, place: complex, heading: complex, cruise: float, turning: float) -> complex:
    """Of the cells that are wanted with all their neighbours, the one with most around it for each step; or 0."""
    rows, columns = wanted.shape
    sums = np.zeros((rows + 1, columns + 1), np.int32)
    for row in range(rows):
        for column in range(columns):
            sums[row + 1, column + 1] = sums[row, column + 1] + sums[row + 1, column] - sums[row, column]
            sums[row + 1, column + 1] += wanted[row, column]
    best, most = 0j, 0.0
    for row in range(rows):
        for column in range(columns):
            if wanted[row, column] and _count(sums, row, column, 1) == 9:
                gain, steps = _count(sums, row, column, _AROUND), _OVERHEAD + distance[row, column] / cruise
                if gain > most * steps:
                    cell = complex(row + 0.5, column + 0.5)
                    bearing = (cell - place) / heading
                    steps += abs(math.atan2(bearing.imag, bearing.real)) / turning
                    if gain > most * steps:
                        best, most = cell, gain / steps
    return best


@njit(cache=True, inline="always")
def _count(sums: Any, row: int, column: int, radius: int) -> int:
    top, bottom = max(row - radius, 0), min(row + radius + 1, sums.shape[0] - 1)
    left, right = max(column - radius, 0), min(column + radius + 1, sums.shape[1] - 1)
    return int(sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left])
