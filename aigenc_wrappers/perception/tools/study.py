"""What an episode leaves in memory, and the training that follows every few episodes."""

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from aigenc_wrappers.concepts import Experience, Fitted
from aigenc_wrappers.concepts.recent import Recent
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.tools.laws import Laws, Turn
from aigenc_wrappers.perception.tools.view import FRAME_WIDTH, Format, Frames, View, closest, points, reach_of

if TYPE_CHECKING:
    from aigenc_wrappers.perception.tools.encoder import ActionEncoder

KEPT = {"sets": 1024, "glides": 2048, "turns": 2048}
"""The rows of each that memory holds."""
_EPISODES_A_ROUND, _UPDATES_A_ROUND = 12, 100
_UPKEEP = 8  # once the planned updates are made, the encoder is trained in one round of this many
_ROUND = "round"


class Study:
    """One episode's notes, and the models that memory held when it began."""

    def __init__(self, form: Format, experience: Experience, first: View, planned: int, device: str) -> None:
        self._form, self._experience, self._planned, self._device = form, experience, planned, device
        self._reach = reach_of(first.clips)
        self._notes: dict[str, list[Any]] = {"sets": list(first.clips), "glides": [], "turns": []}
        self.laws = self._stored_laws()
        weights = self._fitted("encoder")
        self.encoder = _encoder(_Weights(weights)) if weights.arrays else None

    def note(self, place: int, centre: complex | None, view: View, reward: float) -> None:
        path = points(view.flight)
        is_free = (abs(path[:, None] - np.array(list(view.placed.values()))) > self._reach).all(axis=1)
        self._notes["glides"] += [view.flight[i : i + 2] for i in np.flatnonzero(is_free[:-1] & is_free[1:])]
        x, y = (np.nan, np.nan) if centre is None else (centre.real, centre.imag)
        self._notes["turns"].append(Turn(place, x, y, float(closest(path, view.goal)), reward))

    def finish(self) -> None:
        """Models are trained from memory as it is now, since another env may have done a round during this episode."""
        stored = {part: self._experience.recent(self._section(part)) for part in KEPT}
        for part, rows in self._notes.items():
            self._experience.keep(self._section(part), Recent(rows, KEPT[part]))
        due, done = stored["sets"].merges // _EPISODES_A_ROUND, self._fitted("laws").arrays.get(_ROUND, 0)
        if due > done and len(stored["glides"].rows):
            parts, before = self._form.place_parts, self._stored_laws()
            laws = Laws.fit(stored["glides"].rows, stored["turns"].rows, parts, self._reach, before)
            self._experience.keep(self._section("laws"), Fitted(laws._asdict() | {_ROUND: np.array(due)}))
            self._train(stored["sets"].rows, due)

    def _train(self, sets: Frames, round_number: int) -> None:
        from aigenc_wrappers.perception.tools.encoder import ActionEncoder

        weights = self._fitted("encoder").arrays
        encoder = (
            ActionEncoder.from_arrays(weights, self._device)
            if weights
            else ActionEncoder(sets.shape[2], FRAME_WIDTH, planar=True, device=self._device)
        )
        if encoder.updates < self._planned or round_number % _UPKEEP == 0:
            encoder.fit(sets, min(_UPDATES_A_ROUND, self._planned), planned=self._planned)
            self._experience.keep(self._section("encoder"), Fitted(encoder.arrays()))

    def _stored_laws(self) -> Laws | None:
        if not (arrays := self._fitted("laws").arrays):
            return None
        if not arrays.keys() >= set(Laws._fields):
            raise AigencError("This memory's model of tools comes from another release. Train again, on a new Memory.")
        return Laws(*(arrays[name] for name in Laws._fields))

    def _fitted(self, part: str) -> Fitted:
        return self._experience.fitted(self._section(part))

    def _section(self, part: str) -> str:
        return f"tool {part} of {self._form.name}"


class _Weights:
    """A section as it is now, for the cache: the section itself changes in place."""

    def __init__(self, fitted: Fitted) -> None:
        self.id, self.arrays = fitted.id, fitted.arrays

    def __hash__(self) -> int:
        return hash(self.id)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Weights) and other.id == self.id


@functools.lru_cache(maxsize=4)
def _encoder(weights: _Weights) -> ActionEncoder:
    """On the CPU wherever it was trained, because it sees a few small batches at a time."""
    from aigenc_wrappers.perception.tools.encoder import ActionEncoder

    return ActionEncoder.from_arrays(weights.arrays)
