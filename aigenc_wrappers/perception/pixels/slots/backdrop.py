"""The background's slot: what a frame looks like with nothing in it."""

import torch
from torch import Tensor

_TOLERANCE = 0.1  # the distance between colours, with channels from 0 to 1, that counts as a difference
_MOST_FRAMES = 1000
_SAMPLED = slice(None, None, 13)  # enough pixels for a median, from all rows and columns


def median_frame(canvases: Tensor) -> Tensor:
    return canvases[:: -(-len(canvases) // _MOST_FRAMES)].median(dim=0).values


def foreground(pixels: Tensor, backdrop: Tensor) -> Tensor:
    """(batch, pixels): 1 where the backdrop, (3, pixels), does not explain `pixels`, (batch, 3, pixels).

    Each frame may tint the whole backdrop. Its median colour is background anywhere, or the gap that a thing leaves
    when it quits its usual place would be an object.
    """
    tint = (pixels - backdrop)[..., _SAMPLED].median(dim=-1, keepdim=True).values
    plain = backdrop[..., _SAMPLED].median(dim=-1, keepdim=True).values
    errors = ((pixels - tint - empty).square().sum(dim=1) for empty in (backdrop, plain))
    return (torch.minimum(*errors) > _TOLERANCE**2).float()
