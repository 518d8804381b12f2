"""Our environments. Importing this registers them as `AIGenC/...`."""

import gymnasium as gym

from aigenc_envs.sealed import SealedMiniGrid
from aigenc_envs.tool_making import ToolMaking

__all__ = ["SealedMiniGrid", "ToolMaking"]

gym.register("AIGenC/SealedMiniGrid-v0", entry_point="aigenc_envs.sealed:SealedMiniGrid")
gym.register("AIGenC/ToolMaking-v0", entry_point="aigenc_envs.tool_making:ToolMaking")
