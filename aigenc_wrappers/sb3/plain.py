"""The algorithms' settings where a decision is one of the env's own actions. One set serves every task."""

import math
from typing import Any

import numpy as np

from aigenc_wrappers.packing import Layout

_ROLLOUT = 512
_REPLAY_BYTES = 4 << 30


def plain_settings(algo: str, layout: Layout, n_envs: int) -> dict[str, Any]:
    """Whatever is not named here keeps its stock value."""
    n_steps = 2 * max(_ROLLOUT // n_envs // 2, 4)
    size = sum(math.prod(field.shape) * np.dtype(field.dtype).itemsize for field in layout.fields.values())
    replay = {"buffer_size": max(min(1_000_000, _REPLAY_BYTES // (2 * size)), 2 * n_envs), "learning_rate": 1e-3}
    settings: dict[str, Any]
    match algo:
        case "ppo" | "maskable_ppo" | "recurrent_ppo":
            settings = {"n_steps": n_steps, "batch_size": n_steps * n_envs // 2, "learning_rate": 3e-3}
            settings |= {"gae_lambda": 0.93, "policy_kwargs": {"optimizer_kwargs": {"eps": 1e-5, "fused": True}}}
            if "image0" in layout.fields:  # convolutions need smaller steps, and each pass costs far more
                settings |= {"learning_rate": 3e-4, "n_epochs": 4, "ent_coef": 0.01}
        case "trpo":
            settings = {"n_steps": n_steps}
        case "a2c":
            settings = {}
        case "dqn" | "qrdqn":
            settings = replay | {"batch_size": 128, "train_freq": max(4 // n_envs, 1), "target_update_interval": 250}
        case "ars":
            settings = {"zero_policy": False, "policy_kwargs": {"net_arch": []}}
        case _:
            settings = replay | {"gradient_steps": -1}
    return {"policy_kwargs": {}} | settings
