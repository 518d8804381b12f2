"""The angle between rays and their length, which no observation states. Flat surfaces give both away."""

import math
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import Experience, Overlay
from aigenc_wrappers.perception.rays.reading import MISS, Reading

_AGREEING = 4
_SAME_WAY = 0.02  # radians


class _Gauge:
    """A positive constant. Each episode measures it afresh, and relies on memory until enough measurements agree."""

    def __init__(self, tally: Overlay, name: tuple[int, ...], tolerance: float) -> None:
        self._tally, self._name, self._tolerance = tally, name, tolerance
        self._measured: defaultdict[int, set[float]] = defaultdict(set)
        weight, total = max(tally.outcomes(name).values(), default=(1, 0.0))
        self.value, self.is_settled = round(total / weight, 9), False

    def measure(self, values: NDArray[np.float64]) -> None:
        for value in values[np.isfinite(values) & (values > 0)].tolist():
            band = round(math.log(value) / self._tolerance)
            self._measured[band].add(value)  # a view that is seen twice is no second witness
            if len(self._measured[band]) == _AGREEING and not self.is_settled:
                self.value, self.is_settled = float(np.median(list(self._measured[band]))), True
                self._tally.add(self._name, (band,), reward=self.value)


class Optics:
    def __init__(self, experience: Experience, n_rays: int) -> None:
        self._spacing = _Gauge(experience["ray_spacing"], (n_rays,), 0.001)
        self._length = _Gauge(experience["ray_length"], (), 0.01)
        self._earlier: NDArray[np.complex128] | None = None

    @property
    def spacing(self) -> float:
        """In radians, or 0 while it is unknown."""
        return self._spacing.value

    @property
    def length(self) -> float:
        """In the position's units, or 0 while it is unknown."""
        return self._length.value

    def learn(self, reading: Reading, heading: complex | None, move: complex) -> None:
        """Take in a view, with the way that it faces, if known, and the move that led to it."""
        if self._spacing.is_settled and self._length.is_settled:
            return
        tags, far = reading.tags, reading.fractions
        alike = (tags[:-2] == tags[1:-1]) & (tags[2:] == tags[1:-1]) & (tags[2:] != MISS)
        with np.errstate(all="ignore"):
            # Three rays that meet one straight line obey 1/left + 1/right = 2 cos(spacing) / middle.
            angles = np.where(alike, np.arccos(far[1:-1] * (1 / far[:-2] + 1 / far[2:]) / 2), np.nan)
            self._spacing.measure(angles)
            earlier, self._earlier = self._earlier, None
            if heading is None or not self.spacing:
                return
            hits = far * heading * np.exp(1j * self.spacing * (np.arange(len(far)) - len(far) // 2))
            normals = 1j * (hits[2:] - hits[:-2]) / np.abs(hits[2:] - hits[:-2])
            is_flat = np.abs(angles / self.spacing - 1) < 0.01
            feet = self._earlier = np.where(is_flat, normals * (hits[1:-1] / normals).real, np.nan)
            if earlier is not None:  # a wall comes nearer by as much as the agent moves towards it
                towards = (move * np.abs(feet) / feet).real
                same = (np.abs(np.angle(feet / earlier)) < _SAME_WAY) & (np.abs(towards) > abs(move) / 2)
                self._length.measure((towards / (np.abs(earlier) - np.abs(feet)))[same][:1])
