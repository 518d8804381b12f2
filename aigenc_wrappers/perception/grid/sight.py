"""The two ways of seeing a grid: from the agent's place, and from above. Each keeps the episode's map."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.grid import geometry
from aigenc_wrappers.perception.grid.affordances import NOTHING
from aigenc_wrappers.perception.grid.cells import AGENT_TYPE, TRODDEN, UNSEEN, Cells, state_of, type_of
from aigenc_wrappers.perception.grid.episode_map import EpisodeMap
from aigenc_wrappers.perception.grid.geometry import MOTIONS, Flags, Pose
from aigenc_wrappers.perception.grid.terrain import TerrainModel, count_departures, count_sightings

_RULED_OUT = 1_000_000
_ANY_TURN = -1
_USUAL_VIEW = 7


class FirstPerson:
    """The agent stands in the middle of the bottom row and faces up, and its cell shows what it carries."""

    def __init__(self, view: Cells, compass: int | None, terrain: TerrainModel) -> None:
        self._terrain, self.range = terrain, len(view)
        self._contradictions = np.zeros(len(MOTIONS), np.int32)
        self._hold(view, compass)
        terrain.see_ground(self.in_hand)  # most episodes start with empty hands, and those show as bare ground
        terrain.see(view, (len(view) // 2, len(view) - 1))
        self.map = EpisodeMap(len(view))
        _paint(self.map.grid, self.map.stood, self.map.pose, view, terrain.counts, terrain.is_restless)

    def see(self, view: Cells, compass: int | None, action: int) -> list[int]:
        """Take in the next view. Returns, for each motion, how many cells speak against it."""
        terrain, last_view, ahead, in_hand = self._terrain, self._view, self.ahead, self.in_hand
        turn = _ANY_TURN if compass is None or self._compass is None else (compass - self._compass) % 4
        self._hold(view, compass)
        if self.in_hand == ahead and self.ahead == in_hand:
            terrain.see_exchange(ahead, in_hand)
        known = terrain.counts, terrain.is_terrain, terrain.is_restless
        _compare(self.map.grid, self.map.pose, view, last_view, turn, *known, self._contradictions)
        counts: list[int] = self._contradictions.tolist()
        return counts

    def settle(self, motion: int, trust_map: bool) -> None:
        """Bring the map up to date, now that the motion is known."""
        chart, terrain = self.map, self._terrain
        chart.move(motion)
        if not trust_map:
            count_departures(chart.grid, *chart.pose, self._view, terrain.counts)
            chart.restart()
        _paint(chart.grid, chart.stood, chart.pose, self._view, terrain.counts, terrain.is_restless)

    def _hold(self, view: Cells, compass: int | None) -> None:
        self._view, self._compass, middle = view, compass, self.range // 2
        self.ahead: int = view.item(middle, -2)
        self.in_hand: int = view.item(middle, -1)


@njit(cache=True)
def _compare(
    grid: Cells,
    pose: Pose,
    view: Cells,
    last_view: Cells,
    turn: int,
    counts: NDArray[np.float64],
    is_terrain: Flags,
    is_restless: Flags,
    contradictions: Cells,
) -> None:
    count_sightings(view, len(view) // 2, len(view) - 1, counts, is_terrain, is_restless)
    for motion in range(len(MOTIONS)):
        contradictions[motion] = 0 if turn in (_ANY_TURN, MOTIONS[motion][2]) else _RULED_OUT
    geometry.count_contradictions(grid, pose, view, last_view, is_terrain, is_restless, contradictions)


@njit(cache=True)
def _paint(grid: Cells, stood: Flags, pose: Pose, view: Cells, counts: NDArray[np.float64], is_restless: Flags) -> None:
    count_departures(grid, *pose, view, counts)
    geometry.forget(grid, is_restless)
    geometry.paint(grid, *pose, view)
    stood[pose] = True


def overhead_pose(world: Cells, compass: int | None) -> Pose | None:
    """The agent's pose, if this is a whole grid in the format of MiniGrid's `FullyObsWrapper`."""
    x, y = _find_agent(world)
    if x < 0:
        return None
    heading = state_of(world.item(x, y))
    return (x, y, heading) if heading < 4 and compass in (None, heading) else None


@njit(cache=True)
def _find_agent(world: Cells) -> tuple[int, int]:
    """Its place, or -1s unless there is exactly one and no cell is unseen."""
    place, count = (-1, -1), 0
    for x in range(world.shape[0]):
        for y in range(world.shape[1]):
            if world[x, y] == UNSEEN:
                return -1, -1
            if world[x, y] >> 16 == AGENT_TYPE:
                place, count = (x, y), count + 1
    return place if count == 1 else (-1, -1)


class Overhead:
    """The whole grid, in which one cell marks the agent and its heading. What it carries has to be inferred."""

    range = _USUAL_VIEW

    def __init__(self, world: Cells, pose: Pose, terrain: TerrainModel, experience: Experience) -> None:
        self._terrain, self._takers = terrain, experience["takers"]
        self._vanished: dict[int, int] = {}
        self.in_hand = NOTHING
        self.map = EpisodeMap(self.range, world.shape)
        self._show(world, pose)

    @property
    def ahead(self) -> int:
        return self.map.grid.item(self.map.place_ahead)

    def see(self, world: Cells, pose: Pose, action: int) -> list[int]:
        before, faced = self.map.pose, self.ahead
        self._show(world, pose)
        if self.map.pose == before and self.ahead != faced:
            self._infer_hand(faced, self.ahead, action)
        return [0 if geometry.moved(*before, m) == self.map.pose else _RULED_OUT for m in range(len(MOTIONS))]

    def settle(self, motion: int, trust_map: bool) -> None:
        pass

    def _show(self, world: Cells, pose: Pose) -> None:
        margin, (width, height) = self.map.margin, world.shape
        x, y, _ = self.map.pose  # only the cell that the agent stood on can still be unknown
        if self.map.grid.item(x, y) == TRODDEN and (place := (x - margin, y - margin)) != pose[:2]:
            self._terrain.see_ground(world.item(place))
        self._terrain.see(world, pose[:2])
        self.map.pose = x, y, _ = (pose[0] + margin, pose[1] + margin, pose[2])
        beneath = self.map.grid[x, y]
        self.map.grid[margin : margin + width, margin : margin + height] = world
        self.map.grid[x, y] = max(beneath, TRODDEN)

    def _infer_hand(self, faced: int, faces: int, action: int) -> None:
        """A thing that vanishes is taken to be in hand, unless only other actions' things have ever come back."""
        was_terrain, is_terrain = self._terrain.is_terrain[[type_of(faced), type_of(faces)]]
        if is_terrain and not was_terrain:
            self._vanished[faced] = action
            takers = self._takers.outcomes(())
            if not takers or (action,) in takers:
                self.in_hand = faced
        elif was_terrain and not is_terrain:
            if faces in self._vanished:
                self._takers.add((), (self._vanished.pop(faces),))
            self.in_hand = NOTHING
