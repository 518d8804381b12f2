"""The agent's marker: a wedge of one colour on plain ground, which points where the agent faces."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
UP = 3  # of the grid's headings, which run clockwise from the right

_LEAST_CONTRAST = 8
_ROUNDING = 3  # levels by which a blend of two colours may be off
_ASYMMETRY, _SKEW, _STRAIGHTNESS = 0.1, 0.06, 0.85
_SLACK = 0.3  # a turned wedge covers its edge pixels a little differently


@dataclass(frozen=True, eq=False)
class Marker:
    tile: Pixels
    heading: int
    colour: NDArray[np.int16]
    ground: NDArray[np.int16]
    face: tuple[slice, slice]
    """What is left of a tile without the seams that part it from its neighbours."""
    cover: NDArray[np.float64]
    """The share of each pixel that the wedge covers when it points up."""

    def heading_in(self, tile: Pixels) -> int | None:
        """Where the wedge points, if it is drawn over this tile."""
        if self.vanishes_on(tile):
            return None
        distance = np.abs(tile - self.colour).max(axis=2)
        # A pixel can be no further from the wedge's colour than what the wedge leaves uncovered allows.
        misfits = [(distance - (1 - np.rot90(self.cover, UP - n)) * distance.max()).max() for n in range(4)]
        return int(np.argmin(misfits)) if min(misfits) <= _SLACK * self._contrast else None

    def is_upright_in(self, tile: Pixels) -> bool:
        return bool(np.abs(tile - self.colour)[self.cover == 1].max() <= _ROUNDING)

    def vanishes_on(self, tile: Pixels) -> bool:
        return bool(np.abs(tile[self.face] - self.colour).max() <= _SLACK * self._contrast)

    @property
    def _contrast(self) -> int:
        return int(np.abs(self.colour - self.ground).max())


def marker_in(tile: Pixels) -> Marker | None:
    """The marker, if the tile holds that and nothing else. Equal tiles give the same object, so it can key caches."""
    return _marker_in(tile.tobytes(), len(tile))


@functools.lru_cache(maxsize=512)
def _marker_in(content: bytes, size: int) -> Marker | None:
    tile = np.frombuffer(content, np.uint8).reshape(size, size, 3)
    colours, counts = np.unique(tile.reshape(-1, 3), axis=0, return_counts=True)
    # In a small tile, the seams or the wedge may have more pixels than the ground.
    candidates = (_on_ground(tile, colours[n].astype(np.int16)) for n in np.argsort(-counts, kind="stable")[:3])
    return next(filter(None, candidates), None)


def _on_ground(tile: Pixels, ground: NDArray[np.int16]) -> Marker | None:
    size, bare = len(tile), (tile == ground).all(axis=2)
    rows, columns = (np.flatnonzero(bare.any(axis=axis)) for axis in (1, 0))
    face = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    if min(bare[face].shape) < size - 2 * max(size // 16, 1):
        return None
    ink = np.zeros(tile.shape, dtype=np.int16)
    ink[face] = tile[face] - ground
    strength = np.abs(ink).max(axis=2)
    peak = ink.reshape(-1, 3)[strength.argmax()]
    if strength.max() < _LEAST_CONTRAST:
        return None
    cover = strength / strength.max()
    if np.abs(ink - cover[..., None] * peak).max() > _ROUNDING:
        return None
    for heading in range(4):
        if _points_up(upright := np.rot90(cover, heading - UP)):
            return Marker(tile, heading, ground + peak, ground, face, upright)
    return None


def _points_up(cover: NDArray[np.float64]) -> bool:
    """Solid, symmetric, at least half a tile long, and widening steadily from its tip to its base."""
    size, rows = len(cover), np.flatnonzero(cover.any(axis=1))
    wedge = cover[rows[0] : rows[-1] + 1]
    widths, along = wedge.sum(axis=1), np.linspace(0, 1, len(wedge))
    return bool(
        2 * len(wedge) >= size
        and not wedge[:, [0, -1]].any()
        and np.abs(wedge - wedge[:, ::-1]).sum() <= _ASYMMETRY * widths.sum()
        and (wedge[:, size // 2] >= wedge.max(axis=1) - _SLACK).all()
        and np.average(along, weights=widths) >= 0.5 + _SKEW
        and widths[0] < widths[-2]
        and np.corrcoef(along[:-1], widths[:-1])[0, 1] >= _STRAIGHTNESS  # the last row may be partly covered
    )
