"""From frames to graphs of objects that keep their ids."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, Fitted
from aigenc_wrappers.perception.pixels.slots.canvas import SIDE
from aigenc_wrappers.perception.pixels.slots.stored import CODE_WIDTH, MAX_SLOTS, SECTION

__all__ = ["DETAIL_WIDTH", "FEATURE_WIDTH", "MAX_SLOTS", "SECTION", "SlotTracker"]

# An encoding is a thing's features, then its box. All run from -1 to 1 at most.
_COLOUR, _SIZE = slice(0, 3), slice(3, 5)
FEATURE_WIDTH = 5 + CODE_WIDTH
"""Colour, the logs of width and height, and the code for its shape."""
_CENTRE = slice(FEATURE_WIDTH, FEATURE_WIDTH + 2)
_ENCODING_WIDTH = FEATURE_WIDTH + 4
DETAIL_WIDTH = 4 + _ENCODING_WIDTH + 1
"""The box (x, y, width, height), the effect on the whole encoding, and whether the last frame lacked the thing."""

_CODE_WEIGHT = 0.5  # a shape changes when something passes in front of it, so it counts for less than colour
_FARTHEST = 1.0  # the cost past which two sightings are of different things: half the frame, or an unlike colour
_PATIENCE = 10  # frames for which a hidden thing keeps its id


class _Track(NamedTuple):
    encoding: NDArray[np.float64]
    velocity: NDArray[np.float64]
    seen_at: int


class SlotTracker:
    """One episode's objects. A frame's graph has a node for each slot that owns a pixel, oldest first, and no edges."""

    def __init__(self, fitted: Fitted) -> None:
        from aigenc_wrappers.perception.pixels.slots.model import SlotModel  # loads torch

        self._model = SlotModel(fitted)
        self._tracks: dict[int, _Track] = {}
        self._now = self._named = 0

    def see(self, frame: NDArray[np.uint8]) -> ConceptGraph:
        """Take in the next frame: (height, width, 3) bytes."""
        encodings = _encodings(*self._model.segment(frame))
        self._now += 1
        self._tracks = {name: track for name, track in self._tracks.items() if self._now - track.seen_at <= _PATIENCE}
        names = self._identify(encodings)
        order = np.argsort(names)
        names, encodings = sorted(names), encodings[order]
        effects, appeared = np.zeros_like(encodings), np.ones((len(names), 1))
        for node, name in enumerate(names):
            if (track := self._tracks.get(name)) and track.seen_at == self._now - 1:
                effects[node], appeared[node] = encodings[node] - track.encoding, 0
            self._tracks[name] = _Track(encodings[node], effects[node, _CENTRE], self._now)
        details = np.hstack([encodings[:, FEATURE_WIDTH:], effects, appeared])
        return ConceptGraph(encodings[:, :FEATURE_WIDTH], details=details, ids=[("slot", name) for name in names])

    def _identify(self, encodings: NDArray[np.float64]) -> list[int]:
        """The name of each sighting, by the cheapest assignment to the things known so far."""
        from scipy.optimize import linear_sum_assignment  # slow to import

        known = list(self._tracks)
        costs = np.empty((len(encodings), len(known)))
        for column, track in enumerate(self._tracks.values()):
            change = encodings - track.encoding
            change[:, _CENTRE] -= track.velocity / 2  # halfway between stopping and going on
            colour, size, place = (np.linalg.norm(change[:, part], axis=1) for part in (_COLOUR, _SIZE, _CENTRE))
            costs[:, column] = 1.5 * colour + 0.3 * size + place + 0.02 * (self._now - track.seen_at - 1)
        rows, columns = linear_sum_assignment(costs.clip(max=_FARTHEST))
        names = {
            row: known[column] for row, column in zip(rows, columns, strict=True) if costs[row, column] < _FARTHEST
        }
        for row in range(len(encodings)):
            if row not in names:
                names[row], self._named = self._named, self._named + 1
        return [names[row] for row in range(len(encodings))]


def _encodings(
    masks: NDArray[np.int64], colours: NDArray[np.float32], codes: NDArray[np.float32]
) -> NDArray[np.float64]:
    rows, columns = np.nonzero(masks)
    owners = masks[rows, columns] == np.arange(1, len(colours) + 1)[:, None]
    used = owners.any(axis=1)
    shares = owners[used] / owners[used].sum(axis=1, keepdims=True)
    places = np.stack([columns, rows], axis=1) + 0.5
    centres = shares @ places
    # The sides of a rectangle with the same variance, which a stray pixel barely moves.
    sides = np.sqrt(12 * (shares @ places**2 - centres**2) + 1).clip(1, SIDE)
    looks = [2 * colours[used] - 1, 2 * np.log(sides) / np.log(SIDE) - 1, _CODE_WEIGHT * codes[used]]
    return np.hstack([*looks, 2 * centres / SIDE - 1, sides / SIDE])
