"""All of an observation that has a fixed size, handed to the policy whole."""

from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace, SceneShape
from aigenc_wrappers.perception.goal import GOALS, goal_spaces
from aigenc_wrappers.perception.parts import ACTION, Path
from aigenc_wrappers.perception.pixels.frames import cameras
from aigenc_wrappers.perception.spaces.columns import Columns, Row, Writer
from aigenc_wrappers.perception.spaces.things import Things


class Scene:
    """Puts the observation, its last change and the last action in a graph's `scene` and `images`.

    Args:
        things: Where the items of Sequences and Graphs go. Without it they are left to the caller.
    """

    def __init__(
        self, observation_space: gym.Space[Any], action_space: gym.Space[Any], things: Things | None = None
    ) -> None:
        self._arguments = observation_space, action_space, things and Things()
        self.things, self.cameras = things, list(cameras(observation_space))
        self._has_collections = False
        # Hindsight replay rewrites the goals afterwards, so they reach the policy by their own keys.
        goals: list[Path] = [(key,) for key in GOALS] if goal_spaces(observation_space) else []
        elsewhere = [*goals, *(camera.path for camera in self.cameras)]
        self._columns = columns = Columns(self._collection)
        self._write = columns.writer(observation_space, leaving_out=elsewhere)
        is_whole = not elsewhere and not self._has_collections

        if isinstance(action_space, gym.spaces.Discrete):
            action_space = gym.spaces.Discrete(action_space.n)  # a perceiver is told of it counted from 0
        self._action_columns = actions = Columns(_no_columns)
        self._write_action = actions.writer(action_space, ACTION)
        self._action_shape = action_space.shape if isinstance(action_space, gym.spaces.Box) else None
        images = tuple((camera.shape, camera.is_bytes) for camera in self.cameras)
        widths = columns.symbols, columns.numbers, actions.symbols + actions.numbers
        self.shape = SceneShape(*widths, images, is_whole, not isinstance(observation_space, gym.spaces.Discrete))
        self._numbers: NDArray[np.float32] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # The writers are closures over this object's parts, so a copy has to make its own.
        return Scene, self._arguments, {"_numbers": self._numbers}

    def widen(self, space: GraphSpace) -> GraphSpace:
        return space.with_scene(self.shape)

    def reset(self, graph: ConceptGraph, observation: Any) -> ConceptGraph:
        return graph.replace(**self.read(observation))

    def step(self, graph: ConceptGraph, action: Any, observation: Any) -> ConceptGraph:
        return graph.replace(**self.read(observation, action))

    def read(self, observation: Any, action: Any = None) -> dict[str, Any]:
        """The graph's `scene` and `images`. An episode's first observation follows no action."""
        row, done = Row(self._columns), Row(self._action_columns)
        if self.things:
            self.things.clear()
        self._write(observation, row)
        if action is not None:
            fits = self._action_shape is None or np.size(action) != len(done.numbers)
            self._write_action(action if fits else np.reshape(action, self._action_shape or ()), done)
        before = row.numbers if action is None or self._numbers is None else self._numbers
        self._numbers = row.numbers
        return {
            "scene": np.concatenate((row.symbols, row.numbers, row.numbers - before, done.symbols, done.numbers)),
            "images": tuple([camera.planes(observation) for camera in self.cameras]),
        }

    def _collection(self, columns: Columns, space: Any, path: Path) -> Writer:
        self._has_collections = True
        return (self.things.collection if self.things else _no_columns)(columns, space, path)


def _no_columns(columns: Columns, space: Any, path: Path) -> Writer:
    return lambda value, row: None
