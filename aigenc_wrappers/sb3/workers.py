"""The pipes to `SubprocVecEnv`'s workers: noticing that one has died, and posting to them without waiting."""

import functools
import pickle
from collections.abc import Callable
from multiprocessing.connection import wait
from typing import Any

from stable_baselines3.common.vec_env import SubprocVecEnv

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.wrappers.sharing import DEAD_WORKER, Call


def watch(workers: SubprocVecEnv) -> Call:
    """Make every exchange with a dead worker an error that says so. Returns a way to post to the workers' stacks.

    Left alone it is a bare EOFError or, after a fork, a hang: forked workers hold each other's pipes open.
    """
    if not isinstance(workers.remotes[0], _WatchedPipe):
        workers.remotes = tuple(_WatchedPipe(workers, index) for index in range(workers.num_envs))
    return functools.partial(_post, workers.remotes)


def _post(pipes: tuple[_WatchedPipe, ...], function: Callable[..., Any], *arguments: Any) -> None:
    message = pickle.dumps(("env_method", ("call_on_stack", (function, *arguments), {})))
    for pipe in pipes:
        pipe.post(message)


class _WatchedPipe:
    def __init__(self, workers: SubprocVecEnv, index: int) -> None:
        self._workers, self._pipe, self._process = workers, workers.remotes[index], workers.processes[index]
        self._unwanted = 0

    def send(self, message: Any) -> None:
        self._write(self._pipe.send, message)

    def post(self, pickled: bytes) -> None:
        """Send a message whose answer `recv` will skip."""
        self._write(self._pipe.send_bytes, pickled)
        self._unwanted += 1

    def recv(self) -> Any:
        while self._unwanted:
            self._read()
            self._unwanted -= 1
        return self._read()

    def _write(self, send: Callable[[Any], None], message: Any) -> None:
        if not self._process.is_alive():
            raise self._shut_down()
        try:
            send(message)
        except ConnectionError as error:
            raise self._shut_down() from error

    def _read(self) -> Any:
        if self._pipe not in wait([self._pipe, self._process.sentinel]):
            raise self._shut_down()
        try:
            return self._pipe.recv()
        except (EOFError, ConnectionError) as error:
            raise self._shut_down() from error

    def close(self) -> None:
        self._pipe.close()

    def _shut_down(self) -> AigencError:
        for process in self._workers.processes:  # or close() would wait for answers that never come
            process.terminate()
            process.join()
        self._workers.closed = True
        return AigencError(DEAD_WORKER)
