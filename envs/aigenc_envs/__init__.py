"""Our environments. Importing this registers them as `AIGenC/...`."""

import gymnasium as gym

from aigenc_envs.sealed import SealedMiniGrid
from aigenc_envs.sprites import Sprites
from aigenc_envs.tool_making import ToolMaking

__all__ = ["SealedMiniGrid", "Sprites", "ToolMaking"]

gym.register("AIGenC/SealedMiniGrid-v0", entry_point="aigenc_envs.sealed:SealedMiniGrid")
gym.register("AIGenC/Sprites-v0", entry_point="aigenc_envs.sprites:Sprites", max_episode_steps=50)
gym.register("AIGenC/ToolMaking-v0", entry_point="aigenc_envs.tool_making:ToolMaking")
gym.register("AIGenC/RayArena-v0", entry_point="aigenc_envs.arenas.env:RayArena")
gym.register("AIGenC/AnimalAI-v0", entry_point="aigenc_envs.animal_ai.env:AnimalAI", nondeterministic=True)
gym.register("AIGenC/ToolPhysics-v0", entry_point="aigenc_envs.tool_physics.env:ToolPhysics")
gym.register("AIGenC/LightBox-v0", entry_point="aigenc_envs.light_box:LightBox")
