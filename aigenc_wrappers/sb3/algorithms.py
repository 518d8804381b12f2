"""The thirteen stock algorithms, and their settings for the stack."""

import copy
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import sb3_contrib
import stable_baselines3 as sb3
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.buffers import DictReplayBuffer, DictRolloutBuffer, ReplayBuffer, RolloutBuffer
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from aigenc_wrappers.devices import find_device
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.packing import Layout, layout_of
from aigenc_wrappers.sb3 import policies
from aigenc_wrappers.sb3.buffers import COUNTERPARTS
from aigenc_wrappers.sb3.extractor import GraphExtractor, extractor_work
from aigenc_wrappers.sb3.plain import plain_settings
from aigenc_wrappers.sb3.vec_env import Recast, as_vec_env, call_on_stacks, refuse_normalising, sharing_of
from aigenc_wrappers.wrappers import PackGraph


class Algorithm(NamedTuple):
    stock: type[BaseAlgorithm]
    policy: Any
    """None for the stock policy."""
    actions: type[gym.Space[Any]] | None
    """The one kind of action space that it takes, if it is particular."""
    settings: dict[str, Any]
    rollout: int = 0
    """Decisions in a rollout, over all envs."""
    flat: bool = False


_HEADS = {"net_arch": {"pi": [], "vf": [64]}, "ortho_init": False}
_ON_POLICY = {"gae_lambda": 0.8, "policy_kwargs": _HEADS}
_PPO = _ON_POLICY | {"batch_size": 64, "n_epochs": 4, "learning_rate": 1e-3}
_REPLAY = {"buffer_size": 100_000, "batch_size": 64, "learning_starts": 0, "learning_rate": 3e-4}
_Q = _REPLAY | {"exploration_initial_eps": 0.01, "exploration_final_eps": 0.01, "target_update_interval": 500}
_ACTOR_CRITIC = _REPLAY | {"policy_kwargs": {"net_arch": [64, 64]}}
_STOCK_BATCH = 256
_DISCRETE, _BOX = gym.spaces.Discrete, gym.spaces.Box
_BEYOND: dict[str, Any] = {"maskable_ppo": _BOX, "ars": gym.spaces.MultiDiscrete | gym.spaces.MultiBinary}

ALGORITHMS = {
    "ppo": Algorithm(sb3.PPO, policies.SlotPolicy, None, _PPO, rollout=256),
    "a2c": Algorithm(sb3.A2C, policies.SlotPolicy, None, _ON_POLICY, rollout=64),
    "maskable_ppo": Algorithm(sb3_contrib.MaskablePPO, policies.MaskableSlotPolicy, None, _PPO, rollout=256),
    "recurrent_ppo": Algorithm(
        sb3_contrib.RecurrentPPO,
        policies.RecurrentSlotPolicy,
        None,
        _PPO | {"policy_kwargs": _HEADS | {"lstm_hidden_size": 32}},
        rollout=256,
    ),
    "trpo": Algorithm(sb3_contrib.TRPO, policies.SlotPolicy, None, _ON_POLICY, rollout=256),
    "dqn": Algorithm(sb3.DQN, policies.SlotDQNPolicy, _DISCRETE, _Q | {"policy_kwargs": {"net_arch": [32]}}),
    "qrdqn": Algorithm(
        sb3_contrib.QRDQN,
        policies.SlotQRDQNPolicy,
        _DISCRETE,
        _Q | {"policy_kwargs": {"net_arch": [32], "n_quantiles": 16}},
    ),
    "sac": Algorithm(sb3.SAC, None, _BOX, _ACTOR_CRITIC),
    "td3": Algorithm(sb3.TD3, None, _BOX, _ACTOR_CRITIC),
    "ddpg": Algorithm(sb3.DDPG, None, _BOX, _ACTOR_CRITIC),
    "tqc": Algorithm(sb3_contrib.TQC, None, _BOX, _ACTOR_CRITIC),
    "crossq": Algorithm(sb3_contrib.CrossQ, None, _BOX, _ACTOR_CRITIC, flat=True),
    "ars": Algorithm(
        sb3_contrib.ARS,
        policies.SlotARSPolicy,
        None,
        {"zero_policy": False, "n_delta": 4, "delta_std": 0.02, "policy_kwargs": {"net_arch": []}},
    ),
}


