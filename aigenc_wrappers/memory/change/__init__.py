"""Noticing that familiar causes have new effects, and keeping each set of rules as a context."""

from aigenc_wrappers.memory.change.contexts import Contexts
from aigenc_wrappers.memory.change.dynamics import Moments
from aigenc_wrappers.memory.change.watch import Watch

__all__ = ["Contexts", "Moments", "Watch"]
