"""Choosing where torch runs."""

import torch

from aigenc_wrappers.errors import AigencError


def find_device(device: str, argument: str = "device") -> torch.device:
    """`auto` is a CUDA GPU if there is one. A device that is not there is refused, under the name `argument`."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        torch.zeros(1, device=device).item()
        return torch.device(device)
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise AigencError(f"{argument} {device} is not available here: {reason}. Use cpu or auto.") from error