def make_model(algo: str, env: gym.Env[Any, Any] | VecEnv, seed: int | None = None, **overrides: Any) -> Any:
    """An instance of the stock class, with settings that suit the stack. `learn(n)` counts decisions.

    Args:
        algo: A key of `ALGORITHMS`, such as "ppo".
        env: A wrapped env, or a VecEnv of them. The model sees it through whatever spaces the algorithm needs.
        overrides: For the stock class. `policy_kwargs` are merged with ours. `device="auto"`, the default, is a GPU
            only if a batch is large enough to gain from one.
    """
    venv = adapted(algo, env)
    settings = algo_kwargs(algo, venv, seed=seed, **overrides)
    work = batch_work(settings | {"observation_space": venv.observation_space, "n_envs": venv.num_envs})
    settings["device"] = find_device(settings.get("device", "auto"), work=work)
    return attach(ALGORITHMS[algo].stock(env=venv, **settings))


def batch_work(settings: dict[str, Any]) -> float | None:
    """The extractor's multiply-adds for a batch, from a model's attributes. None if it is not our extractor."""
    policy = settings.get("policy_kwargs", {})
    if policy.get("features_extractor_class") is not GraphExtractor:
        return None
    usual = _STOCK_BATCH if "buffer_size" in settings else settings.get("n_steps", 1) * settings["n_envs"]
    work = extractor_work(layout_of(settings["observation_space"]), **policy.get("features_extractor_kwargs") or {})
    return (settings.get("batch_size") or usual) * work


def adapted(algo: str, env: gym.Env[Any, Any] | VecEnv) -> VecEnv:
    """The envs on one memory, seen through the spaces that the algorithm needs."""
    algorithm = _named(algo)
    venv = as_vec_env(env)
    layout = layout_of(venv.observation_space)
    actions = _action_space(algo, venv.action_space, layout)
    if algorithm.flat and layout.goals:
        raise AigencError(f"{algo} takes only one flat Box, which cannot hold a goal env's keys. Use sac or tqc.")
    if actions != venv.action_space or algorithm.flat > layout.flat:
        venv = Recast(venv, actions, algorithm.flat)
    return venv


def attach(model: BaseAlgorithm) -> BaseAlgorithm:
    """What a constructor's arguments cannot do: log the stack's figures, and discount in RecurrentPPO."""
    if shared := sharing_of(model.env):
        shared.log_to(model)
    return discount_options(model) if isinstance(model, sb3_contrib.RecurrentPPO) else model


def discount_options(model: Any) -> Any:
    """Make an on-policy model discount by primitive steps. RecurrentPPO, built or loaded by hand, needs this."""
    buffer = model.rollout_buffer
    if layout_of(model.observation_space).has_options:
        buffer.__class__ = COUNTERPARTS.get(type(buffer), type(buffer))
    return model


def algo_kwargs(algo: str, env: gym.Env[Any, Any] | VecEnv, **overrides: Any) -> dict[str, Any]:
    """The settings of `make_model`, the policy among them: `PPO(env=env, **algo_kwargs("ppo", env))`."""
    algorithm, layout = _named(algo), layout_of(env.observation_space)
    _check_fit(algo, env, layout)
    n_envs = env.num_envs if isinstance(env, VecEnv) else 1
    settings = plain_settings(algo, layout, n_envs) if layout.is_plain else _settings_for_options(algo, n_envs)
    settings["policy"] = algorithm.policy or ("MlpPolicy" if layout.flat else "MultiInputPolicy")
    settings["policy_kwargs"] |= {"features_extractor_class": GraphExtractor} | (
        overrides.pop("policy_kwargs", None) or {}
    )
    if algo in ("td3", "ddpg"):
        shape = env.action_space.shape or ()
        settings["action_noise"] = NormalActionNoise(np.zeros(shape), np.full(shape, 0.1))
    if algo != "ars":
        settings["gamma"] = call_on_stacks(env, _gamma)[0] if isinstance(env, VecEnv) else env.get_wrapper_attr("gamma")
    settings |= overrides
    return _with_option_buffer(algo, settings, layout) if layout.has_options else settings


