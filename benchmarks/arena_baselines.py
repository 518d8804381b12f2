"""PPO and RecurrentPPO on RayArena's raw rays."""

import gymnasium as gym
import numpy as np
from measure import N_ENVS
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

from aigenc_envs.arenas.kinds import KINDS, SIDE
from aigenc_envs.arenas.spaces import FULL_HEALTH, RAY_LENGTH, TAGS


class Encoder(BaseFeaturesExtractor):
    """A normalised layer before the LSTM, which learns very slowly from the rays themselves."""

    def __init__(self, observation_space, features_dim=64):
        super().__init__(observation_space, features_dim)
        linear = nn.Linear(observation_space.shape[0], features_dim)
        self.layers = nn.Sequential(linear, nn.LayerNorm(features_dim), nn.ReLU())

    def forward(self, observations):
        return self.layers(observations)


SHARED = {"batch_size": 256, "n_epochs": 5, "gamma": 0.95, "gae_lambda": 0.9, "ent_coef": 0.01, "learning_rate": 7e-4}
_LSTM = {"net_arch": [], "lstm_hidden_size": 64, "features_extractor_class": Encoder}
SETTINGS = {
    PPO: SHARED | {"n_steps": 128, "policy_kwargs": {"net_arch": [64, 64]}},
    RecurrentPPO: SHARED | {"n_steps": 32, "n_epochs": 4, "learning_rate": 1.5e-3, "policy_kwargs": _LSTM},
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
