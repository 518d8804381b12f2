"""An SB3 VecEnv whose envs run in Ray actors, and which replaces an actor that dies."""

import contextlib
import copy
import functools
import itertools
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cloudpickle
import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from aigenc_wrappers.cluster import connect, group
from aigenc_wrappers.cluster.group import WORKER_LOST, request
from aigenc_wrappers.cluster.worker import Worker, WorkerLost, cpu_share, for_all, free_cpus
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.wrappers.base import check_count
from aigenc_wrappers.wrappers.sharing import DEAD_WORKER, Call

_MOST_RESTARTS = 1_000_000


class RayVecEnv(VecEnv):
    """Envs in Ray actors, several to each. Build it with `make_vec_env(env, n_envs, vec_env_cls=RayVecEnv)`.

    A worker that dies is replaced. Its envs' episodes are then truncated where they were last seen, with no reward,
    and with `worker_lost` in their infos.

    Args:
        n_workers: Actors, among which the envs are dealt out. By default one for each free CPU, at most one an env.
        address: For `aigenc_wrappers.cluster.connect`.
        max_restarts: How often a worker may be replaced with none of its episodes ending in between.
        actor_options: For Ray's `options`, such as `{"num_gpus": 0.5}`.
    """

    def __init__(
        self,
        env_fns: Sequence[Callable[[], gym.Env[Any, Any]]],
        n_workers: int | None = None,
        address: str | None = None,
        max_restarts: int = 3,
        actor_options: dict[str, Any] | None = None,
    ) -> None:
        n_envs = self.num_envs = len(env_fns)
        if n_workers is not None:
            check_count(f"The number of workers for {n_envs} envs", n_workers, 1, n_envs)
        check_count("max_restarts", max_restarts, 0, _MOST_RESTARTS)
        connect(address)
        free = free_cpus()
        n_workers = n_workers or min(n_envs, max(free, 1))
        self.max_restarts, self._actor_options = max_restarts, actor_options or {}
        options = {"num_cpus": cpu_share(n_workers, free), "scheduling_strategy": "SPREAD"} | self._actor_options
        bounds = [number * n_envs // n_workers for number in range(n_workers + 1)]
        self._workers = [
            Worker(ranks, request("build", {rank: env_fns[rank] for rank in ranks}), options)
            for ranks in itertools.starmap(range, itertools.pairwise(bounds))
        ]
        self.restarts = 0
        self.on_restart: Callable[[Call], None] = lambda post: None
        """Prepares a new worker's stacks before their first reset, through the function that it is given."""
        self._observations: Sequence[Any] = ()
        self._restart_seeds = np.random.default_rng()
        try:
            super().__init__(n_envs, self.get_attr("observation_space", 0)[0], self.get_attr("action_space", 0)[0])
        except BaseException:
            self._kill()
            raise

    @property
    def n_workers(self) -> int:
        return len(self._workers)

    def reset(self) -> Any:
        if self._seeds[0] is not None:
            self._restart_seeds = np.random.default_rng([self._seeds[0], 2])
        answers = self._ask(self._open_workers(), request("reset", self._seeds, self._options))
        self._observations, first_infos = zip(*itertools.chain(*answers), strict=True)
        self.reset_infos = list(first_infos)
        self._reset_seeds()
        self._reset_options()
        return self._stacked()

    def step_async(self, actions: np.ndarray) -> None:
        for worker in self._open_workers():
            worker.send(request("step", actions[worker.ranks.start : worker.ranks.stop]))

    def step_wait(self) -> Any:
        steps = [step for worker in self._workers for step in self._answer(worker)]
        observations, rewards, dones, infos, first_infos = zip(*steps, strict=True)
        for rank in np.flatnonzero(dones).tolist():
            self.reset_infos[rank] = first_infos[rank]
            if WORKER_LOST in infos[rank]:
                infos[rank]["terminal_observation"] = copy.deepcopy(self._observations[rank])
            else:
                next(worker for worker in self._workers if rank in worker.ranks).deaths = 0
        self._observations = observations
        return self._stacked(), np.array(rewards), np.array(dones), list(infos)

    def close(self) -> None:
        if not self._workers:
            return
        try:
            for worker in self._workers:
                worker.send(request("each", set(worker.ranks), group.call_method, "close", (), {}))
            for worker in self._workers:
                with contextlib.suppress(WorkerLost):
                    worker.receive()
        finally:
            self._kill()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.env_method("render")

    def has_attr(self, attr_name: str) -> bool:
        return all(self._each(None, group.has_attr, attr_name))

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._each(indices, group.get_attr, attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._each(indices, setattr, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: VecEnvIndices = None, **keywords: Any) -> Any:
        with _sent_whole(arguments[0] if arguments else None):
            return self._each(indices, group.call_method, method_name, arguments, keywords)

    def env_is_wrapped(self, wrapper_class: type[Any], indices: VecEnvIndices = None) -> list[bool]:
        return self._each(indices, group.is_wrapped, wrapper_class.__module__, wrapper_class.__qualname__)

    def post(self, function: Callable[..., Any], *arguments: Any) -> None:
        """Run `function(stack, *arguments)` beside every env, as part of the next message to its worker."""
        self._post(self._open_workers(), function, *arguments)

    def _post(self, workers: list[Worker], function: Callable[..., Any], *arguments: Any) -> None:
        call: tuple[Any, ...] = (group.call_method, "call_on_stack", (function, *arguments), {})
        shared = for_all(request("each", range(self.num_envs), *call))
        for worker in workers:
            worker.posted.append(shared)

    def _each(self, indices: VecEnvIndices, function: Callable[..., Any], *arguments: Any) -> list[Any]:
        ranks = [range(self.num_envs)[index] for index in self._get_indices(indices)]
        asked = set(ranks)
        workers = [worker for worker in self._open_workers() if not asked.isdisjoint(worker.ranks)]
        answers = self._ask(workers, request("each", asked, function, *arguments))
        by_rank = {rank: result for answer in answers for rank, result in answer.items()}
        return [by_rank[rank] for rank in ranks]

    def _ask(self, workers: list[Worker], question: bytes) -> list[Any]:
        shared = for_all(question)
        for worker in workers:
            worker.send(shared)
        return [self._answer(worker) for worker in workers]

    def _answer(self, worker: Worker) -> Any:
        while True:
            try:
                return worker.receive()
            except WorkerLost as loss:
                self._replace(worker, loss)
                worker.send(worker.request)

    def _replace(self, worker: Worker, loss: WorkerLost) -> None:
        worker.deaths += 1
        if worker.deaths > self.max_restarts:
            self._kill()
            raise AigencError(f"{DEAD_WORKER} It has used up max_restarts={self.max_restarts}.") from loss
        self.restarts += 1
        warnings.warn(
            f"The worker of the envs {list(worker.ranks)} died, and is being replaced (restart {self.restarts}). "
            "Only their unfinished episodes are lost.",
            RuntimeWarning,
            stacklevel=2,
        )
        worker.kill()
        worker.start({"num_cpus": 0} | self._actor_options)  # it must start even if the cluster has shrunk
        self.on_restart(functools.partial(self._post, [worker]))
        if self._observations:
            worker.posted.append(request("take_over", self._restart_seeds.integers(2**31, size=self.num_envs).tolist()))

    def _stacked(self) -> Any:
        batch: Any = create_empty_array(self.observation_space, self.num_envs)
        return concatenate(self.observation_space, self._observations, batch)

    def _open_workers(self) -> list[Worker]:
        if not self._workers:
            raise AigencError("These envs are closed. Build new ones, and give them to the model with sb3.set_env.")
        return self._workers

    def _kill(self) -> None:
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.kill()


@contextlib.contextmanager
def _sent_whole(function: Any) -> Iterator[None]:
    """Pickle this package's own functions by value, since a worker that imported their module would load torch."""
    name = getattr(function, "__module__", None) or ""
    if not name.startswith(f"{__package__}."):
        yield
        return
    cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[name])
