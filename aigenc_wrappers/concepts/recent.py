"""Raw observations in memory, for models that are trained on them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Recent:
    """A memory section: the last `capacity` rows of an array. A delta is a Recent too, and merging appends its rows."""

    kind, version = "recent", 1

    def __init__(self, rows: ArrayLike = (), capacity: int = 1, merges: int = 0) -> None:
        self.rows: NDArray[np.float32] = np.array(rows, np.float32)[-capacity:]
        self.capacity = capacity
        self.merges = merges
        """How many deltas it has taken in."""

    def merge(self, delta: Recent) -> None:
        # A new array, since copies of a memory and its journal share the old ones.
        kept = self.rows[max(len(self.rows) + len(delta.rows) - delta.capacity, 0) :]
        if len(delta.rows):
            self.rows = np.concatenate([kept, delta.rows]) if len(kept) else delta.rows
        self.capacity, self.merges = delta.capacity, self.merges + 1

    def state(self) -> dict[str, Any]:
        return {"rows": self.rows, "capacity": self.capacity, "merges": self.merges} if self.merges else {}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Recent:
        return cls(state["rows"], state["capacity"], state["merges"])
