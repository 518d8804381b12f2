"""One episode's map. Its lengths are in cells, and it keeps what has left the view until rays show that it has gone."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aigenc_wrappers.perception.rays.reading import MISS

SIZE = 320
FREE, UNSEEN = -1, -2
CENTRE = complex(SIZE / 2, SIZE / 2)
_MOST_THINGS = 4096
_SAME_THING = 5  # a hit this near to an earlier one of its tag is on the same thing
_NOTHING_HIDES, _LITTLE_HIDES, _LONGEST_SPAN = 3.5, 5.0, 24.0  # widths of the gap between two rays
_MARGIN = 1.0


class Layers(NamedTuple):
    owner: NDArray[np.int16]
    """For each cell, the thing whose surface crosses it, or else FREE or UNSEEN."""
    point: NDArray[np.complex64]
    """Where in the cell that surface was hit."""
    seen_at: NDArray[np.int32]
    bounds: NDArray[np.int64]
    """The first and last row, and the first and last column, of what has been seen."""
    tags: NDArray[np.int64]
    """For each thing, its tag. A number that is not in use has MISS."""
    widths: NDArray[np.float64]


class Thing(NamedTuple):
    id: int
    tag: int
    place: complex
    """The nearest part of it, of those seen last."""
    seen_at: int
    width: float


class Chart:
    def __init__(self) -> None:
        self.layers = Layers(
            np.full((SIZE, SIZE), UNSEEN, np.int16),
            np.zeros((SIZE, SIZE), np.complex64),
            np.zeros((SIZE, SIZE), np.int32),
            np.full(4, SIZE // 2),
            np.full(_MOST_THINGS, MISS),
            np.zeros(_MOST_THINGS),
        )
        self.time = 0
        self.things: dict[int, Thing] = {}

    def look(
        self, place: complex, heading: complex, spacing: float, tags: NDArray[np.int64], ranges: NDArray[np.float64]
    ) -> None:
        """Draw a view. If every ray misses, it is dark, and only the agent's own place is seen."""
        self.time += 1
        columns = _look(self.layers, place, heading, spacing, tags, ranges, self.time)
        self.things = {row[0]: Thing(*row) for row in zip(*(column.tolist() for column in columns), strict=True)}

    def nearest(self, start: complex, end: complex, within: float) -> Thing | None:
        """The thing whose surface comes nearest to a move."""
        return self.things.get(_nearest(self.layers, start, end, within))

    def remove(self, thing: Thing) -> None:
        """Its cells become unseen, since a neighbour may have been taken for a part of it."""
        cells = self.layers.owner == thing.id
        self.layers.owner[cells], self.layers.seen_at[cells] = UNSEEN, 0

    def shift(self, thing: Thing, by: complex) -> bool:
        """Move a hidden thing, as one point, unless that takes it up to something else."""
        place = thing.place + by
        row, column, reach = int(place.real), int(place.imag), int(abs(by)) + 2
        around = self.layers.owner[row - reach : row + reach + 1, column - reach : column + reach + 1]
        if around.size < (2 * reach + 1) ** 2 or ((around >= 0) & (around != thing.id)).any():
            return False
        self.remove(thing)
        _mark(self.layers, place, thing.id, thing.seen_at)
        self.things[thing.id] = thing._replace(place=place)
        return True


