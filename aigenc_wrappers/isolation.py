"""Using torch in the middle of somebody else's run."""

import contextlib
from collections.abc import Iterator

import torch


@contextlib.contextmanager
def apart(seed: int = 0) -> Iterator[None]:
    """On the CPU, with gradients, one thread and a fixed seed. The caller's settings and random state come back."""
    threads = torch.get_num_threads()
    on_cpu = contextlib.nullcontext() if torch.get_default_device().type == "cpu" else torch.device("cpu")  # it is slow
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad(), on_cpu:
        torch.default_generator.manual_seed(seed)
        torch.set_num_threads(1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
