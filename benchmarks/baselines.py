"""Learners on primitive actions, with nothing of ours in them."""

import gymnasium as gym
import numpy as np
from measure import N_ENVS
from minigrid.wrappers import FlatObsWrapper
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from torch import nn

_OFFSETS, _CHANNELS = np.array([0, 11, 17]), 20  # MiniGrid has 11 types, 6 colours and 3 states
_TUNED = {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "learning_rate": 1e-3, "ent_coef": 0.001}
BONUS = 0.01  # on DoorKey-6x6, seeds 0 and 100, this beat 0.002, and 0.001 or 0.005 over the root of the count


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


class EpisodicBonus(gym.Wrapper):
    """Rewards a view whose count in this episode is one. Goes above the meter, which never sees the bonus."""

    def reset(self, **kwargs):
        observation, info = self.env.reset(**kwargs)
        self.seen = {observation["image"].tobytes()}
        return observation, info

    def step(self, action):
        observation, reward, *rest = self.env.step(action)
        view = observation["image"].tobytes()
        bonus = BONUS * (view not in self.seen)
        self.seen.add(view)
        return observation, reward + bonus, *rest


def _on_cells(algorithm, policy, make_env, seed, **policy_kwargs):
    envs = DummyVecEnv([lambda: OneHotCells(make_env())] * N_ENVS)
    policy_kwargs |= {"features_extractor_class": SmallCnn, "net_arch": [64]}
    return algorithm(policy, envs, seed=seed, device="cpu", policy_kwargs=policy_kwargs, **_TUNED)


def cnn_ppo(make_env, seed):
    return _on_cells(PPO, "MlpPolicy", make_env, seed)


def bonus_ppo(make_env, seed):
    return cnn_ppo(lambda: EpisodicBonus(make_env()), seed)


def recurrent_cnn_ppo(make_env, seed):
    return _on_cells(RecurrentPPO, "MlpLstmPolicy", make_env, seed, lstm_hidden_size=64)


def zoo_ppo(make_env, seed):
    """rl-zoo3's MiniGrid recipe. Without the cast, the buffer truncates normalised observations to uint8."""
    envs = DummyVecEnv([lambda: gym.wrappers.DtypeObservation(FlatObsWrapper(make_env()), np.float32)] * N_ENVS)
    settings = {"n_steps": 128, "batch_size": 64, "n_epochs": 10, "learning_rate": 2.5e-4}
    return PPO("MlpPolicy", VecNormalize(envs), seed=seed, device="cpu", **settings)


BASELINES = {"cnn ppo": cnn_ppo, "bonus ppo": bonus_ppo, "zoo ppo": zoo_ppo, "recurrent cnn ppo": recurrent_cnn_ppo}
