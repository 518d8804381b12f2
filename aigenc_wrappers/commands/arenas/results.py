"""What scoring finds, and the categories that it is reported in."""

import re
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

SYLLABUS = (
    "food",
    "preferences",
    "obstacles",
    "avoidance",
    "spatial reasoning",
    "generalisation",
    "internal models",
    "object permanence",
    "advanced preferences",
    "causal reasoning",
)
"""The testbed's categories, from number 1."""


class Scored(NamedTuple):
    """One arena's episodes."""

    file: Path
    """Relative to the folder."""
    arena: int
    pass_mark: float
    returns: tuple[float, ...]
    passes: int
    mean_steps: float

    @property
    def pass_rate(self) -> float:
        return self.passes / len(self.returns)

    @property
    def mean_return(self) -> float:
        return fmean(self.returns)


class Unscored(NamedTuple):
    """A file, or one arena of it, that could not be played."""

    file: Path
    arena: int | None
    error: Exception
    item: str | None = None
    """The item that RayArena refuses, if that is the cause."""


type Result = Scored | Unscored


def category_of(file: Path) -> str:
    """From a testbed name, category-task-variant, or else the first subfolder."""
    testbed = re.fullmatch(r"(\d\d?)-\d+-\d+", file.stem, re.ASCII)
    if testbed and 1 <= (number := int(testbed[1])) <= len(SYLLABUS):
        return f"{number:02} {SYLLABUS[number - 1]}"
    return file.parts[0] if len(file.parts) > 1 else "other"
