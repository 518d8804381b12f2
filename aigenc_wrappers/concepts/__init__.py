"""The concept space: feature vectors, graphs of objects, and situations."""

from aigenc_wrappers.concepts.graph import ConceptGraph
from aigenc_wrappers.concepts.option import Option, Recollection

__all__ = ["ConceptGraph", "Option", "Recollection"]
