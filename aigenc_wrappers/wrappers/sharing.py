"""One memory for many envs, in this process or in workers.

A worker holds a replica, which its envs share. It sends what an episode added in that episode's last `info`; the owner
merges these in env order, and every replica repeats the merges before its next step.
"""

import pickle
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.container import Commit
from aigenc_wrappers.process import this_process
from aigenc_wrappers.wrappers.pack import PackGraph

Call = Callable[..., Any]
"""Runs `function(stack, *arguments)` beside every env, and returns the results in env order."""

DEAD_WORKER = (
    "An env's worker process has died; its traceback, if it left one, is above. Every episode merged so far is safe "
    "in the owner's memory: keep it with sb3.save(model, path) or memory.save(path), and build the envs again."
)
_SEPARATE = (
    "These envs have different memories, and one policy needs one. Pass the same memory= to each aigenc.wrap, "
    "or build them with aigenc_wrappers.sb3.make_vec_env."
)


class MemoryHub:
    """Finds the envs' common memory, or makes one if each made its own, and keeps their replicas up to date.

    Args:
        post: Like `call`, for envs that can be told something without waiting for their answer.
    """

    def __init__(self, call: Call, memory: Memory | None = None, post: Call | None = None) -> None:
        self._call, self._post = call, post or call
        reports: list[_Report] = list(call(_report))
        self.remote = any(report.process != this_process() for report in reports)
        self.memory = self._common(reports) if memory is None else memory
        self.install(call)
        self._published = self.memory.revision

    def merge(self, commits: Iterable[list[Commit] | None]) -> None:
        for episode in commits:
            for deltas in episode or ():
                self.memory.commit(deltas)

    def publish(self) -> None:
        if self.remote and self._published != self.memory.revision:
            commits = self.memory.commits_since(self._published)
            if commits is None:
                self.install(self._call)
            else:  # pickled here, so once for all workers
                self._post(_follow, self.memory.revision, pickle.dumps(commits))
            self._published = self.memory.revision

    def install(self, call: Call) -> None:
        """Give the memory as it is now to the envs that `call` reaches, such as those of a new worker."""
        call(_use, self.memory, self.remote)

    def _common(self, reports: list[_Report]) -> Memory:
        if (memory := _shared_already(reports)) is not None:
            return memory
        chosen_here = any(report.chosen and Memory.owned(report.token) for report in reports)
        if chosen_here or len(set(self._call(_digest))) > 1:
            raise AigencError(_SEPARATE)
        memory = Memory.owned(reports[0].token) or self._call(_memory)[0].copy()
        return memory.frozen() if reports[0].frozen else memory


def existing_memory(call: Call) -> Memory:
    """The memory of envs that no hub looks after."""
    reports = call(_report)
    if (memory := _shared_already(reports)) is not None:
        return memory
    if len(reports) == 1:  # a lone worker that made its own
        return call(_memory)[0].copy()
    raise AigencError(_SEPARATE)


def _shared_already(reports: list[_Report]) -> Memory | None:
    first = reports[0]
    memory = Memory.owned(first.token)
    if memory is None or any((report.token, report.frozen) != (first.token, first.frozen) for report in reports):
        return None
    return memory.frozen() if first.frozen else memory


class _Report(NamedTuple):
    process: str
    token: str
    frozen: bool
    chosen: bool


def _report(stack: PackGraph) -> _Report:
    return _Report(this_process(), stack.memory.token, stack.memory.is_frozen, stack.agent.memory_was_chosen)


def _digest(stack: PackGraph) -> str:
    return stack.memory.digest()


def _memory(stack: PackGraph) -> Memory:
    return stack.memory


def _use(stack: PackGraph, memory: Memory, as_replica: bool) -> None:
    if as_replica:
        memory.become_replica()
    stack.agent.memory = memory


def _follow(stack: PackGraph, revision: int, commits: bytes) -> None:
    # A replica may have some already: another of its envs has followed, or its worker is new.
    if missing := revision - stack.memory.revision:
        stack.memory.follow(pickle.loads(commits)[-missing:])
