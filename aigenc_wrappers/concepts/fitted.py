"""A trained model in memory."""

import hashlib
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray


class Fitted:
    """A memory section of named arrays. A delta is a newer fit, and merging puts it in the place of the older."""

    kind, version = "fitted", 1

    def __init__(self, arrays: Mapping[str, NDArray[Any]] | None = None) -> None:
        self.arrays = dict(sorted((arrays or {}).items()))
        for array in self.arrays.values():
            array.flags.writeable = False  # copies of a memory share what is built from them
        content = b"".join(name.encode() + array.tobytes() for name, array in self.arrays.items())
        self.id = hashlib.blake2b(content, digest_size=12).digest()

    def merge(self, delta: Fitted) -> None:
        self.arrays, self.id = delta.arrays, delta.id

    def state(self) -> dict[str, Any]:
        return dict(self.arrays)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Fitted:
        return cls(state)
