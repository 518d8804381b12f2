"""Training small networks."""

from collections.abc import Callable

from torch import Tensor, nn

from aigenc_wrappers.adam import Adam


def minimise(model: nn.Module, loss: Callable[[float], Tensor], steps: int, rate: float, decay: float = 0.0) -> None:
    """Full-batch AdamW at a falling rate. `loss` is given the share of the steps that has passed."""
    optimizer = Adam(model.parameters(), lr=rate, weight_decay=decay, decoupled_weight_decay=True)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * min(1, 2 * (1 - step / steps))
        optimizer.zero_grad()
        loss(step / steps).backward()
        optimizer.step()
    model.requires_grad_(False)
