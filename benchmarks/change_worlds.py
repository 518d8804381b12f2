"""Envs whose rules can be changed from outside, with no signal to the agent."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
from minigrid.core.constants import COLOR_NAMES
from minigrid.core.grid import Grid
from minigrid.core.mission import MissionSpace
from minigrid.core.world_object import Door, Goal, Key
from minigrid.minigrid_env import MiniGridEnv


@dataclass
class Switch:
    """Shared by a run's envs. Each reads it when an episode begins."""

    on: bool = False


class Renumbered(gym.Wrapper):
    """While the switch is on, every discrete action has another's effect, and a Box's axes are reversed."""

    def __init__(self, env, switch, seed=0):
        super().__init__(env)
        self.switch, rng = switch, np.random.default_rng(seed)
        if isinstance(env.action_space, gym.spaces.Discrete):
            self.order = first = np.arange(env.action_space.n)
            while (self.order == first).any():
                self.order = rng.permutation(first)

    def reset(self, **kwargs):
        self.is_changed = self.switch.on
        return self.env.reset(**kwargs)

    def step(self, action):
        if self.is_changed:
            action = self.order[action] if isinstance(self.action_space, gym.spaces.Discrete) else -action
        return self.env.step(action)


class Sticky(gym.Wrapper):
    """A quarter of the time, the last action is repeated."""

    def reset(self, **kwargs):
        self.last = None
        return self.env.reset(**kwargs)

    def step(self, action):
        self.last = action if self.last is None or self.np_random.random() >= 0.25 else self.last
        return self.env.step(self.last)


class _Lock(Door):
    def __init__(self, colour, opener):
        super().__init__(colour, is_locked=True)
        self.opener = opener

    def toggle(self, env, pos):
        if not self.is_locked:
            return super().toggle(env, pos)
        if isinstance(env.carrying, Key) and env.carrying.color == self.opener:
            self.is_locked, self.is_open = False, True
        return self.is_open


class TwoKeys(MiniGridEnv):
    """DoorKey-8x8 with random colours and two keys. The one of the door's colour opens it, unless the switch is on."""

    def __init__(self, switch):
        self.switch = switch
        super().__init__(
            MissionSpace(lambda: "use the key to open the door and then get to the goal"), 8, max_steps=640
        )

    def _gen_grid(self, width, height):
        self.grid = Grid(width, height)
        self.grid.wall_rect(0, 0, width, height)
        self.put_obj(Goal(), width - 2, height - 2)
        self.grid.vert_wall(5, 0)
        own, other = self._rand_subset(COLOR_NAMES, 2)
        row = self._rand_int(1, height - 2)
        self.put_obj(_Lock(own, other if self.switch.on else own), 5, row)
        for colour in self._rand_subset([own, other], 2):
            self.place_obj(Key(colour), (1, 1), (3, height - 2))
        self.place_agent((1, 1), (4, height - 2))
