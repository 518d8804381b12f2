"""Finding parts by name. A plugin's parts are used only when they are named, so installing one changes no default."""

import functools
from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any, NamedTuple

import pluggy

from aigenc_wrappers import builtin, hookspecs
from aigenc_wrappers.errors import AigencError

ROLES = ("perceiver", "matcher", "completer", "provider", "blender")
BUILT_IN = "built in"


class Part(NamedTuple):
    role: str
    name: str
    origin: str
    factory: Callable[[], Any]


class Catalogue(NamedTuple):
    parts: list[Part]
    broken: dict[str, str]
    """For each plugin that could not be loaded, why."""


@functools.cache
def catalogue() -> Catalogue:
    """Every part, ours and the installed plugins'."""
    found = Catalogue(list(_built_in()), {})
    for entry in sorted(entry_points(group=hookspecs.PROJECT), key=lambda entry: (entry.name, entry.value)):
        origin = f"{entry.dist.name} {entry.dist.version} ({entry.value})" if entry.dist else entry.value
        try:
            found.parts.extend(_parts_of(entry.load(), origin))
        except (Exception, SystemExit) as error:
            found.broken[f"{entry.name} from {origin}"] = f"{type(error).__name__}: {error}"
    return found


def defaults(role: str) -> list[Part]:
    """The built-in parts, in order of preference. This imports no plugin."""
    return [part for part in _built_in() if part.role == role]


def find(role: str, name: str) -> Part:
    parts, broken = catalogue()
    named = [part for part in parts if part.role == role and part.name == name]
    if len(named) > 1:
        origins = " and ".join(part.origin for part in named)
        raise AigencError(
            f"The {role} name {name!r} is claimed by {origins}. Uninstall one, or pass the object itself."
        )
    if not named:
        known = ", ".join(part.name for part in parts if part.role == role)
        failures = "".join(f" The plugin {plugin} failed to load: {why}." for plugin, why in broken.items())
        raise AigencError(f"There is no {role} named {name!r}. Choose from {known}, or install its plugin.{failures}")
    return named[0]


def build(role: str, choice: Any, base: type[Any]) -> tuple[Any, str]:
    """The part that a user chose, by name, class or object, or else the default; and what errors should call it."""
    if choice is None or isinstance(choice, str):
        part = defaults(role)[0] if choice is None else find(role, choice)
        label = f"The {role} {part.name!r} ({part.origin})"
        choice = _call(part.factory, label)
    elif isinstance(choice, type):
        label = f"The {role} {choice.__name__}"
        choice = _call(choice, label) if issubclass(choice, base) else choice
    else:
        label = f"The {role} {type(choice).__name__}"
    if not isinstance(choice, base):
        raise AigencError(
            f"{label} is not a {base.__name__}. Give a name, or subclass aigenc_wrappers.{base.__name__}."
        )
    return choice, label


def _call(factory: Callable[[], Any], label: str) -> Any:
    try:
        return factory()
    except Exception as error:
        raise AigencError(f"{label} could not be built: {type(error).__name__}: {error}") from error


@functools.cache
def _built_in() -> tuple[Part, ...]:
    return tuple(_parts_of(builtin, BUILT_IN))


def _parts_of(plugin: object, origin: str) -> list[Part]:
    # A manager of its own, so that one plugin's failing hook cannot take the others' results with it.
    manager = pluggy.PluginManager(hookspecs.PROJECT)
    manager.add_hookspecs(hookspecs)
    manager.register(plugin)
    manager.check_pending()
    if not manager.get_hookcallers(plugin):
        raise AigencError("It implements no hook. Mark each with @aigenc_wrappers.hookimpl")
    parts = [
        Part(role, name, origin, factory)
        for role in ROLES
        for factories in getattr(manager.hook, f"aigenc_{role}s")()
        for name, factory in factories.items()
    ]
    for role, name, _, factory in parts:
        if not isinstance(name, str) or not callable(factory):
            raise AigencError(f"Its {role} {name!r} is {factory!r}. Map a string to a class or a function")
    return parts
