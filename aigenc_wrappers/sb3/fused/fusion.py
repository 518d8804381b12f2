"""When the passes can stand in for the layers, and how they join autograd."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from aigenc_wrappers.matching.jit import Array
from aigenc_wrappers.sb3.fused.lanes import LANES
from aigenc_wrappers.sb3.fused.passes import Pass


class Fusion:
    """For one extractor's layers, in the order of `Pass`'s weights."""

    def __init__(self, layers: list[nn.Module], widths: Sequence[int]) -> None:
        self._layers, self._fits = layers, not any(width % LANES for width in widths)
        self._addresses: list[int] = []
        self._arrays: list[Array] = []

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_addresses": [], "_arrays": []}  # copies of the arrays would not follow the weights

    def weights(self, layers: list[nn.Module], fields: Sequence[Tensor]) -> list[Tensor]:
        """The layers' weights, or none if only torch can do what is asked."""
        if torch.compiler.is_compiling() or torch._C._is_tracing() or torch.is_autocast_enabled("cpu"):
            return []
        if not (self._fits and layers == self._layers and all(map(_is_stock, layers))):
            return []
        if not fields[0].numel() or any(field.requires_grad for field in fields):
            return []
        weights: list[Tensor] = [each for layer in layers for each in layer._parameters.values() if each is not None]
        return weights if weights[0].is_cpu and weights[0].dtype is torch.float32 else []

    def run(self, weights: Sequence[Tensor], fields: Sequence[Tensor], in_torch: Callable[[], Tensor]) -> Tensor:
        """What `in_torch` gives. That is called only for a second derivative, as in TRPO."""
        # The arrays share the weights' memory, so they are made again only when a weight has moved.
        if (addresses := [weight.data_ptr() for weight in weights]) != self._addresses:
            self._arrays, self._addresses = [weight.detach().numpy() for weight in weights], addresses
        taken = Pass([field.numpy() for field in fields], self._arrays)
        return _Step.apply(taken, in_torch, *weights) if torch.is_grad_enabled() else torch.from_numpy(taken.forward())


def _is_stock(layer: nn.Module) -> bool:
    """Pruning adds a hook, and a parametrisation changes the class."""
    hooks = layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks or layer._backward_pre_hooks
    return not hooks and type(layer) in (nn.Linear, nn.Embedding)


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, taken: Pass, in_torch: Callable[[], Tensor], *weights: Tensor) -> Tensor:
        ctx.taken, ctx.in_torch = taken, in_torch
        ctx.save_for_backward(*weights)
        return torch.from_numpy(taken.forward())

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        weights = ctx.saved_tensors  # raises if one has changed since
        if not torch.is_grad_enabled():
            return None, None, *map(torch.from_numpy, ctx.taken.backward(gradient.numpy(force=True)))
        wanted = [weight for weight in weights if weight.requires_grad]
        found = iter(torch.autograd.grad(ctx.in_torch(), wanted, gradient, create_graph=True, allow_unused=True))
        return None, None, *(next(found) if weight.requires_grad else None for weight in weights)
