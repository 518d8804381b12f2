"""Objects, affordances and a memory of situations for any Stable-Baselines3 agent."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aigenc_wrappers.blending import Blender
    from aigenc_wrappers.concepts import ConceptGraph, GraphSpace, Option, Recollection
    from aigenc_wrappers.errors import AigencError
    from aigenc_wrappers.hookspecs import hookimpl
    from aigenc_wrappers.matchers import match
    from aigenc_wrappers.matching import Match, Matcher
    from aigenc_wrappers.memory import Completer, Memory
    from aigenc_wrappers.options import OptionProvider
    from aigenc_wrappers.perception import Objects, Perceiver
    from aigenc_wrappers.pretraining import pretrain
    from aigenc_wrappers.sb3.extractor import GraphExtractor
    from aigenc_wrappers.wrappers import (
        BlendConcepts,
        CompleteFromMemory,
        OfferOptions,
        PackGraph,
        PerceiveConcepts,
        wrap,
    )
    from aigenc_wrappers.wrappers.vector import make_vector_env

__all__ = [
    "AigencError",
    "BlendConcepts",
    "Blender",
    "CompleteFromMemory",
    "Completer",
    "ConceptGraph",
    "GraphExtractor",
    "GraphSpace",
    "Match",
    "Matcher",
    "Memory",
    "Objects",
    "OfferOptions",
    "Option",
    "OptionProvider",
    "PackGraph",
    "PerceiveConcepts",
    "Perceiver",
    "Recollection",
    "hookimpl",
    "make_vector_env",
    "match",
    "pretrain",
    "wrap",
]

# Names load on first use, lightest module first, so that the command line starts without torch or numba.
_MODULES = (
    "errors",
    "hookspecs",
    "concepts",
    "matching",
    "perception",
    "memory",
    "options",
    "blending",
    "matchers",
    "wrappers",
    "wrappers.vector",
    "pretraining",
    "sb3.extractor",
)


def __getattr__(name: str) -> Any:
    if name == "sb3":
        return importlib.import_module(f"{__name__}.sb3")
    if name in __all__:
        for module in _MODULES:
            if name in (names := vars(importlib.import_module(f"{__name__}.{module}"))):
                globals()[name] = names[name]
                return names[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
