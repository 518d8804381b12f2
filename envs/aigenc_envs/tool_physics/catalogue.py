"""The stock tools, and their split into a training set and a held-out one."""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from aigenc_envs.tool_physics.tools import Bumper, Cannon, Conveyor, Fan, Magnet, Ramp, Tool, Trampoline

RANGES: dict[Callable[[float, float], Tool], tuple[tuple[float, float], tuple[float, float]]] = {
    Ramp: ((-75, 75), (0, 0.3)),
    Trampoline: ((-75, 75), (0.6, 1.2)),
    Conveyor: ((-2.5, 2.5), (-30, 30)),
    Bumper: ((0.3, 1.2), (0.08, 0.18)),
    Fan: ((0, 360), (4, 12)),
    Magnet: ((-8, 8), (-15, 15)),
    Cannon: ((0, 360), (1, 2.5)),
}
"""The range of each family's two parameters."""
CELLS = 6, 3
_SPLITS = {"train": (8, 0.0), "held_out": (4, 1 / 3)}  # tools in a cell, and the share of it left clear at each side


@functools.cache
def catalogue(split: str) -> tuple[Tool, ...]:
    """The 672 tools of "train" or the 168 of "held_out".

    A family's parameters are cut into 6 by 3 cells, and every third diagonal of cells is held out. Held-out tools come
    from the middle of their cells, so each differs from every training tool by at least a third of a cell.
    """
    if split not in _SPLITS:
        raise ValueError(f"There is no set of tools named {split!r}. Choose from {', '.join(map(repr, _SPLITS))}.")
    count, margin = _SPLITS[split]
    rng, tools = np.random.default_rng(count), []
    for (family, ranges), cell in itertools.product(RANGES.items(), np.ndindex(CELLS)):
        if (sum(cell) % 3 == 0) == (split == "held_out"):
            low, high = np.transpose(ranges)
            shares = (cell + rng.uniform(margin, 1 - margin, (count, 2))) / CELLS
            tools += [family(*parameters) for parameters in (low + shares * (high - low)).tolist()]
    return tuple(tools)
