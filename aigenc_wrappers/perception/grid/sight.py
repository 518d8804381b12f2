"""The two ways of seeing a grid: from the agent's place, and from above. Each keeps the episode's map."""

import numpy as np

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.grid import geometry
from aigenc_wrappers.perception.grid.affordances import NOTHING
from aigenc_wrappers.perception.grid.cells import AGENT_TYPE, TRODDEN, UNSEEN, Cells, state_of, type_of
from aigenc_wrappers.perception.grid.episode_map import EpisodeMap
from aigenc_wrappers.perception.grid.geometry import MOTIONS, Pose
from aigenc_wrappers.perception.grid.terrain import TerrainModel

_RULED_OUT = 1_000_000
_USUAL_VIEW = 7


class FirstPerson:
    """The agent stands in the middle of the bottom row and faces up, and its cell shows what it carries."""

    def __init__(self, view: Cells, compass: int | None, terrain: TerrainModel) -> None:
        self._view, self._compass, self._terrain = view, compass, terrain
        self.range = len(view)
        self._own_cell = (len(view) // 2, len(view) - 1)
        terrain.see_ground(self.in_hand)  # most episodes start with empty hands, and those show as bare ground
        terrain.see(view, self._own_cell)
        self.map = EpisodeMap(len(view))
        self.map.paint(view)

    @property
    def ahead(self) -> int:
        return self._view.item(self.range // 2, -2)

    @property
    def in_hand(self) -> int:
        return self._view.item(self._own_cell)

    def see(self, view: Cells, compass: int | None, action: int) -> list[int]:
        """Take in the next view. Returns, for each motion, how many cells speak against it."""
        terrain = self._terrain
        if (view.item(self._own_cell), view.item(self.range // 2, -2)) == (self.ahead, self.in_hand):
            terrain.see_exchange(self.ahead, self.in_hand)
        terrain.see(view, self._own_cell)
        counts: list[int] = geometry.contradictions(
            self.map.grid, *self.map.pose, view, self._view, terrain.is_terrain, terrain.is_restless
        ).tolist()
        if compass is not None and self._compass is not None:
            turn = (compass - self._compass) % 4
            counts = [n if motion[2] == turn else _RULED_OUT for n, motion in zip(counts, MOTIONS, strict=True)]
        self._view, self._compass = view, compass
        return counts

    def settle(self, motion: int, trust_map: bool) -> None:
        """Bring the map up to date, now that the motion is known."""
        self._terrain.compare(self.map.grid, geometry.moved(*self.map.pose, motion), self._view)
        if trust_map:
            self.map.move(motion)
            self.map.forget(self._terrain.is_restless)
        else:
            self.map.restart()
        self.map.paint(self._view)


def overhead_pose(world: Cells, compass: int | None) -> Pose | None:
    """The agent's pose, if this is a whole grid in the format of MiniGrid's `FullyObsWrapper`."""
    places = np.argwhere(world >> 16 == AGENT_TYPE).tolist()
    if len(places) != 1 or (world == UNSEEN).any():
        return None
    (x, y), heading = places[0], state_of(world.item(*places[0]))
    return (x, y, heading) if heading < 4 and compass in (None, heading) else None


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
        return self.map.grid.item(geometry.offset(*self.map.pose, 1, 0))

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
        for x, y in np.argwhere(self.map.grid == TRODDEN) - margin:
            if (x, y) != pose[:2]:
                self._terrain.see_ground(world.item(x, y))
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
