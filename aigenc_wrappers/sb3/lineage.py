"""Refusing observations that a policy would silently misread."""

import numpy as np
import torch
from torch import Tensor, nn

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory.container import BLANK_LINEAGE, LINEAGE_BYTES
from aigenc_wrappers.packing.stamp import lineages

VEC_NORMALIZE = (
    "VecNormalize would rescale the graph's masks and indices, and the rewards inside options. "
    "Remove it: the features are already scaled, and a reward wrapper can go under aigenc.wrap."
)
_LARGEST_NORMALISED = 16


class LineageGuard(nn.Module):
    """Remembers, among the policy's weights, which memory it was trained with."""

    trained_with: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("trained_with", torch.zeros(LINEAGE_BYTES, dtype=torch.uint8))
        self.binds_while_acting = False

    def forward(self, stamps: Tensor) -> None:
        values = stamps.detach().cpu().numpy()
        seen = lineages(values.clip(0, 255).astype(np.uint8))
        if not seen and values.size and np.abs(values).max() < _LARGEST_NORMALISED and (values % 1).any():
            raise AigencError(f"The observations have been rescaled. {VEC_NORMALIZE}")
        known, named = bytes(self.trained_with.tolist()), seen - {BLANK_LINEAGE}
        if len(named) > 1:
            raise AigencError(
                "These envs have separate memories, and a policy can be trained with only one. Build them with "
                "aigenc_wrappers.sb3.make_vec_env, or pass the same memory= to each aigenc.wrap."
            )
        if known == BLANK_LINEAGE:
            if named and (self.training or self.binds_while_acting):
                self.trained_with.copy_(torch.tensor(list(*named)))
        # Training may replay the steps from before the memory's first episode ended, while it was still blank.
        elif seen and known not in seen and (named or not self.training):
            raise AigencError(
                f"This policy was trained with another memory than this env's{'' if named else ', which is empty'}. "
                "Keep the two together with aigenc_wrappers.sb3.save and load, and make envs for the model with "
                "sb3.wrap_like(model, env), or with aigenc.wrap(env, memory=Memory.load(path).frozen())."
            )
