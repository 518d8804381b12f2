"""A run's episodes, as a table and as a learning curve."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from aigenc_wrappers.files import atomic_write

_WINDOW = 20


class Episode(NamedTuple):
    primitive_steps: int
    """Over all envs, when the episode ended."""
    episode_return: float
    success: bool


def write_table(episodes: Sequence[Episode], path: Path) -> None:
    text = io.StringIO()
    rows = np.array(episodes, dtype=float).reshape(-1, len(Episode._fields))
    np.savetxt(text, rows, fmt="%d,%.6g,%d", header=",".join(Episode._fields), comments="")
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())


def draw_curve(episodes: Sequence[Episode], title: str, path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, parse_math=False)
    axes.set_xlabel("primitive steps, over all envs")
    if episodes:
        steps, returns, successes = np.array(episodes, dtype=float).T
        counts = np.minimum(np.arange(1, len(steps) + 1), _WINDOW)
        axes.scatter(steps, returns, s=6, alpha=0.3, label="return of one episode")
        for name, values in (("return", returns), ("success rate", successes)):
            means = np.convolve(values, np.ones(_WINDOW))[: len(values)] / counts
            axes.plot(steps, means, label=f"{name}, last {_WINDOW} episodes")
        axes.set_xlim(left=0)
        axes.legend(loc="lower right")
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=120)
