"""One thing about a step that can be predicted."""

from typing import NamedTuple

from aigenc_wrappers.concepts.tally import Key


class Aspect(NamedTuple):
    cause: Key
    """What, besides the action, decides the effect."""
    effect: Key
    subject: int | None = None
    """The sort of thing whose rule this is. None for the agent's own movement, which only a re-linking changes."""
