"""Goal envs, as `HerReplayBuffer` needs them."""

from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.perception.base import Perceiver

GOALS = ("achieved_goal", "desired_goal")
_PLAIN = gym.spaces.Box | gym.spaces.Discrete | gym.spaces.MultiBinary | gym.spaces.MultiDiscrete


def goal_spaces(space: gym.Space[Any]) -> tuple[tuple[str, gym.Space[Any]], ...]:
    """The keys to pass through to the learner, if this is a goal env's observation space."""
    if not isinstance(space, gym.spaces.Dict) or not all(isinstance(space.get(key), _PLAIN) for key in GOALS):
        return ()
    return tuple((key, space[key]) for key in ("observation", *GOALS) if isinstance(space.get(key), _PLAIN))


class GoalPerceiver(Perceiver):
    """Reads a goal env with plain arrays as one node. It finds no objects, so memory has nothing to add.

    The goals stay out of the graph, because hindsight replay rewrites them afterwards.
    """

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        if not goal_spaces(observation_space):
            return None
        assert isinstance(observation_space, gym.spaces.Dict)
        self._spaces = {key: space for key, space in observation_space.items() if key not in GOALS}
        if not all(isinstance(space, _PLAIN) for space in self._spaces.values()):
            return None
        return GraphSpace(1, detail_width=sum(gym.spaces.flatdim(space) for space in self._spaces.values()))

    def perceive(self, observation: Any) -> ConceptGraph:
        parts = [np.asarray(gym.spaces.flatten(space, observation[key])) for key, space in self._spaces.items()]
        return ConceptGraph([[1.0]], details=[np.concatenate([np.zeros(0), *parts])])
