"""SB3's vector envs, on one memory."""

import dataclasses
import functools
import os
import time
import warnings
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import gymnasium as gym
import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.env_util import is_wrapped
from stable_baselines3.common.monitor import Monitor, ResultsWriter
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecEnv,
    VecEnvWrapper,
    VecNormalize,
    unwrap_vec_wrapper,
)

from aigenc_wrappers.cluster.group import WORKER_LOST
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.packing import layout_of
from aigenc_wrappers.sb3.logs import StackLog
from aigenc_wrappers.sb3.ray_vec_env import RayVecEnv
from aigenc_wrappers.sb3.workers import watch
from aigenc_wrappers.wrappers import PackGraph
from aigenc_wrappers.wrappers.base import COMMITS, ENDED_ABOVE
from aigenc_wrappers.wrappers.sharing import Call, MemoryHub
from aigenc_wrappers.wrappers.stack import Recipe
from aigenc_wrappers.wrappers.vector import EnvSource, make_env, wrapped_factory

VEC_NORMALIZE = (
    "VecNormalize would rescale the graph's masks and indices, and the rewards inside options. "
    "Remove it: the features are already scaled, and a reward wrapper can go under aigenc.wrap."
)


def make_vec_env(
    env: EnvSource,
    n_envs: int,
    memory: Memory | None = None,
    seed: int | None = None,
    vec_env_cls: Callable[..., VecEnv] | None = None,
    vec_env_kwargs: dict[str, Any] | None = None,
    *,
    env_kwargs: dict[str, Any] | None = None,
    monitor_dir: str | os.PathLike[str] | None = None,
    **wrap_kwargs: Any,
) -> MemoryVecEnv:
    """`n_envs` wrapped envs that share one memory, and report their episodes as a `Monitor` under the options does.

    Args:
        env: An id, or a function that makes an unwrapped env.
        vec_env_cls: `DummyVecEnv` (the default), `SubprocVecEnv` or `RayVecEnv`.
        vec_env_kwargs: For that class, such as `{"start_method": "spawn"}`.
        env_kwargs: For `gym.make`, or for the function.
        monitor_dir: A folder for each env's `Monitor` file.
        wrap_kwargs: For `wrap`.
    """
    factory = wrapped_factory(env, n_envs, wrap_kwargs, env_kwargs)
    if memory is not None and not isinstance(memory, Memory):
        raise AigencError(f"memory must be a Memory, not {memory!r}. Open a saved one with Memory.load(path).")
    if vec_env_cls not in (None, DummyVecEnv):
        factory().close()  # a mistake raised in a worker would reach the user as a bare EOFError
    files = [None if monitor_dir is None else str(Path(monitor_dir, str(rank))) for rank in range(n_envs)]
    factories: list[Any] = [functools.partial(factory, functools.partial(monitored, file=file)) for file in files]
    # In a Ray worker a Monitor would load torch, write on another machine, and empty its file at a restart.
    if on_ray := isinstance(vec_env_cls, type) and issubclass(vec_env_cls, RayVecEnv):
        factories = [factory] * n_envs
    venv = (vec_env_cls or DummyVecEnv)(factories, **vec_env_kwargs or {})
    if seed is not None:
        venv.seed(seed)
    return MemoryVecEnv(venv, Memory() if memory is None else memory, [file for file in files if file and on_ray])


def monitored(env: EnvSource | gym.Env[Any, Any], file: str | None = None) -> gym.Env[Any, Any]:
    env = make_env(env)
    return env if file is None and is_wrapped(env, Monitor) else Monitor(env, file)


def as_vec_env(env: gym.Env[Any, Any] | VecEnv) -> VecEnv:
    """A wrapped env, or any VecEnv of them, as a VecEnv that keeps its envs on one memory."""
    if not isinstance(env, gym.Env | VecEnv):
        raise AigencError(
            f"Expected a wrapped env or an SB3 VecEnv of them, not {env!r}. "
            "Make one with aigenc.wrap(gym.make(id)) or aigenc_wrappers.sb3.make_vec_env(id, n_envs)."
        )
    layout_of(env.observation_space)
    venv = env if isinstance(env, VecEnv) else DummyVecEnv([lambda: env])
    return venv if sharing_of(venv) else MemoryVecEnv(venv)


def sharing_of(venv: VecEnv | None) -> MemoryVecEnv | None:
    return None if venv is None else cast(MemoryVecEnv | None, unwrap_vec_wrapper(venv, MemoryVecEnv))


def call_on_stacks(venv: VecEnv, function: Callable[..., Any], *arguments: Any) -> list[Any]:
    return venv.env_method("call_on_stack", function, *arguments)


def refuse_normalising(venv: VecEnv) -> None:
    normaliser = unwrap_vec_wrapper(venv, VecNormalize)
    if isinstance(normaliser, VecNormalize) and (normaliser.norm_obs or normaliser.norm_reward):
        raise AigencError(VEC_NORMALIZE)


