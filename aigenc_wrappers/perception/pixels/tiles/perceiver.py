"""The perceiver for grid worlds that are drawn in tiles."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, Experience, GraphSpace
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.grid.cells import Cells, colour_of
from aigenc_wrappers.perception.grid.perceiver import GridPerceiver
from aigenc_wrappers.perception.parts import checked, name_of
from aigenc_wrappers.perception.pixels.frames import cameras
from aigenc_wrappers.perception.pixels.tiles.appearance import tile_look
from aigenc_wrappers.perception.pixels.tiles.codebook import OTHERWISE, Codebook
from aigenc_wrappers.perception.pixels.tiles.marker import Pixels
from aigenc_wrappers.perception.pixels.tiles.readers import OverheadReader, ViewReader
from aigenc_wrappers.perception.pixels.tiles.tiling import Tiling, discover, tile_sizes


class TilePerceiver(GridPerceiver):
    """Finds a picture's tiles, gives each a code for its shape and its colour, and reads those as a grid's cells.

    Attributes:
        tiling: The tiles' `size`, and whether the view is `overhead`. None until it has seen a picture.
    """

    look = staticmethod(tile_look)
    tiling: Tiling | None = None

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        found = list(cameras(observation_space))
        # Without bounds, each frame is scaled by its own range, and a tile would not stay the same.
        if len(found) != 1 or found[0].bounds is None:
            return None
        self._camera, self._sizes = found[0], tile_sizes(*found[0].shape[1:])
        parts = dict(observation_space.spaces) if isinstance(observation_space, gym.spaces.Dict) else {}
        self._compass = parts.get("direction") if _is_compass(parts.get("direction")) else None
        self._stacks_missions = isinstance(parts.get("mission"), gym.spaces.Tuple)
        unread = parts.keys() - {*self._camera.path, "mission", *(["direction"] if self._compass else [])}
        self._reads_all = not unread and len(self._camera.path) == bool(parts)
        return self._space_for(action_space) if self._sizes else None

    def recognises(self, first_look: Callable[[], Any]) -> bool:
        """Whether the picture is tiled and shows the agent, and only a compass and a mission come with it."""
        return self._reads_all and self._discover(first_look()) is not None

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        if (tiling := self._discover(observation)) is None:
            raise AigencError(
                f"{name_of(self._camera.path)} is not a grid of repeating tiles, of which one shows the agent as a "
                f"wedge on plain ground. {OTHERWISE}"
            )
        self._reader = (OverheadReader if tiling.overhead else ViewReader)(tiling, Codebook(experience))
        return super().reset(observation, experience)

    def _discover(self, observation: Any) -> Tiling | None:
        """The first picture settles the format. Each episode's may bring new colours, if it shows the marker bare."""
        frame = self._camera.frame(observation)
        sizes, grey = ([self.tiling.size], self.tiling.grey) if self.tiling else (self._sizes, _is_grey(frame))
        found = discover(_last_channel(frame) if grey else frame, sizes, grey)
        if found and found.overhead == (self.tiling or found).overhead:
            self.tiling = found
        return self.tiling

    def _read(self, observation: Any) -> tuple[Cells, int | None]:
        frame = self._camera.frame(observation)
        if self.tiling and self.tiling.grey and self._camera.colours > 1:
            frame = _last_channel(frame)
        compass = observation.get("direction") if self._compass else None
        if self._compass and compass is not None:
            compass = int(checked(compass, self._compass.shape or (), ("direction",)).flat[-1])
        return self._reader.read(frame), compass

    def _mission(self, observation: Any) -> str:
        if self._stacks_missions and isinstance(observation, Mapping):
            observation = {"mission": observation["mission"][-1]}
        return super()._mission(observation)

    def _essence(self, cell: int) -> int:
        """A new state is a new shape, so only the colour tells a thing that has changed from another in its place."""
        return 0 if self.tiling and self.tiling.grey else colour_of(cell)


def _is_compass(space: gym.Space[Any] | None) -> bool:
    """Four directions, or a stack of them."""
    if isinstance(space, gym.spaces.MultiDiscrete):
        return bool((space.nvec == 4).all())
    return isinstance(space, gym.spaces.Discrete) and space.n == 4


def _is_grey(frame: Pixels) -> bool:
    """Three stacked grey frames pass for a coloured one, but at the start the older two are copies or padding."""
    return all(np.array_equal(frame[..., older], frame[..., 2]) or not frame[..., older].any() for older in (0, 1))


def _last_channel(frame: Pixels) -> Pixels:
    return np.repeat(frame[..., 2:], 3, axis=2)
