"""Callbacks that count primitive steps."""

import functools
import os
from typing import Any

import numpy as np
import torch
from sb3_contrib import ARS, RecurrentPPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.utils import obs_as_tensor

from aigenc_wrappers.sb3.logs import StackLog
from aigenc_wrappers.sb3.runs import memory_of, save
from aigenc_wrappers.sb3.vec_env import call_on_stacks, sharing_of
from aigenc_wrappers.wrappers import PackGraph
from aigenc_wrappers.wrappers.base import check_count

_MOST_STEPS = 10**15


class CountsEnvSteps(BaseCallback):
    """`env_steps` is the primitive steps, over all envs, since `learn` was called."""

    _steps_before = 0  # as the child of an EvalCallback, it is not told when training starts

    def _on_training_start(self) -> None:
        self._steps_before = self._total_steps()

    @property
    def env_steps(self) -> int:
        return self._total_steps() - self._steps_before

    def _total_steps(self) -> int:
        if shared := sharing_of(self.training_env):
            return shared.primitive_steps
        return sum(call_on_stacks(self.training_env, _primitive_steps))

    def stop(self) -> bool:
        """Return this from `_on_step` to end training.

        SB3 drops an unfinished rollout. If it is the only one of this `learn`, the policy is updated on it first.
        """
        model = self.model
        if isinstance(model, ARS):  # it ignores a callback's answer, and ends after its update
            model.num_timesteps = max(model.num_timesteps, model._total_timesteps)
            return False
        decisions = model.num_timesteps - model._num_timesteps_at_start
        if (
            isinstance(model, OnPolicyAlgorithm)
            and decisions <= model.n_steps * model.n_envs
            and not model.rollout_buffer.full
        ):
            stored = model.rollout_buffer.pos * model.n_envs
            if stored < 2 or stored % (getattr(model, "batch_size", None) or stored) == 1:
                return True  # a minibatch of one has no spread to normalise its advantage by
            _train_on_partial_rollout(model)
        # SB3 leaves before it notes this step, so a `learn` that does not reset would act on the one before.
        if "new_obs" in self.locals:  # an EvalCallback's `callback_on_new_best` is shown none
            model._last_obs, model._last_episode_starts = self.locals["new_obs"], self.locals["dones"]
        return False


class StopAfterEnvSteps(CountsEnvSteps):
    """Stops `learn` once the envs have taken `n` primitive steps in all. The options under way finish first."""

    def __init__(self, n: int) -> None:
        super().__init__()
        check_count("The number of steps", n, 1, _MOST_STEPS)
        self.n = n

    def _on_step(self) -> bool:
        return self.env_steps < self.n or self.stop()


class SaveEvery(CountsEnvSteps):
    """Checkpoints with `sb3.save` every `n` primitive steps, and when training ends. Each replaces the last, whole."""

    def __init__(self, n: int, path: str | os.PathLike[str]) -> None:
        super().__init__()
        check_count("The number of steps", n, 1, _MOST_STEPS)
        self.n, self.path, self._saved_at = n, path, 0

    def _on_training_start(self) -> None:
        super()._on_training_start()
        self._saved_at = 0

    def _on_step(self) -> bool:
        if (steps := self.env_steps) >= self._saved_at + self.n:
            self._saved_at = steps
            self.save()
        return True

    def _on_training_end(self) -> None:
        self.save()

    def save(self) -> None:
        save(self.model, self.path)


class LogStack(CountsEnvSteps):
    """Logs the stack's figures for a model built by hand. One from `make_model` or `load` logs them by itself."""

    def _on_training_start(self) -> None:
        super()._on_training_start()
        self._log = StackLog(memory_of(self.model), functools.partial(call_on_stacks, self.training_env))

    def _on_step(self) -> bool:
        self._log.record(self.logger, self._total_steps())
        return True


def _train_on_partial_rollout(model: Any) -> None:
    buffer, starts = model.rollout_buffer, model._last_episode_starts
    recurrent = isinstance(model, RecurrentPPO)
    state = (model._last_lstm_states.vf, torch.tensor(starts, device=model.device).float()) if recurrent else ()
    with torch.no_grad():
        last_values = model.policy.predict_values(obs_as_tensor(model._last_obs, model.device), *state)
    for arrays in (vars(buffer), buffer.observations if isinstance(buffer.observations, dict) else {}):
        arrays.update({name: rows[: buffer.pos] for name, rows in arrays.items() if isinstance(rows, np.ndarray)})
    buffer.buffer_size, buffer.full = buffer.pos, True
    try:
        buffer.compute_returns_and_advantage(last_values, starts)
        model.train()
    finally:
        buffer.buffer_size = model.n_steps  # the next rollout allocates its arrays afresh


def _primitive_steps(stack: PackGraph) -> int:
    return stack.agent.counters["primitive_steps"]
