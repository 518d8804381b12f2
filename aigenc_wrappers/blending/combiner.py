"""The network that combines two concepts in latent space."""

import numpy as np
import torch
from torch import Tensor, nn

from aigenc_wrappers.blending.space import Array, ConceptualSpace
from aigenc_wrappers.blending.training import minimise
from aigenc_wrappers.blending.vae import LATENT
from aigenc_wrappers.isolation import apart

_HIDDEN = 32
_STEPS, _RATE, _DECAY = 200, 0.03, 0.1
_PAIRS = 64
_CODE_SCALE = 4.0  # so that the code, which holds for every pair, is learned faster than any exception
_CLUSTERING, _SHIFT_COST = 0.3, 0.02


class Combiner(nn.Module):
    """For each domain a gate mixes the parents, and a shift adds what neither has. The latent code biases the gates."""

    def __init__(self, code: Tensor) -> None:
        super().__init__()
        self.code = nn.Parameter(code)
        width = LATENT * len(code)
        self.hidden, self.output = nn.Linear(2 * width, _HIDDEN), nn.Linear(_HIDDEN, len(code) + width)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """The blends, and what the hidden layer adds to them."""
        adjustment = self.output(self.hidden(torch.cat([first, second], dim=-1)).tanh())
        gates, shift = adjustment.tensor_split([len(self.code)], dim=-1)
        share = (gates + _CODE_SCALE * self.code).sigmoid().repeat_interleave(LATENT, dim=-1)
        return second.lerp(first, share) + shift, adjustment

    def apply_to_arrays(self, first: Array, second: Array) -> Array:
        return self(torch.from_numpy(first), torch.from_numpy(second))[0].numpy()


def train_combiner(space: ConceptualSpace, shap: bool) -> Combiner:
    """Blends should match the joins that have been seen, and any blend should fall in a cluster in each domain.

    With SHAP, the first parent starts out giving the domains that matter more than the mean, and the second the rest.
    """
    n_domains = len(space.domains)
    code = space.relevance * n_domains - 1 if shap else np.zeros(n_domains, np.float32)
    with apart():
        combiner, latents = Combiner(torch.tensor(code)), torch.tensor(space.latents)
        held, faced, products = latents[torch.tensor(space.joins).T]
        centres = latents.view(-1, n_domains, LATENT).transpose(0, 1)

        def loss(progress: float) -> Tensor:
            first, second = latents[torch.randint(len(latents), (2, _PAIRS))]
            blends, adjustment = combiner(torch.cat([held, first]), torch.cat([faced, second]))
            error = (blends[: len(held)] - products).square().sum() / max(len(held), 1)
            by_domain = blends[len(held) :].view(-1, n_domains, LATENT).transpose(0, 1)
            astray = torch.cdist(by_domain, centres).amin(dim=2).square().sum() / _PAIRS
            return error + _CLUSTERING * progress * astray + _SHIFT_COST * adjustment.square().sum(dim=1).mean()

        minimise(combiner, loss, _STEPS, _RATE, _DECAY)
    return combiner