def check_training_env(venv: VecEnv) -> None:
    refuse_normalising(venv)
    if any(call_on_stacks(venv, _is_frozen)):
        warnings.warn(
            "This model is training on a frozen memory, so only its policy learns. For the memory to learn too, "
            "give the envs the memory itself, not memory.frozen() or sb3.wrap_like.",
            stacklevel=2,
        )


def _is_frozen(stack: PackGraph) -> bool:
    return stack.memory.is_frozen


class MemoryVecEnv(VecEnvWrapper):
    """Keeps a VecEnv's envs on one memory, `.memory`, counts `.primitive_steps`, and logs for a model.

    Args:
        monitor_files: One for each env, if they have no `Monitor` of their own to write it.
    """

    def __init__(self, venv: VecEnv, memory: Memory | None = None, monitor_files: Sequence[str] = ()) -> None:
        super().__init__(venv)
        workers, self._call = self.unwrapped, functools.partial(call_on_stacks, venv)
        post = watch(workers) if isinstance(workers, SubprocVecEnv) else None
        self._hub = MemoryHub(self._call, memory, workers.post if isinstance(workers, RayVecEnv) else post)
        if isinstance(workers, RayVecEnv):
            workers.on_restart = self._prepare_new_worker
        self.memory = self._hub.memory
        # Asked for now, so that a model can still be saved once its workers are closed or dead.
        self.recipe: Recipe = call_on_stacks(venv, Recipe.of)[0]
        self.primitive_steps = 0
        self.last_infos: list[dict[str, Any]] = []  # for callbacks, to which ARS does not show them
        self._log = StackLog(self.memory, self._call)
        self._model: Callable[[], BaseAlgorithm | None] = lambda: None
        self._start, self._returns, self._lengths = time.time(), np.zeros(self.num_envs), np.zeros(self.num_envs, int)
        self._monitor_files = [ResultsWriter(file, {"t_start": self._start}) for file in monitor_files]

    def _prepare_new_worker(self, post: Call) -> None:
        self._hub.install(post)
        self._log = StackLog(self.memory, self._call)  # the dead worker's counts are gone

    def close(self) -> None:
        for file in self._monitor_files:
            file.close()
        self.venv.close()

    def log_to(self, model: BaseAlgorithm) -> None:
        self._model = weakref.ref(model)

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: Any = None) -> list[bool]:
        # It reports episodes as a Monitor would, and `evaluate_policy` asks this before it trusts those reports.
        return [wrapped or wrapper_class is Monitor for wrapped in self.venv.env_is_wrapped(wrapper_class, indices)]

    def reset(self) -> Any:
        self._returns[:], self._lengths[:] = 0, 0
        self._hub.publish()
        return self.venv.reset()

    def step_async(self, actions: Any) -> None:
        self._hub.publish()
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        self._hub.merge(info.pop(COMMITS, None) for info in infos)
        self._hub.publish()  # now, so that workers can merge while the policy thinks
        self.last_infos = infos
        steps = [info["primitive_steps"] for info in infos]
        self.primitive_steps += sum(steps)
        self._returns += rewards
        self._lengths += steps
        for i in np.flatnonzero(dones):
            if WORKER_LOST in infos[i]:
                self._clear_last_option(infos[i]["terminal_observation"])
            else:
                self._report_episode(i, infos[i])
            self._returns[i], self._lengths[i] = 0, 0
        if (logger := getattr(self._model(), "_logger", None)) is not None:
            self._log.record(logger, self.primitive_steps)
        return observations, rewards, dones, infos

    def _report_episode(self, i: Any, info: dict[str, Any]) -> None:
        """As a Monitor under the options would; one above them has counted decisions."""
        if "is_success" not in info and not self.memory.is_frozen:
            raise AigencError(ENDED_ABOVE)
        episode = info.setdefault("episode", {"r": float(self._returns[i]), "t": time.time() - self._start})
        episode["l"] = int(max(episode.get("l", 0), self._lengths[i]))
        if self._monitor_files:
            self._monitor_files[i].write_row({column: episode[column] for column in "rlt"})

    def _clear_last_option(self, observation: Any) -> None:
        """A lost episode ends on the observation before, whose rewards a replay buffer has already had."""
        layout = layout_of(self.observation_space)
        if "last_option" in layout.fields:
            layout.read(observation, "last_option")[:] = 0


class Recast(VecEnvWrapper):
    """Shows an algorithm the kind of spaces that it needs, and leaves the envs themselves as they are."""

    def __init__(self, venv: VecEnv, action_space: gym.Space[Any], flat: bool) -> None:
        self._layout = layout_of(venv.observation_space)
        self._shown = dataclasses.replace(self._layout, flat=flat or self._layout.flat)
        super().__init__(venv, self._shown.space(), action_space)

    def reset(self) -> Any:
        return self._recast(self.venv.reset())

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        for info in infos:
            if "terminal_observation" in info:
                info["terminal_observation"] = self._recast(info["terminal_observation"])
        return self._recast(observations), rewards, dones, infos

    def _recast(self, observations: Any) -> Any:
        return observations if self._shown.flat == self._layout.flat else self._shown.join(observations)
