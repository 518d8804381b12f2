"""`--env-arg NAME=VALUE` and its like: keyword arguments, as they are typed and as a run stores them."""

import functools
import json
from pathlib import Path
from typing import Any

from aigenc_envs.arenas.files import ArenaError
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.wrappers.vector import EnvSource, make_env

RAY_ARENA, ANIMAL_AI = ARENA_IDS = ("AIGenC/RayArena-v0", "AIGenC/AnimalAI-v0")
FLAGS = {"env_kwargs": "--env-arg", "wrap_kwargs": "--wrap-arg", "algo_kwargs": "--algo-arg"}
"""The flag for each of a run's fields of keyword arguments."""
_PATHS = ("arena", "player")
_RAY_SETTINGS = ("rays_per_side", "ray_max_degrees")
_PYTHON_SPELLINGS = {"True": True, "False": False, "None": None}


def parse(pairs: list[str] | None, flag: str = "--env-arg") -> dict[str, Any]:
    """A value is JSON if it can be read as that, and otherwise text."""
    kwargs = {}
    for pair in pairs or []:
        name, equals, text = pair.partition("=")
        if not (equals and name.isidentifier()):
            raise AigencError(f"{flag} takes NAME=VALUE, with no spaces, not {pair!r}.")
        if name in kwargs:
            raise AigencError(f'{flag} {name} is given twice. For several values, write {name}=\'["a", "b"]\'.')
        kwargs[name] = _paths(text) if name in _PATHS else value_of(text)
    return kwargs


def carried_over(notes: dict[str, Any], env_id: str) -> dict[str, Any]:
    """Those of a run's arguments that hold for an env: all for its own, and the rays' for the other kind of arena."""
    stored: dict[str, Any] = notes.get("env_kwargs", {})
    if env_id == notes.get("env_id"):
        return stored
    return {name: stored[name] for name in _RAY_SETTINGS if name in stored and env_id in ARENA_IDS}


def source(env_id: str, kwargs: dict[str, Any]) -> EnvSource:
    """Not the bare id, even with no arguments: a worker then imports this package, which registers Atari's ids."""
    return functools.partial(_make, env_id, **kwargs)


def _make(env_id: str, /, **kwargs: Any) -> Any:
    try:
        return make_env(env_id, **kwargs)
    except AigencError, ArenaError:
        raise
    except (TypeError, ValueError, AssertionError) as error:  # how envs refuse their arguments
        if not kwargs:
            raise
        reason = str(error).partition(" was raised from the environment creator")[0].rstrip(".")
        raise AigencError(f"{env_id} refuses its arguments: {reason}. Check --env-arg.") from error


def value_of(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return _PYTHON_SPELLINGS.get(text, text)


def _paths(text: str) -> Any:
    """Absolute, so that the run can be resumed from another folder. A folder called 2019 is not a number."""
    if not text:
        raise AigencError("--env-arg has an empty path. Give one after the =.")
    if isinstance(several := value_of(text), list):
        return [_absolute(str(path)) for path in several]
    return None if several is None else _absolute(text)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())
