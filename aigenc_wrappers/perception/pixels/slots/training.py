"""Fitting the autoencoder to frames."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from aigenc_wrappers.adam import Adam
from aigenc_wrappers.perception.pixels.slots.backdrop import median_frame
from aigenc_wrappers.perception.pixels.slots.network import SlotAutoencoder

_BATCH, _RATE, _WARM_UP = 16, 3e-3, 30
_MOST_GRADIENT = 100.0
WORK = _BATCH * 9_000_000
"""The multiply-adds of a batch's forward pass, most of them in the encoder's convolutions."""


@torch.inference_mode(False)
@torch.enable_grad()
def fit(
    canvases: NDArray[np.uint8],
    slots: int,
    updates: int,
    seed: int,
    device: torch.device,
    on_update: Callable[[int], object] = lambda done: None,
) -> SlotAutoencoder:
    """Random numbers are drawn on the CPU, so that every device sees the same batches."""
    frames, generator = torch.from_numpy(canvases), torch.Generator().manual_seed(seed)
    network = SlotAutoencoder.seeded(slots, seed)
    network.backdrop.copy_(median_frame(frames))
    network.to(device)
    optimizer = Adam(network.parameters(), betas=(0.9, 0.99))
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = _RATE * min((update + 1) / _WARM_UP, 1, 2 * (1 - update / updates))
        batch = frames[torch.randint(len(frames), (_BATCH,), generator=generator, device="cpu")]
        optimizer.zero_grad()
        network.loss(batch.to(device), generator).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), _MOST_GRADIENT)
        optimizer.step()
        on_update(update + 1)
    return network
