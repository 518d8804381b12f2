"""The built-in parts, registered as any plugin's are. Earlier entries are preferred."""

from collections.abc import Callable

from aigenc_wrappers.blending import Blender, MeanBlender, NetworkBlender
from aigenc_wrappers.hookspecs import hookimpl
from aigenc_wrappers.matching import CompiledMatcher, Matcher, PotMatcher
from aigenc_wrappers.memory import Completer, ReturnsCompleter, UnionCompleter
from aigenc_wrappers.options import ContinuousOptions, GridOptions, OptionProvider, SkillOptions, ToolOptions
from aigenc_wrappers.perception import (
    GoalPerceiver,
    GridPerceiver,
    Perceiver,
    RayPerceiver,
    SpacesPerceiver,
    TilePerceiver,
    ToolPerceiver,
    VariablesPerceiver,
)


@hookimpl
def aigenc_perceivers() -> dict[str, Callable[[], Perceiver]]:
    return {
        "grid": GridPerceiver,
        "tiles": TilePerceiver,
        "rays": RayPerceiver,
        "tools": ToolPerceiver,
        "goal": GoalPerceiver,
        "variables": VariablesPerceiver,
        "spaces": SpacesPerceiver,
    }


@hookimpl
def aigenc_matchers() -> dict[str, Callable[[], Matcher]]:
    return {"compiled": CompiledMatcher, "pot": PotMatcher, "torch": _torch_matcher}


def _torch_matcher() -> Matcher:
    from aigenc_wrappers.matching.batched import TorchMatcher  # Only those who name it wait for torch.

    return TorchMatcher()


@hookimpl
def aigenc_completers() -> dict[str, Callable[[], Completer]]:
    return {"union": UnionCompleter, "returns": ReturnsCompleter}


@hookimpl
def aigenc_providers() -> dict[str, Callable[[], OptionProvider]]:
    return {"grid": GridOptions, "continuous": ContinuousOptions, "tools": ToolOptions, "skills": SkillOptions}


@hookimpl
def aigenc_blenders() -> dict[str, Callable[[], Blender]]:
    return {"network": NetworkBlender, "mean": MeanBlender}
