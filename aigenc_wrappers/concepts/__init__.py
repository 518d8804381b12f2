"""The concept space, in three levels: feature vectors, graphs of objects, and situations."""

from aigenc_wrappers.concepts.fitted import Fitted
from aigenc_wrappers.concepts.graph import ConceptGraph
from aigenc_wrappers.concepts.option import MAX_OPTION_STEPS, NO_ACTION, NO_TARGET, PRIMITIVE, Option, Recollection
from aigenc_wrappers.concepts.scene import SceneShape
from aigenc_wrappers.concepts.situation import Situation, abstract
from aigenc_wrappers.concepts.spaces import GraphSpace, OptionSpace
from aigenc_wrappers.concepts.tally import Experience, Overlay, Tally
from aigenc_wrappers.concepts.trials import NO_CONCEPT, Trials

__all__ = [
    "MAX_OPTION_STEPS",
    "NO_ACTION",
    "NO_CONCEPT",
    "NO_TARGET",
    "PRIMITIVE",
    "ConceptGraph",
    "Experience",
    "Fitted",
    "GraphSpace",
    "Option",
    "OptionSpace",
    "Overlay",
    "Recollection",
    "SceneShape",
    "Situation",
    "Tally",
    "Trials",
    "abstract",
]