def _settings_for_options(algo: str, n_envs: int) -> dict[str, Any]:
    algorithm = ALGORITHMS[algo]
    settings = copy.deepcopy(algorithm.settings)
    if algorithm.rollout:
        settings["n_steps"] = max(algorithm.rollout // n_envs, 8)
    if algo in ("ppo", "maskable_ppo"):  # whole minibatches, whatever the number of envs
        settings["n_steps"] -= settings["n_steps"] % 4
        settings["batch_size"] = settings["n_steps"] * n_envs // 4
    if issubclass(algorithm.stock, OffPolicyAlgorithm):
        settings["train_freq"] = max(8 // n_envs, 1)
    return settings


def _with_option_buffer(algo: str, settings: dict[str, Any], layout: Layout) -> dict[str, Any]:
    """Swap the stock buffer, the default or the one asked for, for its counterpart that discounts options."""
    default: type[Any]
    if issubclass(ALGORITHMS[algo].stock, OffPolicyAlgorithm):
        key, default = "replay_buffer_class", ReplayBuffer if layout.flat else DictReplayBuffer
        settings["replay_buffer_kwargs"] = (settings.get("replay_buffer_kwargs") or {}) | {"gamma": settings["gamma"]}
    elif algo == "maskable_ppo":
        key, default = "rollout_buffer_class", MaskableRolloutBuffer if layout.flat else MaskableDictRolloutBuffer
    elif algo in ("recurrent_ppo", "ars"):
        return settings
    else:
        key, default = "rollout_buffer_class", RolloutBuffer if layout.flat else DictRolloutBuffer
    asked = settings.get(key) or default
    if asked not in COUNTERPARTS and not issubclass(asked, tuple(COUNTERPARTS.values())):
        raise AigencError(
            f"{asked.__name__} would discount an option as one step. "
            f"Derive it from aigenc_wrappers.sb3.buffers.{COUNTERPARTS[default].__name__}."
        )
    return settings | {key: COUNTERPARTS.get(asked, asked)}


def _named(algo: str) -> Algorithm:
    if algo not in ALGORITHMS:
        raise AigencError(f"There is no algorithm named {algo!r}. Choose from {', '.join(ALGORITHMS)}.")
    return ALGORITHMS[algo]


def _action_space(algo: str, actions: gym.Space[Any], layout: Layout) -> gym.Space[Any]:
    """`PackGraph` takes a choice either as a number or as bids, so an algorithm may be shown either space."""
    if ALGORITHMS[algo].actions is _BOX and isinstance(actions, gym.spaces.Discrete):
        return gym.spaces.Box(-1, 1, (int(actions.n),), np.float32)
    if ALGORITHMS[algo].actions is _DISCRETE and isinstance(actions, gym.spaces.Box) and layout.n_actions:
        return gym.spaces.Discrete(layout.n_slots)
    return actions


def _check_fit(algo: str, env: gym.Env[Any, Any] | VecEnv, layout: Layout) -> None:
    algorithm = ALGORITHMS[algo]
    if isinstance(env, VecEnv):
        refuse_normalising(env)
    if algorithm.actions is not None and not isinstance(env.action_space, algorithm.actions):
        raise AigencError(
            f"{algo} needs {algorithm.actions.__name__} actions, not {env.action_space}. If the env's own are "
            f"Discrete, wrap it with actions={algorithm.actions.__name__.lower()!r}; if not, choose another algorithm."
        )
    if isinstance(env.action_space, _BEYOND.get(algo, ())):
        raise AigencError(f"{algo} cannot take the actions {env.action_space}. Use ppo, which takes any.")
    if algorithm.flat and not layout.flat:
        raise AigencError(f"{algo} takes only one flat Box. Wrap the env with layout='flat', or use make_model.")


def _gamma(stack: PackGraph) -> float:
    return stack.gamma
