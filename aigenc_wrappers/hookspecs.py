"""The hooks through which every part is registered, ours and anyone's.

A plugin is a module named in the entry-point group `aigenc`. Each hook returns factories by name; a factory is
called with no arguments, when a wrapper that uses it is built.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from aigenc_wrappers.blending import Blender
    from aigenc_wrappers.matching import Matcher
    from aigenc_wrappers.memory import Completer
    from aigenc_wrappers.options import OptionProvider
    from aigenc_wrappers.perception import Perceiver

PROJECT = "aigenc"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def aigenc_perceivers() -> Mapping[str, Callable[[], Perceiver]]:
    """Perceivers, for `perceiver="name"`. Each env gets its own."""
    raise NotImplementedError


@hookspec
def aigenc_matchers() -> Mapping[str, Callable[[], Matcher]]:
    """Matchers, for `matcher="name"`. One instance serves the whole process."""
    raise NotImplementedError


@hookspec
def aigenc_completers() -> Mapping[str, Callable[[], Completer]]:
    """Completers, for `completion="name"`. Each env gets its own."""
    raise NotImplementedError


@hookspec
def aigenc_providers() -> Mapping[str, Callable[[], OptionProvider]]:
    """Option providers, for `providers=["name"]`. Each env gets its own."""
    raise NotImplementedError


@hookspec
def aigenc_blenders() -> Mapping[str, Callable[[], Blender]]:
    """Blenders, for `blender="name"`. Each env gets its own."""
    raise NotImplementedError
