"""An rl-zoo3 configuration: PPO on the stack, for any MiniGrid task. See docs/rl-zoo3.md."""

import minigrid  # noqa: F401  (registers the tasks)

from aigenc_wrappers.sb3 import zoo

# rl-zoo3 uses "default" for every task without an entry of its own. The id here only shows the kind of spaces.
hyperparams = {"default": zoo.hyperparams("ppo", "MiniGrid-DoorKey-5x5-v0", n_timesteps=5_000, n_envs=4)}
