"""Perceivers turn observations into concept graphs."""

from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.goal import GoalPerceiver
from aigenc_wrappers.perception.grid.perceiver import GridPerceiver
from aigenc_wrappers.perception.objects.perceiver import Objects
from aigenc_wrappers.perception.pixels.tiles.perceiver import TilePerceiver
from aigenc_wrappers.perception.rays.perceiver import RayPerceiver
from aigenc_wrappers.perception.spaces.perceiver import SpacesPerceiver
from aigenc_wrappers.perception.tools.perceiver import ToolPerceiver
from aigenc_wrappers.perception.variables.perceiver import VariablesPerceiver

__all__ = [
    "GoalPerceiver",
    "GridPerceiver",
    "Objects",
    "Perceiver",
    "RayPerceiver",
    "SpacesPerceiver",
    "TilePerceiver",
    "ToolPerceiver",
    "VariablesPerceiver",
]
