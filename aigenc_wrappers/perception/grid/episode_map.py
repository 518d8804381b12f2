"""The episode's map: where the agent is, and the things that it has seen, in view or not."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.perception.grid import geometry
from aigenc_wrappers.perception.grid.affordances import NOTHING
from aigenc_wrappers.perception.grid.cells import Cells
from aigenc_wrappers.perception.grid.geometry import Flags

IN_HAND = (-1, -1)
MAX_SIDE = 512
MAX_THINGS = 128


class Thing(NamedTuple):
    id: int
    cell: int
    place: tuple[int, int]
    within_reach: bool
    leads_on: bool
    """Whether it fills a gap, with unseen or unreached ground behind it."""


def adjacent(one: Thing, other: Thing, diagonally: bool = False) -> bool:
    across, down = abs(one.place[0] - other.place[0]), abs(one.place[1] - other.place[1])
    return across == down == 1 if diagonally else across + down == 1


class EpisodeMap:
    """It starts with room for `shape` cells, and grows as the agent walks."""

    def __init__(self, view_size: int, shape: tuple[int, ...] = (9, 9)) -> None:
        self.things: list[Thing] = []
        self.unexplored = False
        self.revision = 0
        """Goes up whenever a thing appears, goes or changes."""
        self.margin = view_size + 1
        """Keeps every view, after any one move, inside the array."""
        self._first_shape = tuple(side + 2 * self.margin for side in shape)
        self._n_named = 0
        self._by_place: dict[tuple[int, int], Thing] = {}
        self.restart()

    def restart(self) -> None:
        self._allocate(*self._first_shape)
        self.pose = (self._first_shape[0] // 2, self._first_shape[1] // 2, 0)

    @property
    def place_ahead(self) -> tuple[int, int]:
        return geometry.offset(*self.pose, 1, 0)

    def move(self, motion: int) -> None:
        self.pose = x, y, _ = geometry.moved(*self.pose, motion)
        width, height = self.grid.shape
        room = (x, width - 1 - x, y, height - 1 - y)
        if min(room) < self.margin:
            if max(width, height) > MAX_SIDE:
                return self.restart()
            self._grow([max(width, height) // 4 if free < self.margin else 0 for free in room])

    def _allocate(self, width: int, height: int) -> None:
        self.grid: Cells = np.zeros((width, height), dtype=np.int32)
        self.stood: Flags = np.zeros((width, height, 4), dtype=bool)
        self._rows: Cells = np.empty((width * height, 5), dtype=np.int32)
        self._tracked: tuple[int, int] | None = None

    def _grow(self, extra: list[int]) -> None:
        west, east, north, south = extra
        grid, stood, (width, height) = self.grid, self.stood, self.grid.shape
        self._allocate(west + width + east, north + height + south)
        old = np.s_[west : west + width, north : north + height]
        self.grid[old], self.stood[old] = grid, stood
        self.pose = (self.pose[0] + west, self.pose[1] + north, self.pose[2])
        self._list(
            [
                Thing(name, cell, place if place == IN_HAND else (place[0] + west, place[1] + north), *flags)
                for name, cell, place, *flags in self.things
            ]
        )

    def _list(self, things: list[Thing]) -> None:
        self.things, self._by_place = things, {thing.place: thing for thing in things}

    def thing_at(self, place: tuple[int, int]) -> Thing | None:
        return self._by_place.get(place)

    def track(self, held: int, walkable: Flags, is_terrain: Flags, essence: Callable[[int], int]) -> None:
        """List the things afresh. Each keeps its id when it moves, is picked up, or changes in all but its essence."""
        x, y, _ = self.pose
        count, changed, self.unexplored = geometry.survey(self.grid, x, y, walkable, is_terrain, self._rows)
        if not changed and self._tracked == (count, held) and count <= MAX_THINGS:
            return
        self._tracked, rows = (count, held), self._rows[:count]
        if count > MAX_THINGS:
            nearest = np.argsort(np.abs(rows[:, :2] - (x, y)).sum(axis=1), kind="stable")[:MAX_THINGS]
            rows = rows[np.sort(nearest)]
        seen = {(i, j): (cell, bool(reach), bool(leads)) for i, j, cell, reach, leads in rows.tolist()}
        if held != NOTHING:
            seen[IN_HAND] = (held, True, False)

        things, missing = [], []
        for old in self.things:
            name, cell, place, within_reach, leads_on = old
            if (now := seen.get(place)) == (cell, within_reach, leads_on):
                things.append(old)
                del seen[place]
            elif now is not None and essence(now[0]) == essence(cell):
                things.append(Thing(name, now[0], place, *now[1:]))
                del seen[place]
            else:
                missing.append(old)
        for place, (cell, within_reach, leads_on) in seen.items():
            former = next((old for old in missing if old.cell == cell), None)
            if former is not None:
                missing.remove(former)
            name = self._n_named if former is None else former.id
            self._n_named += former is None
            things.append(Thing(name, cell, place, within_reach, leads_on))
        things.sort()
        self.revision += things != self.things
        self._list(things)
