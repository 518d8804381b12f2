"""The perceiver of last resort, which reads any space."""

from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, Experience, GraphSpace
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.pixels.slots import tracking
from aigenc_wrappers.perception.spaces.scene import Scene
from aigenc_wrappers.perception.spaces.things import Things


class SpacesPerceiver(Perceiver):
    """The policy gets all of the observation. The nodes are the items of its Sequences and Graphs.

    If it has none, they are the objects in its first image, once the memory holds a slot model.
    """

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        things = Things()
        self._scene = Scene(observation_space, action_space, things)
        space = things.space()
        self._has_things = bool(space.room)
        self._tracker: tracking.SlotTracker | None = None
        if self._scene.cameras and not self._has_things:
            # Room is made whatever this memory holds, since a vector env may put another in its place.
            space = GraphSpace(tracking.FEATURE_WIDTH, detail_width=tracking.DETAIL_WIDTH, room=tracking.MAX_SLOTS)
        self._space = space
        self._empty = space.conform(ConceptGraph(np.zeros((0, 0))))
        return self._scene.widen(space)

    def perceive(self, observation: Any) -> ConceptGraph:
        return self._graph(observation, None)

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        if self._scene.cameras and not self._has_things:
            model = experience.fitted(tracking.SECTION)
            self._tracker = tracking.SlotTracker(model) if model.arrays else None
        return self._graph(observation, None)

    def step(self, action: Any, observation: Any, reward: float, terminated: bool, truncated: bool) -> ConceptGraph:
        return self._graph(observation, action)

    def _graph(self, observation: Any, action: Any) -> ConceptGraph:
        scene = self._scene.read(observation, action)
        if self._tracker:
            graph = self._tracker.see(self._scene.cameras[0].newest(scene["images"][0]))
        elif self._has_things and self._scene.things:
            graph = self._scene.things.graph()
        else:
            return self._empty.replace(**scene)
        return self._space.conform(graph).replace(**scene)
