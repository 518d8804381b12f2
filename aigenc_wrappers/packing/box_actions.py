"""Choosing a slot with a continuous action."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aigenc_wrappers.errors import AigencError

_LARGEST_HANDICAP = 1.9  # under the bids' range of 2, so that every slot can win
_HALF_HANDICAP_GAP = 1.0


def slot_for_box_action(action: Any, n_slots: int, priorities: Sequence[float] | None) -> int:
    """The slot with the highest bid, after a handicap that grows with how far its priority is below the best.

    Bids of zero, as from an untrained actor, thus pick the best slot, and small noise tries only close rivals.
    """
    bids = np.asarray(action, dtype=np.float64)
    if bids.shape != (n_slots,) or not np.isfinite(bids).all():
        raise AigencError(f"The action {action!r} is not {n_slots} finite numbers. Give one bid for each slot.")
    if priorities is None:
        return int(bids.argmax())
    gaps = max(priorities) - np.array(priorities)
    return int((bids[: len(gaps)] - _LARGEST_HANDICAP * gaps / (gaps + _HALF_HANDICAP_GAP)).argmax())
