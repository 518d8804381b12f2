"""`--vec-env`: where a run's envs are stepped."""

import multiprocessing
import signal
from dataclasses import dataclass
from typing import Any

from stable_baselines3.common.vec_env import SubprocVecEnv, VecEnv

from aigenc_wrappers import sb3
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.sb3.vec_env import call_on_stacks
from aigenc_wrappers.wrappers.vector import EnvSource


@dataclass(frozen=True)
class Workers:
    kind: str = "dummy"
    count: int | None = None
    address: str | None = None

    def __post_init__(self) -> None:
        if self.kind != "ray" and (self.count, self.address) != (None, None):
            raise AigencError("--workers and --address are for Ray. Add --vec-env ray, or leave them out.")

    def envs(self, env: EnvSource, n_envs: int, memory: Memory | None, wrap_kwargs: dict[str, Any]) -> VecEnv:
        if self.kind == "ray":
            settings = {"n_workers": self.count, "address": self.address}
            return sb3.make_vec_env(env, n_envs, memory, None, sb3.RayVecEnv, settings, **wrap_kwargs)
        if self.kind == "subproc":
            multiprocessing.set_forkserver_preload([__name__])  # so torch loads once, not in each worker
            envs = sb3.make_vec_env(env, n_envs, memory, None, SubprocVecEnv, **wrap_kwargs)
            call_on_stacks(envs, _ignore_ctrl_c)
            return envs
        return sb3.make_vec_env(env, n_envs, memory, **wrap_kwargs)


def _ignore_ctrl_c(stack: object) -> None:
    """A terminal sends it to the workers too, which must outlast it for the run to be saved."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
