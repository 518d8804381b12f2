"""Steering a falling ball with tools that are known only by watching them act."""

from aigenc_envs.tool_physics.catalogue import catalogue
from aigenc_envs.tool_physics.env import ToolPhysics
from aigenc_envs.tool_physics.tools import Bumper, Cannon, Conveyor, Fan, Magnet, Ramp, Tool, Trampoline

__all__ = ["Bumper", "Cannon", "Conveyor", "Fan", "Magnet", "Ramp", "Tool", "ToolPhysics", "Trampoline", "catalogue"]
