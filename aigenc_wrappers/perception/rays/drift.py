"""A thing that was moving when it was hidden is taken to go on."""

from collections import defaultdict, deque
from collections.abc import Iterable

import numpy as np

from aigenc_wrappers.perception.rays.chart import Chart, Thing

_SIGHTINGS, _FEWEST = 24, 5
_OVER_SCATTER, _SLACK = 5.0, 1.0


class Drift:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._tracks: defaultdict[int, deque[tuple[int, complex]]] = defaultdict(lambda: deque(maxlen=_SIGHTINGS))
        self._velocities: dict[int, complex] = {}

    def follow(self, things: Iterable[Thing], viewer: complex, spacing: float) -> None:
        """Note those of these things that are in view, and move the others on."""
        for thing in things:
            if thing.seen_at == self._chart.time:
                self._tracks[thing.id].append((thing.seen_at, thing.place))
                self._velocities.pop(thing.id, None)
                continue
            if thing.id not in self._velocities:
                # Rays meet a still thing at different points too, up to its width or their gap apart.
                blur = max(thing.width, abs(thing.place - viewer) * spacing)
                self._velocities[thing.id] = _velocity(self._tracks[thing.id], blur)
            if (velocity := self._velocities[thing.id]) and not self._chart.shift(thing, velocity):
                self._velocities[thing.id] = 0


def _velocity(track: deque[tuple[int, complex]], blur: float) -> complex:
    if len(track) < _FEWEST:
        return 0
    times, places = np.array(track).T
    times, places = times.real - times.real.mean(), places - places.mean()
    velocity = times @ places / (times @ times)
    scatter = np.abs(places - velocity * times).mean()
    return complex(velocity) if abs(velocity) * np.ptp(times) > max(blur + _SLACK, _OVER_SCATTER * scatter) else 0
