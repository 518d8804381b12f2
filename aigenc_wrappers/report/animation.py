"""A GIF of one episode, with a frame for every primitive step."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image
from stable_baselines3.common.base_class import BaseAlgorithm

from aigenc_wrappers.files import atomic_write
from aigenc_wrappers.sb3.evaluation import FRESH_SEED, play
from aigenc_wrappers.sb3.runs import wrap_like
from aigenc_wrappers.wrappers.vector import EnvSource, make_env

_MAX_FRAMES = 300
_FRAME_MS, _LAST_FRAME_MS = 120, 1200


def draw_episode(model: BaseAlgorithm, source: EnvSource, path: Path) -> bool:
    """False if the env cannot render."""
    with make_env(source) as env:
        if "rgb_array" not in env.metadata.get("render_modes", ()):
            return False
    with _Camera(make_env(source, render_mode="rgb_array")) as camera:
        for _ in play(model, wrap_like(model, camera), FRESH_SEED):
            if len(camera.frames) == _MAX_FRAMES:
                break
    first, *rest = camera.frames
    with atomic_write(path) as file:
        durations = [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
        first.save(file, format="GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return True


class _Camera(gym.ObservationWrapper[Any, Any, Any]):
    def __init__(self, env: gym.Env[Any, Any]) -> None:
        super().__init__(env)
        self.frames: list[Image.Image] = []

    def observation(self, observation: Any) -> Any:
        if len(self.frames) < _MAX_FRAMES:
            self.frames.append(Image.fromarray(np.asarray(self.render())))
        return observation
