"""PPO and RecurrentPPO on RayArena's raw rays."""

import gymnasium as gym
import numpy as np
from measure import N_ENVS
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from aigenc_envs.arenas.kinds import KINDS, SIDE
from aigenc_envs.arenas.spaces import FULL_HEALTH, RAY_LENGTH, TAGS

SHARED = {"n_steps": 128, "batch_size": 256, "n_epochs": 10, "gamma": 0.98, "ent_coef": 0.01, "learning_rate": 5e-4}
SETTINGS = {
    PPO: SHARED | {"policy_kwargs": {"net_arch": [64, 64]}},
    RecurrentPPO: SHARED | {"n_epochs": 6, "policy_kwargs": {"net_arch": [64], "lstm_hidden_size": 64}},
}
# The other tags' columns are always zero in RayArena.
_COLUMNS = sorted({TAGS.index(kind.tag) for kind in KINDS.values() if kind.tag != "agent"} | {TAGS.index("arena")})
_NEAR, _FAST = 5, 15


def features(observation):
    """One vector of values near 1 in size. A hit's fraction of 200 is tiny, so it is given as a nearness."""
    rays = observation["rays"]
    nearness = _NEAR / (_NEAR + rays[:, -1:] * RAY_LENGTH)
    body = observation["health"] / FULL_HEALTH, observation["velocity"] / _FAST, observation["position"] / SIDE * 2 - 1
    return np.concatenate([(rays[:, _COLUMNS] * (0.5 + nearness)).ravel(), nearness.ravel(), rays[:1, -2], *body])


def flattened(env):
    shape = features(env.observation_space.sample()).shape
    return gym.wrappers.TransformObservation(env, features, gym.spaces.Box(-np.inf, np.inf, shape, np.float32))


def make_baseline(algorithm, factory, seed, **changes):
    settings = SETTINGS[algorithm] | changes
    settings["policy_kwargs"] = dict(settings["policy_kwargs"])
    envs = DummyVecEnv([lambda: flattened(factory())] * N_ENVS)
    envs = VecNormalize(envs, norm_obs=False, gamma=settings["gamma"])
    return algorithm("MlpPolicy" if algorithm is PPO else "MlpLstmPolicy", envs, seed=seed, device="cpu", **settings)
