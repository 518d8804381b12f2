"""The light box of Vigorito and Barto's "Hierarchical Representations of Behavior for Efficient Creative Search"."""

import math
from itertools import pairwise
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

MIN_LIGHTS, MAX_LIGHTS = 6, 4096
_STEPS_PER_LIGHT = 10
_CELL, _ROW = 32, 15  # pixels a light, and lights a row
_BACKGROUND, _OFF, _ON = (24, 24, 32), (70, 70, 84), (255, 214, 64)


class LightBox(gym.Env[NDArray[np.int8], Any]):
    """Lights in four levels. Those of the lowest are free; any other can be switched only while its parents are right.

    ## Actions
    One for each light. It toggles that light if its parents, all in the level below, are on, and else does nothing.

    ## Observations
    `MultiBinary(n_lights)`. All lights start off.

    ## Reward and ending
    1 when the top light goes on, which ends the episode. It is truncated after `max_steps`.

    Args:
        n_lights: One is at the top, and the rest are shared 9 : 6 : 4 among the levels under it.
        wiring_seed: Draws each light's parents. The seed of `reset` draws only the failures.
        failure_rate: The chance that an action does nothing.
        n_parents: How many parents a light has, if the level below has so many.
        off_rate: The chance that a light needs a parent to be off, not on.
        scrambled: Whether to renumber the lights and, independently, the actions. If not, action i toggles light i,
            and the lights are numbered from the bottom.
        has_goal: If False, the top light is like any other, and there is no reward, as in the paper.
        max_steps: By default, 10 for each light.

    Attributes:
        wiring, levels, light_of: For checking what an agent has learned: the value that each light needs of each of
            its parents, the lights of each level from the bottom, and the light of each action.
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self,
        n_lights: int = 20,
        wiring_seed: int = 0,
        failure_rate: float = 0.1,
        n_parents: int = 4,
        off_rate: float = 0.0,
        scrambled: bool = False,
        has_goal: bool = True,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        _check_whole("n_lights", n_lights, MIN_LIGHTS, MAX_LIGHTS)
        _check_whole("wiring_seed", wiring_seed, 0)
        _check_whole("n_parents", n_parents, 1)
        max_steps = _STEPS_PER_LIGHT * n_lights if max_steps is None else max_steps
        _check_whole("max_steps", max_steps, 1)
        for name, rate in (("failure_rate", failure_rate), ("off_rate", off_rate)):
            if not isinstance(rate, int | float) or not 0 <= rate <= 1:
                raise ValueError(f"{name} must be a number from 0 to 1, not {rate!r}.")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be None, 'rgb_array' or 'ansi', not {render_mode!r}.")
        self.observation_space = gym.spaces.MultiBinary(n_lights)
        self.action_space = gym.spaces.Discrete(n_lights)
        self.failure_rate, self.has_goal, self.max_steps = failure_rate, has_goal, max_steps
        self.render_mode = render_mode

        numbering, rng = np.random.default_rng(wiring_seed).spawn(2)
        lights, self.light_of = (
            numbering.permutation(n_lights).tolist() if scrambled else list(range(n_lights)) for _ in range(2)
        )
        ends = [round((n_lights - 1) * share / 19) for share in (0, 9, 15, 19)]
        self.levels: list[list[int]] = [lights[start:end] for start, end in pairwise([*ends, n_lights])]
        self.wiring: dict[int, dict[int, int]] = {light: {} for light in self.levels[0]}
        for below, level in pairwise(self.levels):
            for light, places in zip(level, _parent_sets(len(level), len(below), n_parents, rng), strict=True):
                self.wiring[light] = {below[place]: int(rng.random() >= off_rate) for place in places}
        self._lights, self._steps = bytearray(n_lights), 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.int8], dict[str, Any]]:
        super().reset(seed=seed)
        self._lights, self._steps = bytearray(len(self._lights)), 0
        return self._observe(), {}

    def step(self, action: int) -> tuple[NDArray[np.int8], float, bool, bool, dict[str, Any]]:
        lights = self._lights
        if not (type(action) is int and 0 <= action < len(lights)) and not self.action_space.contains(action):
            raise ValueError(f"The action must be a whole number from 0 to {len(lights) - 1}, not {action!r}.")
        light = self.light_of[action]
        works = self.np_random.random() >= self.failure_rate
        if works and all(lights[parent] == value for parent, value in self.wiring[light].items()):
            lights[light] ^= 1
        self._steps += 1
        won = self.has_goal and lights[self.levels[-1][0]] == 1
        return self._observe(), float(won), won, not won and self._steps >= self.max_steps, {}

    def _observe(self) -> NDArray[np.int8]:
        return np.frombuffer(self._lights, np.int8).copy()

    def render(self) -> Any:
        """Circles, triangles, squares and a diamond, from the bottom up."""
        if self.render_mode == "ansi":
            return "\n".join(" ".join(".*"[self._lights[light]] for light in level) for level in self.levels[::-1])
        if self.render_mode is None:
            return None
        y, x = np.mgrid[-1 : 1 : _CELL * 1j, -1 : 1 : _CELL * 1j] / 0.75
        shapes = (
            np.hypot(x, y) < 1,
            (2 * abs(x) < y + 1) & (y < 1),
            np.fmax(abs(x), abs(y)) < 0.85,
            abs(x) + abs(y) < 1,
        )
        rows = [
            (level[start : start + _ROW], shape)
            for level, shape in zip(self.levels[::-1], shapes[::-1], strict=True)
            for start in range(0, len(level), _ROW)
        ]
        width = max(len(row) for row, _ in rows)
        picture = np.full((len(rows) * _CELL, width * _CELL, 3), _BACKGROUND, np.uint8)
        for number, (row, shape) in enumerate(rows):
            for place, light in enumerate(row):
                top, left = number * _CELL, (width - len(row) + 2 * place) * _CELL // 2
                picture[top : top + _CELL, left : left + _CELL][shape] = _ON if self._lights[light] else _OFF
        return picture


def _parent_sets(n_sets: int, n_below: int, n_parents: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    """Places in the level below. The sets all differ, as far as there are enough of them."""
    size = min(n_parents, n_below)
    sets: list[tuple[int, ...]] = []
    while len(sets) < n_sets:
        drawn = tuple(sorted(rng.choice(n_below, size, replace=False).tolist()))
        if drawn not in sets or len(sets) >= math.comb(n_below, size):
            sets.append(drawn)
    return sets


def _check_whole(name: str, value: int, least: int, most: float = math.inf) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        limits = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {limits}, not {value!r}.")
