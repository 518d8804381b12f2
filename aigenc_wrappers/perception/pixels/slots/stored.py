"""The slot model as a section of memory, and what can be read from it without torch."""

from aigenc_wrappers.concepts import Fitted

SECTION = "slots"
MAX_SLOTS = 12
CODE_WIDTH = 6
SLOTS, STEPS = "slots", "steps"
"""The arrays that are not the network's: K, and the env steps that its frames took."""


def steps_behind(fitted: Fitted) -> int:
    """The env steps that pretraining took, or 0 if there is no model."""
    return int(fitted.arrays.get(STEPS, 0))
