"""SB3's categorical distribution in a few operations. Torch's own spends most of a small batch's time on checks."""

from typing import Any, Self

import torch
from stable_baselines3.common.distributions import CategoricalDistribution
from torch import Tensor
from torch.distributions import Categorical


class QuickCategorical(CategoricalDistribution):
    """It draws the same actions from the same random state. Sampling raises if a logit is NaN."""

    @property
    def distribution(self) -> Categorical:
        """Built only for those who ask, as TRPO does."""
        return Categorical(logits=self._log_probs)

    @distribution.setter
    def distribution(self, distribution: Any) -> None:
        if distribution is not None:
            self._log_probs = distribution.logits

    def proba_distribution(self, action_logits: Tensor) -> Self:
        self._log_probs = action_logits.log_softmax(dim=1)
        return self

    def log_prob(self, actions: Tensor) -> Tensor:
        if actions.shape != self._log_probs.shape[:1]:
            return self.distribution.log_prob(actions)  # which broadcasts
        return self._log_probs.gather(1, actions.long().unsqueeze(1)).squeeze(1)

    def entropy(self) -> Tensor:
        finite = self._log_probs.clamp(min=torch.finfo(self._log_probs.dtype).min)  # A masked action's is -inf.
        return torch.linalg.vecdot(finite.exp(), finite).neg()

    def sample(self) -> Tensor:
        return torch.multinomial(self._log_probs.exp(), 1, replacement=True).squeeze(1)
