"""Choosing where torch runs."""

import torch

from aigenc_wrappers.errors import AigencError

LEAST_GPU_WORK = 50_000_000
"""Multiply-adds in a call. A core does this many in about the time that launching a call's kernels takes."""


def find_device(device: str | torch.device, argument: str = "device", work: float | None = None) -> torch.device:
    """The device that was asked for. One that is not there is refused, under the name `argument`.

    Args:
        device: "auto" is a CUDA GPU if there is one and the work is large enough to gain from it, or else the CPU.
        work: The multiply-adds of one call, which for a network is a batch's forward pass. None counts as large.
    """
    if device == "auto":
        is_large = work is None or work >= LEAST_GPU_WORK
        return torch.device("cuda" if is_large and torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=device).item()
        return torch.device(device)
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise AigencError(f"{argument} {device} is not available here: {reason}. Use cpu or auto.") from error


def dense_work(network: torch.nn.Module, rows: int) -> int:
    """The multiply-adds of a network that uses each of its weights once for each row."""
    return rows * sum(weight.numel() for weight in network.parameters())
