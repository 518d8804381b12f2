"""Working and long-term memory, and recall from them."""

from aigenc_wrappers.memory.completion import Completer, ReturnsCompleter, UnionCompleter
from aigenc_wrappers.memory.container import Memory
from aigenc_wrappers.memory.recall import Neighbour, Recall
from aigenc_wrappers.memory.working import WorkingMemory

__all__ = [
    "Completer",
    "Memory",
    "Neighbour",
    "Recall",
    "ReturnsCompleter",
    "UnionCompleter",
    "WorkingMemory",
]
