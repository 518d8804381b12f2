"""The folders that `aigenc train`, `aigenc pretrain` and `aigenc sweep` write."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.sb3.runs import IN_FOLDER, read_memory

MODEL, MEMORY, TABLE, CURVE, ANIMATION = FILES = (IN_FOLDER, "memory.npz", "episodes.csv", "curve.png", "episode.gif")
MASKS = "masks.png"
_DEFAULT_PARENT = Path("runs")


def for_new_run(out: Path | None, env_id: str) -> Path:
    can_resume = out is not None and (out / MODEL).is_file()
    return _unused(out, env_id, "Choose another folder" + ", or add --resume" * can_resume)


def for_pretraining(out: Path | None, env_id: str) -> Path:
    return _unused(out, f"{env_id}-slots", "Choose another folder")


def for_sweep(out: Path | None, env_id: str) -> Path:
    """Not numbered, so that the same command finds it again."""
    return _DEFAULT_PARENT / f"{_safe(env_id)}-sweep" if out is None else out


def memory_in(path: Path) -> Memory:
    """A run's checkpoint comes first, because after a kill it is newer than the memory file beside it."""
    is_pretrained = not (path / MODEL).is_file() and (path / MEMORY).is_file()
    return read_memory(path / MEMORY if is_pretrained else path)


def _unused(out: Path | None, stem: str, fix: str) -> Path:
    if out is None:
        return next(folder for folder in _numbered(stem) if not folder.exists())
    if out.exists() and not out.is_dir():
        raise AigencError(f"--out {out} is a file. Give a folder.")
    if taken := [name for name in (*FILES, MASKS) if (out / name).exists()]:
        raise AigencError(f"--out {out} already holds a run ({', '.join(taken)}). {fix}.")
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
    return (_DEFAULT_PARENT / f"{_safe(env_id)}-{number}" for number in itertools.count(1))


def _safe(env_id: str) -> str:
    return re.sub(r"[^\w.-]+", "_", env_id)
