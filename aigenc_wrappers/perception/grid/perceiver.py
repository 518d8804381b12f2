"""The perceiver for MiniGrid's observation format."""

from collections.abc import Hashable
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, Experience, GraphSpace
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.grid import cells, geometry
from aigenc_wrappers.perception.grid.affordances import NOTHING, AffordanceModel, Context
from aigenc_wrappers.perception.grid.describe import AGENT, SPACE, describe
from aigenc_wrappers.perception.grid.episode_map import IN_HAND, EpisodeMap
from aigenc_wrappers.perception.grid.motion import MotionModel
from aigenc_wrappers.perception.grid.terrain import TerrainModel

MAX_ACTIONS = 64


class GridPerceiver(Perceiver):
    """Reads an egocentric grid of (type, colour, state) cells, of any odd size.

    It knows the format: type 0 means unseen, the agent stands in the middle of the bottom row, and that cell shows
    what it carries. What each code and each action means, it learns.
    """

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        size = cells.view_size(observation_space)
        if size is None or not isinstance(action_space, gym.spaces.Discrete) or action_space.n > MAX_ACTIONS:
            return None
        self.view_size, self.n_actions = size, int(action_space.n)
        return SPACE

    def perceive(self, observation: Any) -> ConceptGraph:
        """The graph of one view, with nothing learned."""
        return self.reset(observation, Experience())

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        self._view, self._compass = self._read(observation)
        self.motion = MotionModel(experience, self.n_actions)
        self.affordances = AffordanceModel(experience, self.n_actions)
        self.terrain = TerrainModel(experience)
        self.terrain.see(self._view, first=True)
        self.map = EpisodeMap(self._view)
        self.moved_as_expected = True
        self._described: object = None
        return self._graph(relied_on=())

    def step(self, action: Any, observation: Any, reward: float, terminated: bool, truncated: bool) -> ConceptGraph:
        view, compass = self._read(observation)
        self.motion.sync()
        self.affordances.sync()
        self.terrain.see(view, first=False)  # first, so that before and after are judged by the same terrain
        ahead, context = self.ahead, self.context(self.ahead)
        place_ahead = geometry.offset(*self.map.pose, 1, 0)
        turn = None if compass is None or self._compass is None else (compass - self._compass) % 4
        contradictions = geometry.contradictions(
            self.map.grid, *self.map.pose, view, self._view, self.terrain.is_terrain
        ).tolist()
        self._view, self._compass, trust_map = view, compass, self.motion.can_steer
        motion, self.moved_as_expected = self.motion.infer(action, contradictions, turn, ahead, self.ahead, terminated)

        # Walking into a thing leaves it as it was; only an ending or a reward makes that an affordance.
        on_the_spot = motion == geometry.STAY and self.motion.motions[action] == geometry.STAY
        had_effect = (on_the_spot or motion == geometry.FORWARD) and self.affordances.learn(
            context, action, self.ahead if on_the_spot else ahead, self.held, reward, terminated
        )
        relied_on: list[Hashable] = []
        if had_effect or motion == geometry.FORWARD:
            used = (place_ahead, IN_HAND) if on_the_spot else (place_ahead,)
            relied_on = [thing.id for thing in self.map.things if thing.place in used] + [AGENT] * on_the_spot

        if trust_map:
            self.map.move(motion, view)
        else:
            self.map.restart(view)
        if terminated or truncated:
            self.terrain.finish()
        return self._graph(tuple(relied_on))

    @property
    def ahead(self) -> int:
        return self._view.item(self.view_size // 2, -2)

    @property
    def held(self) -> int:
        cell = self._view.item(self.view_size // 2, -1)
        return NOTHING if self.is_terrain(cell) else cell

    def is_terrain(self, cell: int) -> bool:
        return self.terrain.is_terrain.item(cells.type_of(cell))

    def context(self, cell: int) -> Context:
        """The context of acting on this cell with what is now in hand."""
        return Context.of(cell, self.held, self.is_terrain(cell))

    def _read(self, observation: Any) -> tuple[cells.Cells, int | None]:
        image, compass = cells.split_observation(observation)
        if image.shape != (self.view_size, self.view_size, 3):
            raise AigencError(
                f"The env sent an image of shape {image.shape}, but its observation space declares "
                f"{(self.view_size, self.view_size, 3)}. Correct the space, or the wrapper that changes the image."
            )
        if image.dtype != np.uint8:
            if not ((image >= 0) & (image < cells.N_CODES)).all():
                raise AigencError(
                    "The env sent an image with NaN, infinite or out-of-range values. Send cell codes from 0 to 255."
                )
            image = image.astype(np.uint8)
        return cells.pack(np.ascontiguousarray(image)), compass

    def _graph(self, relied_on: tuple[Hashable, ...]) -> ConceptGraph:
        self.map.track(self.held, self.motion.walkable, self.terrain.is_terrain)
        described = (self.map.things, self.map.unexplored, self.affordances.revision)
        if described != self._described:
            self._described = described
            self._structure = describe(self.map.things, self.map.unexplored, self.motion, self.affordances)
            self._places = np.array([thing.place for thing in self.map.things], dtype=np.int32).reshape(-1, 2)
        details = self._structure.details.copy()
        geometry.bearings(self._places, *self.map.pose, self.view_size, details)
        return self._structure.replace(details=details, relied_on=relied_on)
