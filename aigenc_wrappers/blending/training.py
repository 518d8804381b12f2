"""Training small networks in the middle of somebody else's run."""

import contextlib
from collections.abc import Callable, Iterator

import torch
from torch import Tensor, nn


@contextlib.contextmanager
def apart() -> Iterator[None]:
    """On the CPU, with gradients, one thread and a fixed seed. The caller's settings and random state come back."""
    threads = torch.get_num_threads()
    on_cpu = contextlib.nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu")  # it is slow
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad(), on_cpu:
        torch.default_generator.manual_seed(0)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def minimise(model: nn.Module, loss: Callable[[float], Tensor], steps: int, rate: float, decay: float = 0.0) -> None:
    """Full-batch AdamW at a falling rate. `loss` is given the share of the steps that has passed."""
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate, weight_decay=decay, fused=True)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * min(1, 2 * (1 - step / steps))
        optimizer.zero_grad()
        loss(step / steps).backward()
        optimizer.step()
    model.requires_grad_(False)
