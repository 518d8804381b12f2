"""The env."""

import itertools
from typing import Any

import numpy as np
from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Goal
from minigrid.minigrid_env import MiniGridEnv

from aigenc_envs.tool_making.objects import Obstacle, Part
from aigenc_envs.tool_making.rules import Rules

# For each split: the side of the room, and the fewest and the most parts.
_ROOMS = {"train": (5, 2, 4), "held_out": (7, 12, 12)}


def _mission() -> str:
    return "reach the goal"


class ToolMaking(MiniGridEnv):
    """A room of parts, and a goal behind an obstacle that needs a tool of one shape and one colour.

    No part has both. Toggling a part while holding another uses up the two, and leaves a tool in hand with the shape
    of one and the colour of the other. Toggling the obstacle with the right tool removes it. Actions, observations and
    the reward are MiniGrid's.

    Args:
        rule_seed: Draws what each obstacle needs, which part gives the shape, and which tools are held out.
        split: "train" has 2 to 4 parts. "held_out" has 12, of which one ordered pair in 132 will do, and an obstacle
            that is never met in training, whose tool cannot be made there.
        problem: If given, every episode is this one problem, whatever the seed of `reset`.
    """

    def __init__(
        self, rule_seed: int = 0, split: str = "train", problem: int | None = None, max_steps: int = 100, **kwargs: Any
    ) -> None:
        if split not in _ROOMS:
            raise ValueError(f"split must be 'train' or 'held_out', not {split!r}.")
        for name, seed in (("rule_seed", rule_seed), ("problem", 0 if problem is None else problem)):
            if not isinstance(seed, int | np.integer) or seed < 0:
                raise ValueError(f"{name} must be a whole number of at least 0, not {seed!r}.")
        self.rules, self.split, self.problem = Rules(rule_seed), split, problem
        side = _ROOMS[split][0]
        super().__init__(MissionSpace(_mission), width=side + 4, height=side + 2, max_steps=max_steps, **kwargs)

    def _gen_grid(self, width: int, height: int) -> None:
        rng = self.np_random if self.problem is None else np.random.default_rng(self.problem)
        side, fewest, most = _ROOMS[self.split]
        pattern, colour, parts = self.rules.draw(rng, int(rng.integers(fewest, most + 1)), self.split == "held_out")
        self.grid = Grid(width, height)
        self.grid.wall_rect(0, 0, width, height)
        self.grid.wall_rect(side + 1, 0, 2, height)
        row = int(rng.choice(range(2, side, 2)))
        self.put_obj(Obstacle(pattern, colour), side + 1, row)
        self.put_obj(Goal(), side + 2, row)

        # Parts stand in odd rows and columns, so that none is in the way of anything.
        sites = list(itertools.product(range(1, side + 1, 2), repeat=2))
        for look, site in zip(parts, rng.permutation(sites).tolist(), strict=False):
            self.put_obj(Part(look), *site)
        free = [(x, y) for x, y in itertools.product(range(1, side + 1), repeat=2) if (x, y) not in sites]
        self.agent_pos, self.agent_dir = free[rng.integers(len(free))], int(rng.integers(4))
        self.mission = _mission()
