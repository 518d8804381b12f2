"""Learners for tasks other than MiniGrid's cell codes, with nothing of ours in them."""

from collections import defaultdict

import gymnasium as gym
import numpy as np
from minigrid.wrappers import ImgObsWrapper, RGBImgPartialObsWrapper
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize


def _falling(start):
    return LinearSchedule(start, 0, 1)


# From rl-zoo3 2.9's hyperparams/ppo.yml and sac.yml. A task with no entry there gets its default: the stock settings.
_PPO = {
    "CartPole-v1": {
        "n_envs": 8, "n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20,
        "learning_rate": _falling(1e-3), "clip_range": _falling(0.2),
    },
    "Acrobot-v1": {"normalize": True, "n_envs": 16, "n_steps": 256, "gae_lambda": 0.94, "n_epochs": 4},
    "LunarLander-v3": {
        "n_envs": 16, "n_steps": 1024, "gae_lambda": 0.98, "gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01,
    },
}  # fmt: skip
_SAC = {"Pendulum-v1": {"learning_rate": 1e-3}}
_ATARI = {
    "n_steps": 128, "n_epochs": 4, "batch_size": 256, "learning_rate": 2.5e-4, "clip_range": 0.1, "ent_coef": 0.01,
}  # fmt: skip
STACKED_FRAMES = 4


def _with_zoo_settings(algorithm, table, make_env, seed):
    first = make_env()
    settings = dict(table.get(first.spec.id, {}))
    envs = DummyVecEnv([lambda: first] + [make_env] * (settings.pop("n_envs", 1) - 1))
    envs = VecNormalize(envs) if settings.pop("normalize", False) else envs
    return algorithm("MlpPolicy", envs, seed=seed, device="cpu", **settings)


def unwrapped_ppo(make_env, seed):
    return _with_zoo_settings(PPO, _PPO, make_env, seed)


def unwrapped_sac(make_env, seed):
    return _with_zoo_settings(SAC, _SAC, make_env, seed)


def frame_stack_ppo(make_env, seed):
    def stacked():
        one_hot = gym.wrappers.DtypeObservation(gym.wrappers.FlattenObservation(make_env()), np.float32)
        return gym.wrappers.FrameStackObservation(one_hot, STACKED_FRAMES, padding_type="zero")

    return unwrapped_ppo(stacked, seed)


def cnn_policy_ppo(make_env, seed):
    """rl-zoo3's Atari settings, whose schedules hardly move in so few steps."""
    envs = DummyVecEnv([lambda: ImgObsWrapper(RGBImgPartialObsWrapper(make_env()))] * 8)
    return PPO("CnnPolicy", envs, seed=seed, device="cpu", **_ATARI)


class QLearning:
    """Tabular. It explores by starting every value at 1."""

    env = None

    def __init__(self, make_env, seed, gamma=0.99):
        self._env, self._seed, self._gamma = make_env(), seed, gamma

    def learn(self, steps, callback):
        n_actions, rng = self._env.action_space.n, np.random.default_rng(self._seed)
        values, tries = defaultdict(lambda: np.ones(n_actions)), defaultdict(int)
        state, _ = self._env.reset(seed=self._seed)
        while not callback.ledger.finished:
            action = int((values[state] + 1e-9 * rng.random(n_actions)).argmax())
            after, reward, terminated, truncated, _ = self._env.step(action)
            target = reward + (0 if terminated else self._gamma * values[after].max())
            values[state][action] += (target - values[state][action]) * 20 / (20 + tries[state, action])
            tries[state, action] += 1
            state = self._env.reset()[0] if terminated or truncated else after


ZOO_BASELINES = {
    "unwrapped ppo": unwrapped_ppo,
    "unwrapped sac": unwrapped_sac,
    "frame-stack ppo": frame_stack_ppo,
    "CnnPolicy ppo": cnn_policy_ppo,
    "q-learning": QLearning,
}
