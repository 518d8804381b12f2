"""Goal envs, as `HerReplayBuffer` needs them."""

from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.parts import checked, part_at
from aigenc_wrappers.perception.pixels.frames import camera_of

GOALS = ("achieved_goal", "desired_goal")
_MOST_COLUMNS = 1024


def goal_spaces(space: gym.Space[Any]) -> tuple[tuple[str, gym.Space[Any]], ...]:
    """The keys to pass through to the learner, if this is a goal env's observation space and SB3 takes its goals."""
    if not isinstance(space, gym.spaces.Dict) or not all(_sb3_reads(space.get(key)) for key in GOALS):
        return ()
    return tuple((key, space[key]) for key in ("observation",) * _is_small(space.get("observation")) + GOALS)


def _sb3_reads(space: gym.Space[Any] | None) -> bool:
    match space:
        case gym.spaces.Box() | gym.spaces.MultiBinary():
            return len(space.shape) > 0
        case gym.spaces.Discrete() | gym.spaces.MultiDiscrete():
            return np.ndim(space.start) < 2 and not np.any(space.start) and gym.spaces.flatdim(space) <= _MOST_COLUMNS
    return False


def _is_small(space: gym.Space[Any] | None) -> bool:
    return (
        space is not None and _sb3_reads(space) and gym.spaces.flatdim(space) <= _MOST_COLUMNS and not camera_of(space)
    )


class GoalPerceiver(Perceiver):
    """Reads a goal env with small, plain arrays as one node. It finds no objects, so memory has nothing to add.

    The goals stay out of the graph, because hindsight replay rewrites them afterwards.
    """

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        if not goal_spaces(observation_space):
            return None
        assert isinstance(observation_space, gym.spaces.Dict)
        self._spaces = {key: space for key, space in observation_space.items() if key not in GOALS}
        if not all(map(_is_small, self._spaces.values())):
            return None
        return GraphSpace(1, detail_width=sum(gym.spaces.flatdim(space) for space in self._spaces.values()))

    def perceive(self, observation: Any) -> ConceptGraph:
        parts = [
            np.asarray(gym.spaces.flatten(space, checked(part_at(observation, (key,)), space.shape or (), (key,))))
            for key, space in self._spaces.items()
        ]
        return ConceptGraph([[1.0]], details=[np.concatenate([np.zeros(0), *parts])])
