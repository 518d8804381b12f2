"""What makes which tool, what each obstacle needs, and the problems that follow."""

import itertools
from typing import NamedTuple

import numpy as np
from minigrid.core.constants import COLOR_NAMES

SHAPES = ("key", "ball", "box")
PATTERNS = range(len(SHAPES))


class Look(NamedTuple):
    shape: str
    colour: str


class Problem(NamedTuple):
    pattern: int
    colour: str
    parts: list[Look]


class Rules:
    """An obstacle's pattern asks for a shape, and its colour for a colour. Three such tools are held out."""

    def __init__(self, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._shape_for = dict(zip(PATTERNS, rng.permutation(SHAPES).tolist(), strict=True))
        self._colour_for = dict(zip(COLOR_NAMES, rng.permutation(COLOR_NAMES).tolist(), strict=True))
        self._held_gives_shape = bool(rng.integers(2))
        self.held_out = {Look(*look) for look in zip(SHAPES, rng.permutation(COLOR_NAMES).tolist(), strict=False)}

    def needed(self, pattern: int, colour: str) -> Look:
        return Look(self._shape_for[pattern], self._colour_for[colour])

    def product(self, held: Look, faced: Look) -> Look:
        return Look(held.shape, faced.colour) if self._held_gives_shape else Look(faced.shape, held.colour)

    def draw(self, rng: np.random.Generator, n_parts: int, held_out: bool) -> Problem:
        """One part has the shape that is needed, another the colour, and the rest neither.

        No two parts of a training problem make a held-out tool.
        """
        obstacles = [
            o for o in itertools.product(PATTERNS, COLOR_NAMES) if (self.needed(*o) in self.held_out) == held_out
        ]
        pattern, colour = obstacles[rng.integers(len(obstacles))]
        tool = self.needed(pattern, colour)
        useless = [Look(s, c) for s in SHAPES for c in COLOR_NAMES if s != tool.shape and c != tool.colour]
        while True:
            swapped = useless[rng.integers(len(useless))]
            parts = [Look(tool.shape, swapped.colour), Look(swapped.shape, tool.colour)]
            parts += [useless[i] for i in rng.permutation(len(useless))[: n_parts - 2]]
            if held_out or not any(self.product(*pair) in self.held_out for pair in itertools.permutations(parts, 2)):
                return Problem(pattern, colour, parts)
