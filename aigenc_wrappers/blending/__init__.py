"""Inventing a concept at an impasse. Nothing here imports torch until a model is fitted or loaded."""

from aigenc_wrappers.blending.blenders import Blender, MeanBlender, NetworkBlender
from aigenc_wrappers.blending.imagination import Blend
from aigenc_wrappers.blending.impasse import Impasse
from aigenc_wrappers.blending.inventor import Inventor
from aigenc_wrappers.blending.kept import KeptBlend, kept_blends
from aigenc_wrappers.blending.space import ConceptualSpace

__all__ = [
    "Blend",
    "Blender",
    "ConceptualSpace",
    "Impasse",
    "Inventor",
    "KeptBlend",
    "MeanBlender",
    "NetworkBlender",
    "kept_blends",
]
