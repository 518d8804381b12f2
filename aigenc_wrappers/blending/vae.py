"""The variational autoencoder behind the conceptual space."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from aigenc_wrappers.blending.training import minimise
from aigenc_wrappers.devices import dense_work, find_device
from aigenc_wrappers.isolation import apart

LATENT, HIDDEN = 4, 24  # for each domain
_STEPS, _RATE = 300, 0.02
_ANNEALED_BY = 0.5  # the share of training over which the KL term comes in
_NOISE = 0.15  # the deviation of the Gaussian likelihood


class BlockLinear(nn.Linear):
    """Connects each block of its inputs only to the same block of its outputs."""

    mask: Tensor

    def __init__(self, inputs: Sequence[int], outputs: Sequence[int]) -> None:
        super().__init__(sum(inputs), sum(outputs))
        blocks = [torch.ones(shape) for shape in zip(outputs, inputs, strict=True)]
        self.register_buffer("mask", torch.block_diag(*blocks), persistent=False)

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.linear(input, self.weight * self.mask, self.bias)


class Vae(nn.Module):
    """Domains meet only in the sum that predicts affordances, so that unseen combinations of them decode well."""

    def __init__(self, domains: Sequence[int], n_affordances: int) -> None:
        super().__init__()
        self.domains = list(domains)
        latent, hidden = [LATENT] * len(domains), [HIDDEN] * len(domains)
        self.mean, self.log_variance = BlockLinear(domains, latent), BlockLinear(domains, latent)
        self.hidden, self.features = BlockLinear(latent, hidden), BlockLinear(hidden, domains)
        self.affordances = nn.Linear(sum(hidden), n_affordances)
        nn.init.constant_(self.log_variance.bias, -4)
        nn.init.zeros_(self.affordances.weight)

    def decode(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.hidden(latents).tanh()
        return self.features(hidden), self.affordances(hidden)

    def means_of(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.mean(torch.from_numpy(features)).numpy()

    def decoded(self, latents: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        features, affordances = self.decode(torch.from_numpy(latents))
        return features.numpy(), affordances.numpy()


def train_vae(
    features: NDArray[np.float32],
    affordances: NDArray[np.float32],
    domains: Sequence[int],
    pressure: float,
    device: str = "auto",
) -> Vae:
    """The result is on the CPU. So is the generator of the noise, so that every device sees the same."""
    with apart():
        vae = Vae(domains, affordances.shape[1])
        found = find_device(device, work=dense_work(vae, len(features)))
        vae.to(found)
        looks, effects = torch.tensor(features, device=found), torch.tensor(affordances, device=found)
        # A column counts the same however few concepts it is known for.
        known = ~effects.isnan()
        weights, effects = known * len(looks) / known.sum(dim=0).clamp(min=1), effects.nan_to_num()

        def loss(progress: float) -> Tensor:
            mean, log_variance = vae.mean(looks), vae.log_variance(looks)
            noise = torch.randn(mean.shape).to(found)
            decoded_looks, decoded_effects = vae.decode(mean + noise * (log_variance / 2).exp())
            error = (decoded_looks - looks).square().sum() + ((decoded_effects - effects).square() * weights).sum()
            divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum() / 2
            return (error / (2 * _NOISE**2) + pressure * min(progress / _ANNEALED_BY, 1) * divergence) / len(looks)

        minimise(vae, loss, _STEPS, _RATE)
        return vae.cpu()


def load_vae(domains: Sequence[int], n_affordances: int, weights: Mapping[str, NDArray[Any]]) -> Vae:
    with apart():
        vae = Vae(domains, n_affordances)
        vae.load_state_dict({name: torch.tensor(weight) for name, weight in weights.items()})
    return vae.requires_grad_(False)
