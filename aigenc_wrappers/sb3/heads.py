"""Layers on top of `GraphExtractor` that treat every slot alike."""

import numpy as np
import torch
from numpy.typing import NDArray
from stable_baselines3.common.torch_layers import create_mlp
from torch import Tensor, nn

from aigenc_wrappers.packing.layout import PRIORITY_UNIT
from aigenc_wrappers.sb3.extractor import GraphExtractor

_NEWEST_SHARE, _LEAST_SPREAD = 0.05, 1e-4


class _OnSlots(nn.Module):
    def __init__(self, extractor: GraphExtractor) -> None:
        super().__init__()
        self._slot_shape = (extractor.layout.n_slots, extractor.slot_width + 1)
        self._end = extractor.features_dim
        self._start = self._end - self._slot_shape[0] * self._slot_shape[1]

    def _parts(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What comes before the slots, the slots, and what follows. One split has a cheaper gradient than slices."""
        sizes = self._start, self._end - self._start, features.shape[1] - self._end
        before, slots, after = features.split_with_sizes(sizes, dim=1)
        return before, slots.view(-1, *self._slot_shape), after


class SlotSummary(_OnSlots):
    """The pooled graph and the mean slot: all that a state's value needs, whatever the order of the slots."""

    def __init__(self, extractor: GraphExtractor) -> None:
        super().__init__(extractor)
        self.width = self._start + self._slot_shape[1]

    def forward(self, features: Tensor) -> Tensor:
        whole, slots, _ = self._parts(features)
        return torch.cat([whole, slots.mean(dim=1)], dim=1)


class SlotHead(_OnSlots):
    """Scores every slot with the same weights, as a correction to its priority. It starts with no correction.

    Args:
        context_width: How many more inputs follow the extractor's features, such as an LSTM's output.
        outputs: Scores for each slot. The result is (batch, outputs * slots), slot by slot within each output.
        prior_weight: What a log-odds of priority is worth in a score.
        baseline: Whether to add a term that all slots share, as action values need.
    """

    def __init__(
        self,
        extractor: GraphExtractor,
        hidden: list[int],
        *,
        context_width: int = 0,
        outputs: int = 1,
        prior_weight: float = 1.0,
        baseline: bool = False,
    ) -> None:
        super().__init__(extractor)
        self._prior_weight = prior_weight * PRIORITY_UNIT
        layers = create_mlp(extractor.slot_width + context_width, outputs, hidden)
        for parameter in layers[-1].parameters():
            nn.init.zeros_(parameter)
        self.correction = nn.Sequential(*layers)
        summary = SlotSummary(extractor)
        self.baseline = nn.Sequential(summary, *create_mlp(summary.width, outputs, [64])) if baseline else None

    def forward(self, features: Tensor) -> Tensor:
        _, slots, context = self._parts(features)
        inputs, priorities = slots.split_with_sizes((self._slot_shape[1] - 1, 1), dim=2)
        if context.shape[1]:
            inputs = torch.cat([inputs, context[:, None].expand(-1, slots.shape[1], -1)], dim=2)
        scores = self.correction(inputs.contiguous()).add(priorities, alpha=self._prior_weight)
        if self.baseline is not None:
            scores = scores + self.baseline(features)[:, None]
        return scores.transpose(1, 2).flatten(1)


class PriorityHead(_OnSlots):
    """Adds the priorities of the env's own actions to a stock network's scores, laid out as `SlotHead`'s are."""

    def __init__(self, extractor: GraphExtractor, stock: nn.Module, prior_weight: float = 1.0) -> None:
        super().__init__(extractor)
        self.stock, self._prior_weight = stock, prior_weight * PRIORITY_UNIT

    def forward(self, features: Tensor) -> Tensor:
        scores: Tensor = self.stock(features)
        priorities = features.narrow(1, self._start, self._end - self._start)
        if (outputs := scores.shape[1] // priorities.shape[1]) > 1:
            priorities = priorities.repeat(1, outputs)
        return scores.add(priorities, alpha=self._prior_weight)


class ScaledValue(nn.Module):
    """A critic's last layer, which learns in units of the returns' spread, as in PopArt (van Hasselt et al., 2016).

    Values stay in the env's own units. Without this, a critic spends many updates on growing to their size, and its
    gradients crowd out the actor's.
    """

    mean: Tensor
    spread: Tensor
    updates: Tensor

    def __init__(self, stock: nn.Linear) -> None:
        super().__init__()
        self.stock = stock
        for name, value in (("mean", 0.0), ("spread", 1.0), ("updates", 0.0)):
            self.register_buffer(name, torch.tensor(value))
        nn.init.zeros_(stock.weight)  # until a reward comes, no state looks better than another

    def forward(self, latent: Tensor) -> Tensor:
        scaled = self.stock(latent)
        if not scaled.requires_grad:
            return torch.addcmul(self.mean, self.spread, scaled)
        fixed = scaled.detach()
        # Adds zero, and gives a squared error in the env's units the gradient of one in ours.
        return torch.addcmul(self.mean, self.spread, fixed).addcdiv(scaled - fixed, self.spread)

    @torch.no_grad()
    def follow(self, returns: NDArray[np.float32]) -> None:
        """Move the units towards those of these returns. Only the first call moves the values: to their mean."""
        self.updates += 1
        share, old_mean, old_spread = max(1 / self.updates.item(), _NEWEST_SHARE), self.mean.item(), self.spread.item()
        shift = float(returns.mean(dtype=np.float64)) - old_mean
        variance = (1 - share) * (old_spread**2 + share * shift**2) + share * float(returns.var(dtype=np.float64))
        self.mean += share * shift
        self.spread.fill_(max(variance**0.5, _LEAST_SPREAD))
        if share < 1:
            self.stock.weight *= old_spread / self.spread
            self.stock.bias.copy_((old_spread * self.stock.bias + old_mean - self.mean) / self.spread)
