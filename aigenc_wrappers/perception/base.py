"""What a perceiver must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym

from aigenc_wrappers.concepts import ConceptGraph, Experience, GraphSpace
from aigenc_wrappers.concepts.aspect import Aspect


class Perceiver(ABC):
    """Turns one env's observations into graphs. One that learns nothing needs only `graph_space` and `perceive`."""

    aspects: Sequence[Aspect] | None = None
    """The last step's causes and effects, in which to notice a change of rules. If None, the scene is used."""

    @abstractmethod
    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        """The widths of this env's graphs, or None if it cannot read the env. Called once, before any episode."""

    def recognises(self, first_look: Callable[[], Any]) -> bool:
        """Whether to be the default, where the spaces cannot tell. `first_look()` resets the env for an observation."""
        return True

    @abstractmethod
    def perceive(self, observation: Any) -> ConceptGraph:
        """The graph for an observation."""

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        """Start an episode. What is counted in `experience` joins long-term memory when the episode ends."""
        return self.perceive(observation)

    def step(self, action: Any, observation: Any, reward: float, terminated: bool, truncated: bool) -> ConceptGraph:
        """Take in one primitive step. A discrete action is counted from 0."""
        return self.perceive(observation)

    def revise(self, graph: ConceptGraph, subject: int) -> ConceptGraph:
        """The last graph again, now that `experience.versions` has another version of an aspect's subject."""
        return graph
