"""The blends that have worked, in long-term memory."""

from typing import NamedTuple

from aigenc_wrappers.concepts import Tally
from aigenc_wrappers.memory import Memory

SECTION = "blends"


class KeptBlend(NamedTuple):
    """Its things are concepts: in a grid, `type << 16 | state << 8 | colour`."""

    obstacle: int
    parents: tuple[int, int]
    tool: int
    """The real thing that stood for the blend."""
    made: bool
    """Whether the tool was made from the parents, or found."""

    def as_delta(self) -> Tally:
        delta = Tally()
        delta.add((self.obstacle,), (*self.parents, self.tool, int(self.made)))
        return delta


def kept_blends(memory: Memory) -> list[KeptBlend]:
    return [
        KeptBlend(obstacle, (first, second), tool, bool(made))
        for (obstacle,), outcomes in sorted(memory.tally(SECTION).counts.items())
        for first, second, tool, made in sorted(outcomes)
    ]
