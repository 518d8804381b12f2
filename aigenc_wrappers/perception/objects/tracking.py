"""Knowing things again from one observation to the next, where the user gives no ids."""

import numpy as np

from aigenc_wrappers.perception.objects.columns import Thing
from aigenc_wrappers.perception.objects.looks import codes_of

_CHANGE, _UNPAIRED = 3.0, 4.5  # a move costs under 1, and two changes never beat one thing that is as it was
_OTHER_ROW = 1e-9  # only breaks ties


class Tracker:
    """One episode's. A thing keeps its id as it moves, or as it changes where it is. One that comes back is new."""

    def __init__(self) -> None:
        self._things: list[Thing] = []
        self._next_id = 0

    def follow(self, things: list[Thing]) -> list[Thing]:
        """The things with their ids."""
        if things and things[0].id is not None:
            return things
        known = _pairs(self._things, things) if things and self._things else {}
        self._things = [thing._replace(id=self._id(known.get(index))) for index, thing in enumerate(things)]
        return self._things

    def _id(self, earlier: Thing | None) -> object:
        self._next_id += earlier is None
        return self._next_id - 1 if earlier is None else earlier.id


def _pairs(before: list[Thing], after: list[Thing]) -> dict[int, Thing]:
    """For indices into `after`, the thing that each was."""
    from scipy.optimize import linear_sum_assignment

    (old_places, old_codes, old_held, old_rows), (places, codes, held, rows) = (
        (
            np.array([thing.where or (thing.row,) for thing in things], dtype=float),
            np.array([codes_of(thing.concept) for thing in things]),
            np.array([thing.held for thing in things]),
            np.array([thing.row for thing in things]),
        )
        for things in (before, after)
    )
    moves = np.abs(old_places[:, None] - places).max(axis=2)
    moves = (moves / (moves.max() or 1)) ** 2  # squares favour one shift of everything over one thing's leap
    # What is in the hand may be given any place.
    both_held, one_held = old_held[:, None] & held, old_held[:, None] ^ held
    moves = np.where(both_held, 0, np.where(one_held, 1, moves))
    unlike = (old_codes[:, None] != codes).mean(axis=2)
    mutually_nearest = (moves == moves.min(axis=0)) & (moves == moves.min(axis=1, keepdims=True))
    allowed = (unlike == 0) | (mutually_nearest & ~one_held)
    costs = np.where(unlike > 0, _CHANGE + unlike / 2, 0) + moves / 2 + _OTHER_ROW * (old_rows[:, None] != rows)
    pairs = zip(*linear_sum_assignment(np.where(allowed, costs, _UNPAIRED)), strict=True)
    return {int(new): before[old] for old, new in pairs if allowed[old, new]}
