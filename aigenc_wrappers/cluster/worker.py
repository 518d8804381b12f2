"""The owner's handle on an `EnvGroup` that runs as a Ray actor."""

import functools
import math
import pickle
from typing import Any

from aigenc_wrappers.cluster.connection import require
from aigenc_wrappers.cluster.group import EnvGroup

_INLINE_BYTES = 100_000  # Ray stores any larger argument as an object, once for each call that it is passed to


class WorkerLost(Exception):
    """The actor, or its machine, has died."""


def free_cpus() -> int:
    return int(require().available_resources().get("CPU", 0))


def cpu_share(n_workers: int, free: int) -> float:
    """One CPU each, or less if that is what lets them all start now. Ray counts in ten-thousandths."""
    return math.floor(10_000 / math.ceil(n_workers / free)) / 10_000 if free else 0


def for_all(request: bytes) -> Any:
    """A request that many workers get. A large one then crosses to each machine only once."""
    return require().put(request) if len(request) > _INLINE_BYTES else request


class Worker:
    """`posted` holds requests that need no answer, which go with the next one that is sent."""

    def __init__(self, ranks: range, build: bytes, options: dict[str, Any]) -> None:
        self.ranks, self._build = ranks, build
        self.deaths = 0
        """Since one of its episodes last ended."""
        self._ray = require()
        self.start(options)

    def start(self, options: dict[str, Any]) -> None:
        self._actor = _actor_class().options(**options).remote()
        self.posted: list[Any] = [self._build]

    def send(self, request: Any) -> None:
        self.request, self._answer = request, self._actor.serve.remote(*self.posted, request)
        self.posted = []

    def receive(self) -> Any:
        """An error in an env is raised as itself, with the worker's traceback as its cause."""
        errors = self._ray.exceptions
        try:
            answer = self._ray.get(self._answer)
        except errors.RayTaskError as error:
            raise error.cause from error
        except (errors.RayActorError, errors.ObjectLostError, errors.OutOfMemoryError, errors.NodeDiedError) as error:
            raise WorkerLost(str(error)) from error
        return pickle.loads(answer)

    def kill(self) -> None:
        self._ray.kill(self._actor)


@functools.cache
def _actor_class() -> Any:
    return require().remote(EnvGroup)
