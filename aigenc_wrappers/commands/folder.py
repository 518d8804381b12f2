"""The folder that `aigenc train` writes."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.sb3.runs import IN_FOLDER

MODEL, MEMORY, TABLE, CURVE, ANIMATION = FILES = (IN_FOLDER, "memory.npz", "episodes.csv", "curve.png", "episode.gif")
_DEFAULT_PARENT = Path("runs")


def for_new_run(out: Path | None, env_id: str) -> Path:
    if out is None:
        return next(folder for folder in _numbered(env_id) if not folder.exists())
    if out.exists() and not out.is_dir():
        raise AigencError(f"--out {out} is a file. Give a folder.")
    if taken := [name for name in FILES if (out / name).exists()]:
        raise AigencError(
            f"--out {out} already holds a run ({', '.join(taken)}). Choose another folder, or add --resume."
        )
    return out


def for_resuming(out: Path | None, env_id: str | None) -> Path:
    """By default, the env's latest numbered run."""
    if out is None and env_id is not None:
        out = next(reversed(list(itertools.takewhile(Path.exists, _numbered(env_id)))), None)
    if out is None or not (out / MODEL).is_file():
        where = "" if out is None else f" in {out}"
        raise AigencError(f"There is no run to resume{where}. Give its folder as --out, or start one without --resume.")
    return out


def _numbered(env_id: str) -> Iterator[Path]:
    name = re.sub(r"[^\w.-]+", "_", env_id)
    return (_DEFAULT_PARENT / f"{name}-{number}" for number in itertools.count(1))
