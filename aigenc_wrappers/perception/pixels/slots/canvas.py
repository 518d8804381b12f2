"""The one size at which slot attention sees every frame."""

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError

SIDE = 64
_MOST_SAMPLES = 4  # along each side of a canvas pixel


def shrink(frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """(height, width, 3) to (3, SIDE, SIDE).

    Of the pixels that become one, the least like the frame's mean colour is kept. Averaging would fade a ball of two
    pixels, and give every edge a colour of its own.
    """
    if frame.ndim != 3 or frame.shape[2] != 3 or frame.dtype != np.uint8 or not frame.size:
        raise AigencError(f"A frame must be uint8 of shape (height, width, 3), not {frame.dtype} of {frame.shape}.")
    rows, columns = (_samples(length) for length in frame.shape[:2])
    planes = frame.transpose(2, 0, 1).take(rows.ravel(), axis=1).take(columns.ravel(), axis=2)
    blocks = planes.reshape(3, *rows.shape, *columns.shape).transpose(0, 1, 3, 2, 4).reshape(3, -1, SIDE * SIDE)
    mean = blocks[:, 0].mean(axis=1).astype(np.int16)[:, None, None]
    boldest = np.abs(blocks - mean).sum(axis=0, dtype=np.int16).argmax(axis=0)
    return blocks[:, boldest, np.arange(SIDE * SIDE)].reshape(3, SIDE, SIDE)


def _samples(length: int) -> NDArray[np.intp]:
    """(samples, SIDE): the source indices that each canvas index chooses among."""
    each = min(-(-length // SIDE), _MOST_SAMPLES)
    return ((np.arange(SIDE * each) + 0.5) * length / (SIDE * each)).astype(np.intp).reshape(SIDE, each).T
