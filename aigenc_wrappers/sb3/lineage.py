"""Refusing observations that a policy would silently misread."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.base_class import BaseAlgorithm
from torch import Tensor, nn

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.container import BLANK_LINEAGE, LINEAGE_BYTES
from aigenc_wrappers.packing.stamp import lineages
from aigenc_wrappers.sb3.vec_env import VEC_NORMALIZE, check_training_env
from aigenc_wrappers.wrappers.base import caller

_LARGEST_NORMALISED = 16


def fits(policy: nn.Module, memory: Memory) -> bool:
    """Whether the policy was trained with this memory, or with none yet."""
    guards = (module for module in policy.modules() if isinstance(module, LineageGuard))
    return all(guard.lineage in (BLANK_LINEAGE, memory.lineage) for guard in guards)


class LineageGuard(nn.Module):
    """Remembers, among the policy's weights, which memory it was trained with."""

    trained_with: Tensor
    _checked_env: int | None = None
    _passed: tuple[bytes, bytes, bool] | None = None  # nearly every batch has the same stamps as the last

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("trained_with", torch.zeros(LINEAGE_BYTES, dtype=torch.uint8))
        self.binds_while_acting = False

    @property
    def lineage(self) -> bytes:
        return bytes(self.trained_with.tolist())

    def forward(self, stamps: Tensor, unit: float = 1) -> None:
        # Of all our code, only this is sure to run in a model that was built by hand or given a new env.
        model = caller("train", BaseAlgorithm) if self.training else None
        if model and model.env and id(model.env) != self._checked_env:
            check_training_env(model.env)
            self._checked_env = id(model.env)
        values, known = stamps.numpy(force=True), self.lineage
        if (batch := (values.tobytes(), known, self.training)) != self._passed:
            self._check(values / unit, known)
            self._passed = None if known == BLANK_LINEAGE else batch

    def _check(self, values: NDArray[Any], known: bytes) -> None:
        seen = lineages(values.clip(0, 255).astype(np.uint8))
        if not seen and values.size and np.abs(values).max() < _LARGEST_NORMALISED and (values % 1).any():
            raise AigencError(f"The observations have been rescaled. {VEC_NORMALIZE}")
        named = seen - {BLANK_LINEAGE}
        if len(named) > 1:
            raise AigencError(
                "These envs have separate memories, and a policy can be trained with only one. Build them with "
                "aigenc_wrappers.sb3.make_vec_env, or pass the same memory= to each aigenc.wrap."
            )
        if known == BLANK_LINEAGE:
            # Not in `predict`, nor in a target network, which never trains and yet replays blank stamps.
            if named and (self.training or self.binds_while_acting or caller("collect_rollouts", BaseAlgorithm)):
                self.trained_with.copy_(torch.tensor(list(*named)))
        # Training may replay the steps from before the memory's first episode ended, while it was still blank.
        elif seen and known not in seen and (named or not self.training):
            raise AigencError(
                f"This policy was trained with another memory than this env's{'' if named else ', which is empty'}. "
                "Keep the two together with aigenc_wrappers.sb3.save and load, and make envs for the model with "
                "sb3.wrap_like(model, env), or with aigenc.wrap(env, memory=Memory.load(path).frozen())."
            )
