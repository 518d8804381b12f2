"""The encoder: from a frame to a token for each of a sample of its foreground pixels."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from aigenc_wrappers.perception.pixels.slots.canvas import SIDE

WIDTH = 32
_CHANNELS = 24


class Sample(NamedTuple):
    """Some foreground pixels. Each field is (batch, pixels, ...)."""

    indices: Tensor
    """Into the flattened canvas."""
    weights: Tensor
    """How many foreground pixels each stands for. It is 0 for those that only fill up the batch."""
    places: Tensor
    colours: Tensor


def sample(pixels: Tensor, foreground: Tensor, lots: Tensor, size: int) -> Sample:
    """`lots`, from 0 to 1 for each pixel, decide which are kept when the foreground has more than `size`."""
    chosen = (2 * foreground + lots).topk(size).indices
    weights = foreground.gather(1, chosen)
    weights = weights * foreground.sum(dim=1, keepdim=True) / weights.sum(dim=1, keepdim=True).clamp(min=1)
    places = torch.stack([chosen % SIDE, chosen // SIDE], dim=-1).float()
    return Sample(chosen, weights, places, pixels.take_along_dim(chosen[:, None], dim=2).mT)


class Encoder(nn.Module):
    """Its features do not depend on position, so what is learned of a thing in one place holds everywhere."""

    def __init__(self) -> None:
        super().__init__()
        self.surroundings = nn.Sequential(
            *(nn.Conv2d(4, _CHANNELS, 4, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(_CHANNELS, _CHANNELS, 4, stride=2, padding=1), nn.ReLU()),
            *(nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(_CHANNELS, _CHANNELS, 3, padding=1), nn.ReLU()),
        )
        self.token = nn.Sequential(
            nn.Linear(_CHANNELS + 3, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH)
        )

    def forward(self, pixels: Tensor, foreground: Tensor, tokens: Sample) -> Tensor:
        """(batch, tokens, WIDTH)."""
        cut_out = torch.cat([(2 * pixels - 1) * foreground[:, None], foreground[:, None]], dim=1)
        maps = self.surroundings(cut_out.unflatten(2, (SIDE, SIDE)).contiguous(memory_format=torch.channels_last))
        around = nn.functional.grid_sample(maps, (2 * tokens.places[:, None] + 1) / SIDE - 1, align_corners=False)
        return self.token(torch.cat([around[:, :, 0].mT, 2 * tokens.colours - 1], dim=-1))
