"""The perceiver for a state that is a set of discrete variables."""

import math
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, Experience, GraphSpace
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.spaces.scene import Scene
from aigenc_wrappers.perception.variables.reading import State, Variables

MAX_ACTIONS = 256
SMALL_WORLD = 5_000
"""Up to so many states, a table of the default capacity can stand in where skills do not suit."""
_FEW_STATES, _FEW_VARIABLES, _TABLE_ACTIONS = 256, 2, 64


class Observed(NamedTuple):
    """A primitive step, or with no action an episode's start."""

    action: int | None
    state: State
    reward: float = 0.0
    terminated: bool = False
    broke_a_rule: bool = False
    """Whether it showed that the action no longer does here what it did."""


class VariablesPerceiver(Perceiver):
    """A node for each variable, beside the scene that `spaces` would give. `SkillOptions` learns from what it sees.

    Which variable a node is, and its value, are details. So all states are one situation, and it is the factored model
    that generalises between them, not matching.
    """

    last: Observed

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        variables = Variables.of(observation_space)
        if variables is None or not isinstance(action_space, gym.spaces.Discrete) or action_space.n > MAX_ACTIONS:
            return None
        self.variables, self._spaces = variables, (observation_space, action_space)
        self._scene = Scene(observation_space, action_space)
        self.scene_shape, n = self._scene.shape, len(variables.sizes)
        self._names = (np.arange(n)[:, None] >> np.arange(n.bit_length()) & 1).astype(np.float32)
        self._values = np.eye(max(variables.sizes), dtype=np.float32)
        self._nodes = ConceptGraph(np.ones((n, 1)))
        return self._scene.widen(GraphSpace(1, detail_width=n.bit_length() + len(self._values), room=n))

    def recognises(self, first_look: Any) -> bool:
        return suits_skills(*self._spaces)

    def perceive(self, observation: Any) -> ConceptGraph:
        return self._graph(observation, None)

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        self.outdated = experience.outdated
        return self._graph(observation, None)

    def step(self, action: Any, observation: Any, reward: float, terminated: bool, truncated: bool) -> ConceptGraph:
        return self._graph(observation, action, reward, terminated)

    def revise(self, graph: ConceptGraph, subject: int) -> ConceptGraph:
        self.last = self.last._replace(broke_a_rule=True)
        return graph

    def _graph(self, observation: Any, action: int | None, reward: float = 0.0, ended: bool = False) -> ConceptGraph:
        scene = self._scene.read(observation, action)
        state = self.variables.read(observation)
        self.last = Observed(action, state, reward, ended)
        details = np.concatenate([self._names, self._values[np.frombuffer(state, np.uint8)]], axis=1)
        return self._nodes.replace(details=details, **scene)


def suits_skills(observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> bool:
    """Whether the spaces suggest variables that can be controlled, and too many states to try everything in each."""
    is_array = isinstance(observation_space, gym.spaces.MultiBinary | gym.spaces.MultiDiscrete)
    variables = Variables.of(observation_space) if is_array else None
    if variables is None or not isinstance(action_space, gym.spaces.Discrete):
        return False
    sizes, n_states = variables.sizes, math.prod(variables.sizes)
    if max(sizes) == 2:  # with fewer actions, bits are more likely a code or a sensor than switches
        return n_states > SMALL_WORLD and len(sizes) <= action_space.n <= MAX_ACTIONS
    return len(sizes) > _FEW_VARIABLES and _FEW_STATES < n_states <= SMALL_WORLD and action_space.n <= _TABLE_ACTIONS
