"""The wrappers, innermost first, and `wrap`, which stacks them all."""

from aigenc_wrappers.wrappers.blend import BlendConcepts
from aigenc_wrappers.wrappers.complete import CompleteFromMemory
from aigenc_wrappers.wrappers.offer import OfferOptions
from aigenc_wrappers.wrappers.pack import PackGraph
from aigenc_wrappers.wrappers.perceive import PerceiveConcepts
from aigenc_wrappers.wrappers.stack import wrap

__all__ = ["BlendConcepts", "CompleteFromMemory", "OfferOptions", "PackGraph", "PerceiveConcepts", "wrap"]
