"""`AIGenC/ToolMaking-v0`: join two parts into the tool that an obstacle needs."""

from aigenc_envs.tool_making.env import ToolMaking
from aigenc_envs.tool_making.solver import solve

__all__ = ["ToolMaking", "solve"]
