"""Gymnasium's vector envs, on one memory."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
from gymnasium.vector import SyncVectorEnv, VectorEnv, VectorWrapper

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.wrappers.base import COMMITS, check_count
from aigenc_wrappers.wrappers.sharing import DEAD_WORKER, MemoryHub
from aigenc_wrappers.wrappers.stack import wrap

EnvSource = str | Callable[[], gym.Env[Any, Any]]
MAX_ENVS = 1024


def make_env(source: EnvSource | gym.Env[Any, Any], **kwargs: Any) -> gym.Env[Any, Any]:
    """An env from an id (MiniGrid's and ours need no import), a factory, or itself."""
    if isinstance(source, gym.Env):
        return source
    if callable(source):
        return source(**kwargs)
    if not isinstance(source, str):
        raise AigencError(f"Expected an env, its id or a function that makes one, not a {type(source).__name__}.")
    import minigrid  # noqa: F401

    import aigenc_envs  # noqa: F401 (registers ids)

    try:
        *packages, _ = source.split(":")
        if len(packages) > 1 or not all(package[:1].isidentifier() for package in packages):
            raise gym.error.Error("Only one package's name may come before a colon.")
        return gym.make(source, **kwargs)
    except (gym.error.Error, ImportError) as error:
        raise AigencError(
            f"Cannot make the env {source!r}: {error} Check the id, with its version, as in MiniGrid-DoorKey-8x8-v0. "
            "If another package registers it, write 'package:Name-v0'."
        ) from error


def check_source(source: Any, n_envs: int) -> None:
    check_count("n_envs", n_envs, 1, MAX_ENVS)
    if isinstance(source, gym.Env):
        raise AigencError("Several envs cannot be made from one. Pass its id, or a function that makes a new one.")


def wrapped_factory(
    source: EnvSource, n_envs: int, settings: dict[str, Any], env_kwargs: dict[str, Any] | None = None
) -> Callable[..., gym.Env[Any, Any]]:
    """A function that makes one of several wrapped envs, each with parts of its own. `under` wraps the bare env."""
    check_source(source, n_envs)
    return functools.partial(_make_wrapped, functools.partial(make_env, source, **env_kwargs or {}), settings)


def _make_wrapped(make: Callable[[], Any], settings: dict[str, Any], under: Any = lambda env: env) -> gym.Env[Any, Any]:
    own = {name: copy.deepcopy(settings[name]) for name in ("perceiver", "providers", "completion") if name in settings}
    return wrap(under(make()), **settings | own)


class ShareMemory(VectorWrapper):
    """Keeps one memory, `.memory`, across a `SyncVectorEnv` or `AsyncVectorEnv` of wrapped envs."""

    def __init__(self, env: VectorEnv[Any, Any, Any], memory: Memory | None = None) -> None:
        super().__init__(env)
        self._hub = MemoryHub(functools.partial(env.unwrapped.call, "call_on_stack"), memory)  # type: ignore[attr-defined]
        self.memory = self._hub.memory

    def reset(self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None) -> Any:
        self._hub.publish()
        return self.env.reset(seed=seed, options=options)  # type: ignore[arg-type]

    def step(self, actions: Any) -> Any:
        try:
            self._hub.publish()
            *results, infos = self.env.step(actions)
        except (EOFError, ConnectionError) as error:
            raise AigencError(DEAD_WORKER) from error
        for holder in (infos, infos.get("final_info", {})):
            holder.pop(f"_{COMMITS}", None)
            self._hub.merge(holder.pop(COMMITS, ()))
        return *results, infos


def make_vector_env(
    env: EnvSource,
    n_envs: int,
    memory: Memory | None = None,
    vector_env_cls: Callable[..., VectorEnv[Any, Any, Any]] = SyncVectorEnv,
    **wrap_kwargs: Any,
) -> ShareMemory:
    """A Gymnasium vector env of wrapped envs that share one memory. For SB3, use `sb3.make_vec_env`."""
    factory = wrapped_factory(env, n_envs, wrap_kwargs)
    return ShareMemory(vector_env_cls([factory] * n_envs), Memory() if memory is None else memory)
