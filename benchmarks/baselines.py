"""PPO on one-hot cells with a small CNN: the strongest plain baseline that we found."""

import gymnasium as gym
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

_OFFSETS, _CHANNELS = np.array([0, 11, 17]), 20  # MiniGrid has 11 types, 6 colours and 3 states


class OneHotCells(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        size = env.observation_space["image"].shape[0]
        self.observation_space = gym.spaces.Box(0, 1, (_CHANNELS, size, size), np.float32)

    def observation(self, observation):
        planes = np.zeros(self.observation_space.shape, np.float32)
        np.put_along_axis(planes, (observation["image"] + _OFFSETS).transpose(2, 0, 1), 1, axis=0)
        return planes


class SmallCnn(BaseFeaturesExtractor):
    def __init__(self, observation_space):
        super().__init__(observation_space, 64)
        self.layers = nn.Sequential(
            nn.Conv2d(_CHANNELS, 16, 2), nn.ReLU(), nn.MaxPool2d(2),
            nn.Conv2d(16, 32, 2), nn.ReLU(),
            nn.Conv2d(32, 64, 2), nn.ReLU(), nn.Flatten(),
        )  # fmt: skip

    def forward(self, observations):
        return self.layers(observations)


def cnn_ppo(make_env, n_envs, seed, **overrides):
    settings = {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "learning_rate": 1e-3, "ent_coef": 0.001}
    envs = DummyVecEnv([lambda: OneHotCells(make_env())] * n_envs)
    policy_kwargs = {"features_extractor_class": SmallCnn, "net_arch": [64]}
    return PPO("MlpPolicy", envs, seed=seed, device="cpu", policy_kwargs=policy_kwargs, **settings | overrides)
