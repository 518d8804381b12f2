"""Frames above the masks that a slot model gives them."""

import os
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from PIL import Image

from aigenc_wrappers.files import atomic_write
from aigenc_wrappers.perception.pixels.slots.model import SlotModel

_LONGER_SIDE, _GAP = 128, 2
_STRONG_FIRST = [*range(0, 20, 2), *range(1, 20, 2)]
_PALETTE = np.vstack([(0, 0, 0), colormaps["tab20"](_STRONG_FIRST, bytes=True)[:, :3]]).astype(np.uint8)


def draw_masks(model: SlotModel, frames: Sequence[NDArray[np.uint8]], path: str | os.PathLike[str]) -> None:
    """A PNG in which each slot has a colour, and the backdrop is black."""
    height, width = (max(1, side * _LONGER_SIDE // max(frames[0].shape)) for side in frames[0].shape[:2])
    sheet = Image.new("RGB", (len(frames) * (width + _GAP) - _GAP, 2 * height + _GAP), "white")
    for column, frame in enumerate(frames):
        for row, picture in enumerate((frame, _PALETTE[model.segment(frame).masks])):
            tile = Image.fromarray(picture).resize((width, height), Image.Resampling.NEAREST)
            sheet.paste(tile, (column * (width + _GAP), row * (height + _GAP)))
    with atomic_write(path) as file:
        sheet.save(file, format="PNG", optimize=True)
