"""From a thing's properties to its concept, and from that to its features.

A concept derives from the values alone, so that workers agree on it without sharing a vocabulary.
"""

import functools
import hashlib
import math
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Value = float | str
WIDTH = 16
"""The columns of each property."""

_BITS = 24
_LEAST_EXPONENT = -7  # anything smaller in size is in the band of zero
_BANDS, _NAMES = WIDTH, 1 << 12  # where each kind of code starts
_COLUMNS_OF_A_NAME = 3  # so that two names seldom look the same


def band(value: float) -> int:
    """The sign and the power of two: 0 for about zero, then 1, 2, ... and -1, -2, ... away from it."""
    size = max(math.frexp(value)[1] - _LEAST_EXPONENT, 0) if value else 0
    return size if value > 0 else -size


def concept_of(properties: Sequence[Value]) -> int:
    concept = 1  # marks where the codes begin
    for value in properties:
        concept = concept << _BITS | _code(value)
    return concept


@functools.lru_cache(maxsize=4096)
def codes_of(concept: int) -> tuple[int, ...]:
    shifts = reversed(range(0, concept.bit_length() - 1, _BITS))
    return tuple(concept >> shift & (1 << _BITS) - 1 for shift in shifts)


@functools.lru_cache(maxsize=4096)
def look_of(concept: int) -> NDArray[np.float32]:
    """A unit vector for each property, side by side."""
    look = np.zeros((len(codes_of(concept)), WIDTH), np.float32)
    for row, columns in zip(look, map(_columns, codes_of(concept)), strict=True):
        row[columns] = len(columns) ** -0.5
    look.flags.writeable = False
    return look.ravel()


def _code(value: Value) -> int:
    if isinstance(value, float) and not value.is_integer():
        size = band(value)
        return _BANDS + 2 * abs(size) + (size < 0) if size else 0
    if isinstance(value, float) and 0 <= value < WIDTH:
        return int(value)
    return _NAMES + zlib.crc32(repr(value).encode()) % ((1 << _BITS) - _NAMES)


def _columns(code: int) -> list[int]:
    if code < _BANDS:
        return [code]
    if code < _NAMES:  # neighbouring bands share a column
        size, negative = divmod(code - _BANDS, 2)
        return [2 * (neighbour % (WIDTH // 2)) + negative for neighbour in (size, size + 1)]
    return sorted(range(WIDTH), key=hashlib.blake2b(code.to_bytes(4)).digest().__getitem__)[:_COLUMNS_OF_A_NAME]
