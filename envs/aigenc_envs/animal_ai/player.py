"""One running player, driven through the `animalai` client."""

import atexit
import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from animalai import AnimalAIEnvironment
from mlagents_envs.base_env import ActionTuple
from mlagents_envs.exception import UnityException
from numpy.typing import NDArray

from aigenc_envs.animal_ai.episodes import blank_arena
from aigenc_envs.animal_ai.errors import PlayerError
from aigenc_envs.animal_ai.loopback import Loopback
from aigenc_envs.animal_ai.processes import ProcessTree

_GRACE_SECONDS = 3
_MAX_EMPTY_STEPS = 100
_LOG_BYTES, _LOG_LINES = 4096, 12


class Frame(NamedTuple):
    senses: dict[str, Any]
    """As the client gives them: flat rays, a float camera with its channels first, and a scalar health."""
    reward: float
    is_last: bool


class Player:
    """Starts a player. Any error in talking to it ends it, since its next answer would be to an earlier question.

    Args:
        settings: For `AnimalAIEnvironment`.
    """

    def __init__(self, path: Path, timeout: float, **settings: Any) -> None:
        self._path, self._behaviour = path, ""
        self._held = _Held(timeout)
        self._finalizer = weakref.finalize(self, self._held.release, _GRACE_SECONDS)
        with self._ended_on_error("did not start"):
            self._client = _Client(self._held, file_name=str(path), log_folder=str(self._held.logs), **settings)

    @property
    def is_running(self) -> bool:
        return self._finalizer.alive

    def begin(self, config: str) -> Frame:
        """Replace the player's arenas with those in a YAML text, and start an episode."""
        with self._ended_on_error("failed to build an arena"):
            self._client.reset(config)
            return self._next_frame(can_end=False)

    def act(self, action: NDArray[np.int32]) -> Frame:
        with self._ended_on_error("failed during an episode"):
            self._client.set_actions(self._behaviour, ActionTuple(discrete=action[None]))
            self._client.step()
            return self._next_frame(can_end=True)

    def end_of_log(self) -> str:
        for log in self._held.logs.glob("*.log"):
            with log.open("rb") as file:
                file.seek(max(log.stat().st_size - _LOG_BYTES, 0))
                if lines := file.read().decode(errors="replace").strip().splitlines():
                    return "\n".join(["Its log ends:", *lines[-_LOG_LINES:]])
        return "It wrote no log. Check that it is a build of Animal-AI, and that it runs by itself on this machine."

    def close(self) -> None:
        self._finalizer()

    def _next_frame(self, can_end: bool) -> Frame:
        """An ending comes before the first frame of the episode that the player then begins by itself."""
        for _ in range(_MAX_EMPTY_STEPS):
            for behaviour in self._client.behavior_specs:  # one for each team that the agent has been in
                deciding, ended = self._client.get_steps(behaviour)
                is_last = can_end and len(ended) > 0
                if len(steps := ended if is_last else deciding):
                    self._behaviour = behaviour
                    return Frame(self._client.get_obs_dicts(steps.obs)[0], float(steps.reward[0]), is_last)
            self._client.step()
        raise ConnectionError("It has no agent that asks for actions. Check that it is a build of Animal-AI.")

    @contextlib.contextmanager
    def _ended_on_error(self, what: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            log = self.end_of_log()
            self._finalizer.detach()
            self._held.release(grace=0)
            if not isinstance(error, UnityException | OSError):
                raise
            raise PlayerError(f"The player {self._path} {what}. {error} {log}") from error


class _Held:
    """All that must be released. It does not refer to the `Player`, so that a forgotten one can be collected."""

    def __init__(self, timeout: float) -> None:
        self._owner = os.getpid()
        self.link = Loopback(timeout)
        self.logs = Path(tempfile.mkdtemp(prefix="animal-ai-"))
        self.processes: ProcessTree | None = None

    def release(self, grace: float) -> None:
        if os.getpid() != self._owner:  # a forked copy must leave its parent's player alone
            return
        try:
            self.link.dismiss()
            if self.processes is not None:
                self.processes.end(grace)
        finally:
            self.link.close()
            shutil.rmtree(self.logs, ignore_errors=True)


class _Client(AnimalAIEnvironment):
    """The stock client, with its socket and its process in the hands of a `_Held`."""

    def __init__(self, held: _Held, **settings: Any) -> None:
        self._held = held
        try:
            super().__init__(base_port=held.link.port, arenas_configurations=blank_arena(), **settings)
        finally:
            atexit.unregister(self._close)

    def reset(self, arenas_configurations: str = "") -> None:
        """Takes YAML, which every player reads. The stock client sends a path, which only those from 4.3.1 do."""
        self.arenas_parameters_side_channel.send_raw_data(bytearray(arenas_configurations, "utf-8"))
        super().reset()

    def _get_communicator(self, *_: Any) -> Loopback:
        return self._held.link

    def _send_academy_parameters(self, init_parameters: Any) -> Any:
        self._held.processes = ProcessTree(self._process)  # this is the client's first call after the launch
        return super()._send_academy_parameters(init_parameters)

    def _close(self, timeout: int | None = None) -> None:
        """Left to `_Held.release`: the stock client kills only the player itself, and after a minute's wait."""
