"""Every agent that the benchmarks run: a function of (a factory of metered envs, a seed) that returns a model."""

import functools

import gymnasium as gym
import numpy as np
from baselines import cnn_ppo
from measure import Relay
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import aigenc_wrappers as aigenc
from aigenc_envs import SealedMiniGrid
from aigenc_wrappers import sb3

N_ENVS = 8
FORK = {"start_method": "fork"}


def stack(make_env, seed, algo="ppo", n_envs=N_ENVS, **wrap_kwargs):
    return sb3.make_model(algo, sb3.make_vec_env(make_env, n_envs, **wrap_kwargs), seed=seed, device="cpu")


def sealed(make_env, seed):
    return stack(lambda: SealedMiniGrid(make_env(), code_seed=seed), seed)


def in_subprocesses(make_env, seed):
    envs = sb3.make_vec_env(lambda: Relay(make_env()), N_ENVS, vec_env_cls=SubprocVecEnv, vec_env_kwargs=FORK)
    return sb3.make_model("ppo", envs, seed=seed, device="cpu")


def bare_ppo(make_env, seed):
    """Nothing of ours on the learner's side but the extractor."""
    envs = sb3.make_vec_env(make_env, N_ENVS)
    policy_kwargs = {"features_extractor_class": aigenc.GraphExtractor}
    return PPO("MultiInputPolicy", envs, policy_kwargs=policy_kwargs, seed=seed, device="cpu")


class Blindfold(gym.ObservationWrapper):
    """Goes under PackGraph. Takes away what memory says of each option, and every priority, and shuffles them."""

    def __init__(self, env, seed):
        super().__init__(env)
        self.rng = np.random.default_rng(seed)

    def observation(self, graph):
        options = [graph.options[i] for i in self.rng.permutation(len(graph.options))]
        options.sort(key=lambda option: option.kind == "primitive")  # these stay the first to overflow
        slots = self.rng.permutation(min(len(options), 7)).tolist() + list(range(7, len(options)))
        blank = {"priority": 0.0, "recollection": aigenc.Recollection()}
        return graph.replace(options=tuple(options[i]._replace(**blank) for i in slots))


def blindfolded(make_env, seed):
    memory = aigenc.Memory()

    def make(rank):
        env = aigenc.CompleteFromMemory(aigenc.OfferOptions(aigenc.PerceiveConcepts(make_env(), memory)))
        return aigenc.PackGraph(Blindfold(env, seed + rank))

    envs = DummyVecEnv([functools.partial(make, rank) for rank in range(N_ENVS)])
    return sb3.make_model("ppo", envs, seed=seed, device="cpu")


class RecallNothing(aigenc.Completer):
    """Leaves only working memory: what this episode has already done."""

    def complete(self, graph, recall):
        return graph


def untrained(make_env, seed):
    """The slots' priorities alone: PPO with a learning rate of zero."""
    return sb3.make_model("ppo", sb3.make_vec_env(make_env, N_ENVS), seed=seed, device="cpu", learning_rate=0.0)


AGENTS = {
    **{algo: functools.partial(stack, algo=algo) for algo in sb3.ALGORITHMS},
    "ars": functools.partial(stack, algo="ars", n_envs=1),  # it abandons the episodes of all envs but one
    "sealed": sealed,
    "subprocesses": in_subprocesses,
    "no completion": functools.partial(stack, completion=False),
    "working memory only": functools.partial(stack, completion=RecallNothing()),
    "untrained": untrained,
    "blindfolded": blindfolded,
    "bare ppo": bare_ppo,
    "cnn ppo": lambda make_env, seed: cnn_ppo(make_env, N_ENVS, seed),
}
