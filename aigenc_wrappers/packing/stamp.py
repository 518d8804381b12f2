"""A memory's lineage as it travels in an observation: with a checksum, to tell it from padding and random samples."""

import functools
import zlib

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.memory.container import LINEAGE_BYTES

_CHECKSUM_BYTES = 4
STAMP_BYTES = LINEAGE_BYTES + _CHECKSUM_BYTES


def stamp(lineage: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(_stamped(lineage), dtype=np.uint8).copy()


def lineages(stamps: NDArray[np.uint8]) -> set[bytes]:
    """The lineages in a batch of stamps."""
    rows = stamps[:1] if (stamps == stamps[:1]).all() else stamps
    return {row[:LINEAGE_BYTES] for row in map(bytes, rows) if row == _stamped(row[:LINEAGE_BYTES])}


@functools.lru_cache(maxsize=64)
def _stamped(lineage: bytes) -> bytes:
    return lineage + zlib.crc32(lineage).to_bytes(_CHECKSUM_BYTES)
