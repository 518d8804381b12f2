"""Checking, before anything starts, that the client and a player are installed."""

import os
import sys
from pathlib import Path

from aigenc_envs.animal_ai.errors import PlayerError

_PYTHON = (3, 14)
_PILLOW_THAT_BREAKS = (13, 1)
_INSTALL = 'run `pip install ".[animalai]"` in your clone of aigenc-wrappers'
_GET_A_PLAYER = (
    "Download one (about 400 MB) with `python -m animalai download`, or from "
    "https://github.com/Kinds-of-Intelligence-CFI/animal-ai/releases, and give the path of its executable as `player`. "
    "AIGenC/RayArena-v0 needs no player."
)


def require_client(camera: bool) -> None:
    if (python := sys.version_info[:2]) < _PYTHON:
        raise PlayerError(
            f"The animalai client needs Python 3.14 or later, and this is {python[0]}.{python[1]}. "
            f"Install a newer Python, from python.org or conda-forge, and with it {_INSTALL}."
        )
    try:
        import animalai  # noqa: F401
        import PIL
    except ImportError as error:
        raise PlayerError(
            f"AIGenC/AnimalAI-v0 needs the animalai client ({error}). To install it, {_INSTALL}. "
            f"It needs a Unity player too. {_GET_A_PLAYER}"
        ) from error
    if camera and tuple(map(int, PIL.__version__.split(".")[:2])) >= _PILLOW_THAT_BREAKS:
        raise PlayerError(
            f"The animalai client cannot decode camera images with Pillow {PIL.__version__}. "
            'Run `pip install "pillow<13.1"`.'
        )


def find_player(player: str | os.PathLike[str] | None) -> Path:
    """The absolute path to hand to the client. Without one, the client would download a player by itself."""
    from mlagents_envs.env_utils import validate_environment_path

    if not isinstance(player, str | os.PathLike) or not os.fspath(player):
        raise PlayerError(f"AIGenC/AnimalAI-v0 needs the path of a Unity player, not {player!r}. {_GET_A_PLAYER}")
    path = Path(player).expanduser().absolute()
    executable = validate_environment_path(str(path))
    if executable is None and path.is_file():
        raise PlayerError(
            f"The animalai client cannot launch {path}. It needs a build for this operating system, "
            "in a folder whose path has none of .app, .exe, .x86, [, * and ?."
        )
    if executable is None:
        found = "is a folder, not a player's executable" if path.is_dir() else "does not exist"
        raise PlayerError(f"The player {path} {found}. {_GET_A_PLAYER}")
    if not os.access(executable, os.X_OK):
        raise PlayerError(f"The player {executable} is not executable. Run `chmod +x` on it.")
    return path
