"""Our environments. Importing this registers them as `AIGenC/...`."""

import gymnasium as gym

from aigenc_envs.sealed import SealedMiniGrid

__all__ = ["SealedMiniGrid"]

gym.register("AIGenC/SealedMiniGrid-v0", entry_point="aigenc_envs.sealed:SealedMiniGrid")
