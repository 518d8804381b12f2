"""The episode's map: where the agent is, and the things that it has seen, in view or not."""

import itertools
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
        self._new_ids = itertools.count()
        self._signature: object = None
        self.restart()

    def restart(self) -> None:
        self.grid: Cells = np.zeros(self._first_shape, dtype=np.int32)
        self.pose = (self._first_shape[0] // 2, self._first_shape[1] // 2, 0)
        self.stood: Flags = np.zeros((*self.grid.shape, 4), dtype=bool)

    def move(self, motion: int) -> None:
        self.pose = x, y, _ = geometry.moved(*self.pose, motion)
        width, height = self.grid.shape
        room = (x, width - 1 - x, y, height - 1 - y)
        if min(room) < self.margin:
            if max(width, height) > MAX_SIDE:
                return self.restart()
            self._grow([max(width, height) // 4 if free < self.margin else 0 for free in room])

    def forget(self, is_restless: Flags) -> None:
        geometry.forget(self.grid, is_restless)

    def paint(self, view: Cells) -> None:
        geometry.paint(self.grid, *self.pose, view)
        self.stood[self.pose] = True

    def _grow(self, extra: list[int]) -> None:
        west, east, north, south = extra
        self.grid = np.pad(self.grid, ((west, east), (north, south)))
        self.stood = np.pad(self.stood, ((west, east), (north, south), (0, 0)))
        self.pose = (self.pose[0] + west, self.pose[1] + north, self.pose[2])
        self.things = [
            thing if thing.place == IN_HAND else thing._replace(place=(thing.place[0] + west, thing.place[1] + north))
            for thing in self.things
        ]

    def thing_at(self, place: tuple[int, int]) -> Thing | None:
        return next((thing for thing in self.things if thing.place == place), None)

    def track(self, held: int, walkable: Flags, is_terrain: Flags, essence: Callable[[int], int]) -> None:
        """List the things afresh. Each keeps its id when it moves, is picked up, or changes in all but its essence."""
        x, y, _ = self.pose
        rows, self.unexplored = geometry.survey(self.grid, x, y, walkable, is_terrain)
        if len(rows) > MAX_THINGS:
            nearest = np.argsort(np.abs(rows[:, :2] - (x, y)).sum(axis=1), kind="stable")[:MAX_THINGS]
            rows = rows[np.sort(nearest)]
        signature = (rows.tobytes(), held)
        if signature == self._signature:
            return
        self._signature = signature
        seen = {(i, j): (cell, bool(reach), bool(leads)) for i, j, cell, reach, leads in rows.tolist()}
        if held != NOTHING:
            seen[IN_HAND] = (held, True, False)

        things, missing = [], []
        for old in self.things:
            if old.place in seen and essence(seen[old.place][0]) == essence(old.cell):
                cell, within_reach, leads_on = seen.pop(old.place)
                things.append(Thing(old.id, cell, old.place, within_reach, leads_on))
            else:
                missing.append(old)
        for place, (cell, within_reach, leads_on) in seen.items():
            former = next((old for old in missing if old.cell == cell), None)
            if former is not None:
                missing.remove(former)
            name = next(self._new_ids) if former is None else former.id
            things.append(Thing(name, cell, place, within_reach, leads_on))
        things.sort()
        self.revision += things != self.things
        self.things = things
