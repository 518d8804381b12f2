"""Noticing that a `SubprocVecEnv` worker has died."""

from multiprocessing.connection import wait
from typing import Any

from stable_baselines3.common.vec_env import SubprocVecEnv

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.wrappers.sharing import DEAD_WORKER


def watch(workers: SubprocVecEnv) -> None:
    """Make every exchange with a dead worker an error that says so.

    Left alone it is a bare EOFError or, after a fork, a hang: forked workers hold each other's pipes open.
    """
    if not isinstance(workers.remotes[0], _WatchedPipe):
        workers.remotes = tuple(_WatchedPipe(workers, index) for index in range(workers.num_envs))


class _WatchedPipe:
    def __init__(self, workers: SubprocVecEnv, index: int) -> None:
        self._workers, self._pipe, self._process = workers, workers.remotes[index], workers.processes[index]

    def send(self, message: Any) -> None:
        if not self._process.is_alive():
            raise self._shut_down()
        try:
            self._pipe.send(message)
        except ConnectionError as error:
            raise self._shut_down() from error

    def recv(self) -> Any:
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
