"""A tile's shape and colour, told apart. A tile is ink on the ground: the hue is the ink's, the shape its spread."""

import functools
import hashlib
import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.perception.grid.cells import UNSEEN, colour_of, type_of
from aigenc_wrappers.perception.grid.describe import LOOK, one_hot_look
from aigenc_wrappers.perception.pixels.tiles.marker import Pixels
from aigenc_wrappers.perception.pixels.tiles.tiling import Tiling

GROUND = 1 << 16
_LEVELS = 5  # of each of a hue's three channels; odd, so that a half is not on a boundary
_DIGITS = _LEVELS ** np.arange(3)
_FAINT = 32  # in weaker ink, one level below the peak is an edge, and not rounding
_TYPE_COLUMNS = list(itertools.combinations(range(LOOK[0]), 3))
_TYPE_WEIGHT = 0.7  # two types are then about as far apart as two one-hot codes
_CORNERS = np.array(list(itertools.product((False, True), repeat=3))[1:])


class Appearance(NamedTuple):
    """Three numbers that derive from a tile's pixels alone."""

    shape: int
    colour: int
    variant: int
    """Tells apart the tiles of one shape and hue, such as a white ball and a grey one."""


def appearance_of(tile: Pixels, tiling: Tiling) -> Appearance | int:
    """Or, for bare ground and for darkness, the cell's code."""
    return _appearance_of(tile.tobytes(), tiling)


@functools.lru_cache(maxsize=1024)
def _appearance_of(content: bytes, tiling: Tiling) -> Appearance | int:
    tile = np.frombuffer(content, np.uint8).reshape(tiling.size, tiling.size, 3)
    face, ground = tile[tiling.marker.face].reshape(-1, 3).astype(np.int16), tiling.marker.ground
    bare = (face == ground).all(axis=1)
    if bare.all():
        return GROUND
    if not face.any():
        return GROUND if tiling.overhead else UNSEEN
    # From above, what is out of the agent's sight is drawn too, but on black.
    shaded = tiling.overhead and not bare.any() and (face < ground).any()
    ink = np.abs(face if shaded else face - ground)
    strength = ink.max(axis=1)
    peak = int(strength.max())
    colour = peak * (_LEVELS**3 - 1) // 255 if tiling.grey else _hue(ink[strength > 0])
    if (face == face[0]).all():  # a fill has no shape to go by, so each colour of it is a type
        shape = bytes([colour, bool((tile == face[0]).all())]) if tiling.overhead else face[0].tobytes()
    else:  # none, some or full: the only levels of ink that rounding leaves the same in every colour
        shape = ((strength > 0).astype(np.uint8) + (strength >= peak - (peak > _FAINT))).tobytes()
    return Appearance(_digest(shape), colour, 0 if tiling.overhead else _digest(content))


def _hue(ink: NDArray[np.int16]) -> int:
    """The commonest proportions of red, green and blue. Strong pixels count most, since they are rounded least."""
    strength = ink.max(axis=1).astype(float)
    hues = np.rint(ink / strength[:, None] * (_LEVELS - 1)).astype(int) @ _DIGITS
    return int(np.bincount(hues, weights=strength**2).argmax())


def _digest(content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=6).digest())


def tile_look(cell: int) -> tuple[NDArray[np.float64], ...]:
    """A type is three columns, since hashed codes would share one. A hue is a mix of the colour cube's corners."""
    type_part = np.zeros(LOOK[0])
    type_part[list(_TYPE_COLUMNS[type_of(cell)])] = _TYPE_WEIGHT
    channels = colour_of(cell) // _DIGITS % _LEVELS / (_LEVELS - 1)
    return type_part, one_hot_look(cell)[1], np.where(_CORNERS, channels, 1 - channels).prod(axis=1)
