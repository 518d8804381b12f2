"""What an option provider must do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import NO_ACTION, NO_TARGET, ConceptGraph, Option
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory.container import Commit, Memory
from aigenc_wrappers.options.workbench import Workbench
from aigenc_wrappers.perception import Perceiver

Steps = Generator[int, ConceptGraph]
"""Yields primitive actions, counted from 0, and is sent the graph that follows each."""


class OptionProvider(ABC):
    """Offers and runs options for one env."""

    kinds: tuple[str, ...]
    """The kinds of option that it offers. No two providers in a stack may share one."""

    @abstractmethod
    def attach(self, perceiver: Perceiver, action_space: gym.Space[Any]) -> bool:
        """Whether it can work with this env. Called once, before any episode."""

    def consult(self, memory: Memory, gamma: float, world: str) -> None:  # noqa: B027 (optional)
        """Called before each `reset`, for a provider with sections of its own. `world` names the env's spaces."""

    def lessons(self, terminated: bool) -> Commit:
        """A delta for each of those sections, when an episode ends."""
        return {}

    def reset(self, rng: np.random.Generator) -> None:  # noqa: B027 (optional)
        """Start an episode. Draw from `rng` alone, so that the same seed gives the same run."""

    def workbench(self) -> Workbench | None:
        """What blending needs in order to act through this provider, if it has things that can be held."""
        return None

    @abstractmethod
    def offer(self, graph: ConceptGraph) -> Sequence[Option]:
        """The options in this graph."""

    @abstractmethod
    def run(self, option: Option, graph: ConceptGraph) -> Steps:
        """Carry out an option that it has just offered. It must yield at least one action."""


def check_offer(label: str, options: Sequence[Option], kinds: Sequence[str], n_nodes: int, n_actions: int) -> None:
    if not isinstance(options, Sequence):
        raise AigencError(f"{label} gave {options!r} as its options. Give a list of them.")
    for option in options:
        if not (
            isinstance(option, Option)
            and option.kind in kinds
            and NO_ACTION <= option.action < n_actions
            and NO_TARGET <= option.target < n_nodes
            and option.steps >= 0
            and option.repeats >= 0
            and all(map(math.isfinite, (option.priority, *option.recollection)))
        ):
            raise AigencError(
                f"{label} gave the option {option!r}. Give an Option with a kind among {tuple(kinds)}, "
                f"an action below {n_actions}, a target below {n_nodes}, and no NaN or infinite number."
            )
