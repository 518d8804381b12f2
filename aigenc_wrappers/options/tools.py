"""Options that put a tool at a place."""

import math
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, Option
from aigenc_wrappers.options.base import OptionProvider, Steps
from aigenc_wrappers.perception import Perceiver
from aigenc_wrappers.perception.tools.describe import MOST_PROSPECTS
from aigenc_wrappers.perception.tools.perceiver import ToolPerceiver

_SHARPNESS, _LOWEST = 6.0, -9.0  # in log-odds, for a log of promise; and just above a primitive action
_FAINTEST = 1e-30


class ToolOptions(OptionProvider):
    """Offers the perceiver's prospects, by their promise. While it has none, it offers places to try.

    A placement names its prospect's node and no action. An action's number means nothing once the tools and the goal
    have changed, so memory must not rank by it.
    """

    kinds = "place", "try_place"

    def attach(self, perceiver: Perceiver, action_space: gym.Space[Any]) -> bool:
        if isinstance(perceiver, ToolPerceiver):
            self._eyes = perceiver
        return isinstance(perceiver, ToolPerceiver)

    def reset(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def offer(self, graph: ConceptGraph) -> list[Option]:
        eyes = self._eyes
        if not eyes.prospects:
            places = self._rng.permutation(eyes.untried)[:MOST_PROSPECTS].tolist()
            tools = self._rng.integers(eyes.n_tools, size=len(places)).tolist()
            return [Option("try_place", self._action(*pair), untried=True) for pair in zip(tools, places, strict=True)]
        logs = [math.log(max(prospect.promise, _FAINTEST)) for prospect in eyes.prospects]
        return [
            Option("place", target=node, priority=max(_SHARPNESS * (log - logs[0]), _LOWEST))
            for node, log in enumerate(logs, start=len(graph) - len(logs))
        ]

    def run(self, option: Option, graph: ConceptGraph) -> Steps:
        if option.kind == "try_place":
            yield option.action
        else:
            prospect = self._eyes.prospects[option.target - len(graph)]
            yield self._action(prospect.tool, prospect.place)

    def _action(self, tool: int, place: int) -> int:
        return tool * self._eyes.n_places + place
