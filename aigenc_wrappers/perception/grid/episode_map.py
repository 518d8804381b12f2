"""The episode's map: where the agent is, and the things that it has seen, in view or not."""

import itertools
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.perception.grid import geometry
from aigenc_wrappers.perception.grid.affordances import NOTHING
from aigenc_wrappers.perception.grid.cells import Cells, type_of
from aigenc_wrappers.perception.grid.geometry import Flags

IN_HAND = (-1, -1)
MAX_SIDE = 512
MAX_THINGS = 128


class Thing(NamedTuple):
    id: int
    cell: int
    place: tuple[int, int]
    within_reach: bool


class EpisodeMap:
    def __init__(self, view: Cells) -> None:
        self.things: list[Thing] = []
        self.unexplored = False
        self.revision = 0
        """Goes up whenever a thing appears, goes or changes."""
        self._new_ids = itertools.count()
        self._signature: object = None
        self.restart(view)

    def restart(self, view: Cells) -> None:
        """Forget everything that is not in this view."""
        # The margin keeps every view, after any one move, inside the array.
        self._margin = len(view) + 1
        centre = self._margin + 4
        self.grid: Cells = np.zeros((2 * centre + 1, 2 * centre + 1), dtype=np.int32)
        self.pose = (centre, centre, 0)
        self.stood: Flags = np.zeros((*self.grid.shape, 4), dtype=bool)
        self._paint(view)

    def move(self, motion: int, view: Cells) -> None:
        self.pose = x, y, _ = geometry.moved(*self.pose, motion)
        width, height = self.grid.shape
        room = (x, width - 1 - x, y, height - 1 - y)
        if min(room) < self._margin:
            if max(width, height) > MAX_SIDE:
                return self.restart(view)
            self._grow([max(width, height) // 4 if free < self._margin else 0 for free in room])
        self._paint(view)

    def _paint(self, view: Cells) -> None:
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

    def track(self, held: int, walkable: Flags, is_terrain: Flags) -> None:
        """List the things afresh. Each keeps its id when it changes state, moves, or is picked up."""
        x, y, _ = self.pose
        rows, self.unexplored = geometry.survey(self.grid, x, y, walkable, is_terrain)
        if len(rows) > MAX_THINGS:
            nearest = np.argsort(np.abs(rows[:, :2] - (x, y)).sum(axis=1), kind="stable")[:MAX_THINGS]
            rows = rows[np.sort(nearest)]
        signature = (rows.tobytes(), held)
        if signature == self._signature:
            return
        self._signature = signature
        seen = {(i, j): (cell, bool(reach)) for i, j, cell, reach in rows.tolist()}
        if held != NOTHING:
            seen[IN_HAND] = (held, True)

        things, missing = [], []
        for old in self.things:
            if old.place in seen and type_of(seen[old.place][0]) == type_of(old.cell):
                cell, within_reach = seen.pop(old.place)
                things.append(Thing(old.id, cell, old.place, within_reach))
            else:
                missing.append(old)
        for place, (cell, within_reach) in seen.items():
            former = next((old for old in missing if old.cell == cell), None)
            if former is not None:
                missing.remove(former)
            things.append(Thing(next(self._new_ids) if former is None else former.id, cell, place, within_reach))
        things.sort()
        self.revision += things != self.things
        self.things = things