@njit(cache=True)
def _look(
    layers: Layers, place: complex, heading: complex, spacing: float, tags: Any, ranges: Any, time: int
) -> tuple[Any, ...]:
    _sweep(layers, place, heading, 0.5, time)
    if tags.max() != MISS:
        ways = heading * np.exp(1j * spacing * (np.arange(len(tags)) - len(tags) // 2))
        _drop_what_has_gone(layers, place, heading, spacing, tags, ranges, time)
        _draw_surfaces(layers, place + ways * ranges, tags, time)
        for ray in range(len(tags)):
            _sweep(layers, place, ways[ray], ranges[ray], time)
            if ray:
                reach = min(ranges[ray - 1], ranges[ray], _LITTLE_HIDES / spacing)
                parts = int(reach * spacing / 0.7) + 1
                for part in range(1, parts):
                    _sweep(layers, place, ways[ray - 1] * np.exp(1j * spacing * part / parts), reach - _MARGIN, time)
    return _list_things(layers, place)


@njit(cache=True, inline="always")
def _is_inside(point: complex) -> bool:
    return 1 <= point.real < SIZE - 1 and 1 <= point.imag < SIZE - 1


@njit(cache=True, inline="always")
def _widen(bounds: Any, row: int, column: int) -> None:
    bounds[0], bounds[1] = min(bounds[0], row), max(bounds[1], row)
    bounds[2], bounds[3] = min(bounds[2], column), max(bounds[3], column)


@njit(cache=True)
def _sweep(layers: Layers, place: complex, way: complex, reach: float, time: int) -> None:
    owner, seen_at, bounds = layers.owner, layers.seen_at, layers.bounds
    for step in range(int(reach / 0.5)):
        point = place + way * (0.5 * step)
        if not _is_inside(point):
            return
        row, column = int(point.real), int(point.imag)
        if owner[row, column] < 0:
            owner[row, column], seen_at[row, column] = FREE, time
            _widen(bounds, row, column)


@njit(cache=True)
def _drop_what_has_gone(
    layers: Layers, place: complex, heading: complex, spacing: float, tags: Any, ranges: Any, time: int
) -> None:
    """A point has gone if the rays on both sides pass it, too close together for anything to stand between them."""
    owner, bounds = layers.owner, layers.bounds
    for row in range(bounds[0], bounds[1] + 1):
        for column in range(bounds[2], bounds[3] + 1):
            if owner[row, column] >= 0:
                offset = (layers.point[row, column] - place) / heading
                distance = abs(offset)
                if not 0 < distance * spacing < _NOTHING_HIDES:
                    continue
                ray = math.atan2(offset.imag, offset.real) / spacing + len(ranges) // 2
                spare = min(_MARGIN / (distance * spacing), 4.0)  # or rays that graze a corner would wear it away
                first, last = max(math.floor(ray - spare), 0), math.ceil(ray + spare)
                is_gone = 0 <= ray <= len(ranges) - 1
                for near in range(first, min(last + 1, len(ranges))):
                    # Something that stood against a wall has gone if the wall shows in its place.
                    margin = _MARGIN if tags[near] == layers.tags[owner[row, column]] else -_MARGIN / 2
                    is_gone = is_gone and ranges[near] > distance + margin
                if is_gone:
                    owner[row, column], layers.seen_at[row, column] = FREE, time


@njit(cache=True)
def _draw_surfaces(layers: Layers, hits: Any, tags: Any, time: int) -> None:
    """Neighbouring hits are joined if they are close together, or in line with a third."""
    thing, start = -1, 0j
    for ray in range(len(tags)):
        if tags[ray] == MISS or not _is_inside(hits[ray]):
            thing = -1
            continue
        span = hits[ray] - hits[max(ray - 1, 0)]
        joined = thing >= 0 and tags[ray] == tags[ray - 1] and abs(span) < _LONGEST_SPAN
        if joined and (abs(span) < _NOTHING_HIDES or _is_in_line(hits, ray - 2) or _is_in_line(hits, ray - 1)):
            parts = int(abs(span) / 0.5) + 1
            for part in range(1, parts):
                _mark(layers, hits[ray] - span * (part / parts), thing, time)
        else:
            earlier, thing = thing, _thing_at(layers, hits[ray], tags[ray])
            start = start if thing == earlier else hits[ray]
        if thing >= 0:
            _mark(layers, hits[ray], thing, time)
            layers.widths[thing] = max(layers.widths[thing], abs(hits[ray] - start))


@njit(cache=True)
def _is_in_line(hits: Any, first: int) -> bool:
    if first < 0 or first + 2 >= len(hits):
        return False
    bend = (hits[first + 2] - hits[first + 1]) * np.conj(hits[first + 1] - hits[first])
    return bool(abs(bend.imag) < 0.02 * bend.real)


@njit(cache=True)
def _mark(layers: Layers, point: complex, thing: int, time: int) -> None:
    row, column = int(point.real), int(point.imag)
    layers.owner[row, column], layers.point[row, column], layers.seen_at[row, column] = thing, point, time
    _widen(layers.bounds, row, column)


@njit(cache=True)
def _thing_at(layers: Layers, point: complex, tag: int) -> int:
    """The oldest thing of this tag nearby, or else a new one; -1 if there is no room for it."""
    row, column, found = int(point.real), int(point.imag), _MOST_THINGS
    near = layers.owner[max(row - _SAME_THING, 0) : row + _SAME_THING + 1]
    for thing in near[:, max(column - _SAME_THING, 0) : column + _SAME_THING + 1].flat:
        if 0 <= thing < found and layers.tags[thing] == tag:
            found = int(thing)
    if found == _MOST_THINGS:
        found = int(layers.tags.argmin())
        if layers.tags[found] != MISS:
            return -1
        layers.tags[found], layers.widths[found] = tag, 0.0
    return found


@njit(cache=True)
def _list_things(layers: Layers, place: complex) -> tuple[Any, ...]:
    owner, bounds, count = layers.owner, layers.bounds, _MOST_THINGS
    while count and layers.tags[count - 1] == MISS:
        count -= 1
    places, times = np.zeros(count, np.complex128), np.zeros(count, np.int64)
    for row in range(bounds[0], bounds[1] + 1):
        for column in range(bounds[2], bounds[3] + 1):
            thing = owner[row, column]
            if thing >= 0:
                point, time = layers.point[row, column], layers.seen_at[row, column]
                if time > times[thing] or (time == times[thing] and abs(point - place) < abs(places[thing] - place)):
                    places[thing], times[thing] = point, time
    if count == _MOST_THINGS:  # numbers are used again only when they have run out
        layers.tags[times == 0] = MISS
    ids = np.flatnonzero(times)
    return ids, layers.tags[ids], places[ids], times[ids], layers.widths[ids]


@njit(cache=True)
def _nearest(layers: Layers, start: complex, end: complex, within: float) -> int:
    middle, move, found, least = (start + end) / 2, end - start, FREE, within
    radius = int(within + abs(move) / 2) + 1
    for row in range(max(int(middle.real) - radius, 0), min(int(middle.real) + radius + 1, SIZE)):
        for column in range(max(int(middle.imag) - radius, 0), min(int(middle.imag) + radius + 1, SIZE)):
            if layers.owner[row, column] >= 0:
                offset = layers.point[row, column] - start
                along = (offset * move.conjugate()).real / (abs(move) ** 2 + 1e-12)
                distance = abs(offset - min(max(along, 0.0), 1.0) * move)
                if distance < least:
                    found, least = layers.owner[row, column], distance
    return found
