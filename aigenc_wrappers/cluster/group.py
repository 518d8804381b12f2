"""What runs inside a worker: a few envs, stepped in turn. It keeps SB3's conventions without importing SB3."""

import pickle
from collections.abc import Callable, Container
from typing import Any

import cloudpickle
import gymnasium as gym

WORKER_LOST = "worker_lost"
"""In the `info` of an episode that ended because its worker died."""


def request(method: str, *arguments: Any) -> bytes:
    """A call on an `EnvGroup`. It travels as bytes, since Ray would hand over a memory's arrays read-only."""
    pickled: bytes = cloudpickle.dumps((method, arguments))
    return pickled


class EnvGroup:
    """Envs that are given the same memory in one request share one copy of it."""

    def __init__(self) -> None:
        self._envs: dict[int, gym.Env[Any, Any]] = {}
        self._fresh: list[tuple[Any, dict[str, Any]]] = []

    def serve(self, *requests: bytes) -> Any:
        """Carries out the requests in order, and answers the last."""
        for method, arguments in map(pickle.loads, requests):
            answer = getattr(self, method)(*arguments)
        return cloudpickle.dumps(answer)

    def build(self, factories: dict[int, Callable[[], gym.Env[Any, Any]]]) -> None:
        self._envs = {rank: factory() for rank, factory in factories.items()}

    def reset(self, seeds: list[int | None], options: list[dict[str, Any]]) -> list[tuple[Any, dict[str, Any]]]:
        self._fresh = []
        return [env.reset(seed=seeds[rank], options=options[rank] or None) for rank, env in self._envs.items()]

    def take_over(self, seeds: list[int | None]) -> None:
        """Start new episodes in a dead worker's place. The next step takes no action, and truncates the old ones."""
        self._fresh = self.reset(seeds, [{}] * len(seeds))

    def step(self, actions: Any) -> list[tuple[Any, float, bool, dict[str, Any], dict[str, Any] | None]]:
        """For each env: observation, reward, whether it ended, info, and the next episode's first info."""
        if fresh := self._fresh:
            self._fresh, lost = [], {WORKER_LOST: True, "TimeLimit.truncated": True, "primitive_steps": 0}
            return [(observation, 0.0, True, dict(lost), first_info) for observation, first_info in fresh]
        return [_step(env, action) for env, action in zip(self._envs.values(), actions, strict=True)]

    def each(self, ranks: Container[int], function: Callable[..., Any], *arguments: Any) -> dict[int, Any]:
        return {rank: function(env, *arguments) for rank, env in self._envs.items() if rank in ranks}


def _step(env: gym.Env[Any, Any], action: Any) -> tuple[Any, float, bool, dict[str, Any], dict[str, Any] | None]:
    observation, reward, terminated, truncated, info = env.step(action)
    info, first_info = info | {"TimeLimit.truncated": truncated and not terminated}, None
    if terminated or truncated:
        info["terminal_observation"] = observation
        observation, first_info = env.reset()
    return observation, float(reward), terminated or truncated, info, first_info


# Functions for `each`.


def get_attr(env: gym.Env[Any, Any], name: str) -> Any:
    return env.get_wrapper_attr(name)


def has_attr(env: gym.Env[Any, Any], name: str) -> bool:
    return env.has_wrapper_attr(name)


def call_method(env: gym.Env[Any, Any], name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    return env.get_wrapper_attr(name)(*arguments, **keywords)


def is_wrapped(env: gym.Env[Any, Any], module: str, name: str) -> bool:
    """By the class's name, because unpickling SB3's `Monitor` would import torch."""
    while isinstance(env, gym.Wrapper):
        if any((kind.__module__, kind.__qualname__) == (module, name) for kind in type(env).__mro__):
            return True
        env = env.env
    return False
