"""Scoring a model without teaching its memory."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.base_class import BaseAlgorithm

from aigenc_wrappers.sb3.runs import wrap_like
from aigenc_wrappers.wrappers.base import check_count
from aigenc_wrappers.wrappers.vector import EnvSource

FRESH_SEED = 1_000_000_000
"""The first evaluation episode's seed, far from those that people train with."""


class Evaluation(NamedTuple):
    mean_return: float
    success_rate: float
    mean_steps: float
    """Primitive steps."""
    returns: tuple[float, ...]


def evaluate(
    model: BaseAlgorithm,
    env: EnvSource | gym.Env[Any, Any],
    episodes: int = 100,
    *,
    seed: int = FRESH_SEED,
    deterministic: bool = True,
) -> Evaluation:
    """Run episodes with seeds `seed`, `seed + 1` and so on, on an unwrapped env, an id or a factory."""
    check_count("episodes", episodes, 1, 1_000_000)
    wrapped = wrap_like(model, env)
    try:
        results = []
        for episode in range(episodes):
            rewards, infos = zip(*play(model, wrapped, seed + episode, deterministic), strict=True)
            results.append((sum(rewards), infos[-1]["is_success"], sum(info["primitive_steps"] for info in infos)))
    finally:
        if not isinstance(env, gym.Env):
            wrapped.close()
    mean_return, success_rate, mean_steps = np.mean(results, axis=0).tolist()
    return Evaluation(mean_return, success_rate, mean_steps, tuple(result[0] for result in results))


def play(
    model: BaseAlgorithm, wrapped: gym.Env[Any, Any], seed: int, deterministic: bool = True
) -> Iterator[tuple[float, dict[str, Any]]]:
    """One episode's rewards and infos, decision by decision."""
    observation, _ = wrapped.reset(seed=seed)
    state, done = None, False
    while not done:
        masks = {"action_masks": wrapped.get_wrapper_attr("action_masks")()} if isinstance(model, MaskablePPO) else {}
        action, state = model.predict(observation, state, deterministic=deterministic, **masks)
        observation, reward, terminated, truncated, info = wrapped.step(action)
        done = terminated or truncated
        yield float(reward), info
