"""Raising the ELBO."""

import torch
from torch import Tensor

from aigenc_wrappers.adam import Adam
from aigenc_wrappers.perception.tools.network import Clips, Statistician

SETS = 12  # in a batch
_RATE, _WARM_UP = 5e-3, 5
_LAST_RATE = 0.05  # as a share of the first, for a model that goes on learning
_ANNEALING = 1000  # updates before the code's KL term counts in full, a guard against posterior collapse
_MOMENTUM, _MOST_GRADIENT = 0.9, 5.0
_NARROWEST_MATRIX = 24


def train(network: Statistician, sets: Tensor, updates: range, planned: int) -> None:
    """Make these updates of a schedule that is `planned` long. Call it under `apart`."""
    clips, parameters = network.standardise(sets), [p for p in network.parameters() if p.requires_grad]
    momenta = {p: torch.zeros_like(p) for p in parameters if p.ndim == 2 and min(p.shape) >= _NARROWEST_MATRIX}
    adam = Adam([p for p in parameters if p not in momenta], betas=(_MOMENTUM, 0.99))
    for done, update in enumerate(updates):
        progress, chosen = update / planned, torch.randint(len(sets), (SETS,))
        terms = network.terms(Clips(*(part[chosen] for part in clips)))
        # A clip's frames are far from independent, and counted in full they would drown the priors.
        fit = terms.log_likelihood / (network.frames - 1)
        loss = terms.clip_divergence + min(update / _ANNEALING, 1) * terms.code_divergence - fit
        network.zero_grad()
        (loss.mean() / sets.shape[1]).backward()
        if not torch.nn.utils.clip_grad_norm_(parameters, _MOST_GRADIENT).isfinite():
            continue
        rate = _RATE * min((done + 1) / _WARM_UP, 1) * min(max(1.5 * (1 - progress), _LAST_RATE), 1)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        for matrix, momentum in momenta.items():
            _muon(matrix, momentum, rate)
    network.zero_grad()


@torch.no_grad()
def _muon(matrix: Tensor, momentum: Tensor, rate: float) -> None:
    """A step along the orthogonalised momentum (Jordan et al., 2024). Torch's own uses bfloat16, slow on most CPUs."""
    assert matrix.grad is not None
    step = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
    is_tall = step.shape[0] > step.shape[1]
    step = (step.T if is_tall else step) / (step.norm() + 1e-7)
    for _ in range(4):  # Newton-Schulz
        gram = step @ step.T
        step = torch.addmm(step, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), step, beta=3.4445)
    matrix.sub_(step.T if is_tall else step, alpha=0.3 * rate * max(matrix.shape) ** 0.5)
