"""Drifting sprites with known masks, for scoring object discovery."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

SIDE = 64
_FEWEST, _MOST = 3, 6
_RADII, _MARGIN = (6.0, 10.0), 6
_GREYS = 20, 110
_STRIDE, _DRIFT, _REACH = 3, 1.5, 6
_MOVES = np.array([(0, 0), (0, -1), (1, 0), (0, 1), (-1, 0)])
_WHITE = 245, 245, 245
_COLOURS = np.array([(230, 50, 50), (240, 150, 40), (230, 230, 60), (60, 200, 80), (60, 130, 240), (200, 80, 220)])

_Grid = NDArray[np.float64]
# Whether a point is inside, in units of the sprite's radius. The first is the player's and the second the target's.
_SHAPES: tuple[Callable[[_Grid, _Grid], NDArray[np.bool_]], ...] = (
    lambda x, y: x**2 + y**2 <= 0.8,
    lambda x, y: (np.minimum(abs(x), abs(y)) <= 0.36) & (np.maximum(abs(x), abs(y)) <= 1),
    lambda x, y: np.maximum(abs(x), abs(y)) <= 0.75,
    lambda x, y: (y <= 0.6) & (y >= 1.73 * abs(x) - 1.2),
    lambda x, y: x**2 + 3 * y**2 <= 1,
)


class Sprites(gym.Env[NDArray[np.uint8], np.int64]):
    """Steer the white disc to the cross, among squares, triangles and ellipses that drift, bounce and overlap.

    An episode has 3 to 6 sprites on a grey of its own. Each has a random size, angle and depth, and each but the disc
    has one of six colours, which may repeat.

    - Actions: stay, up, right, down, left.
    - Observation: 64 by 64 RGB bytes.
    - Reward: 1 on reaching the cross, which ends the episode. The registered env is cut off after 50 steps.
    - `info["masks"]`: for each pixel, the number of the sprite seen there, or 0. It is for scoring, never for learning.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012 (Gymnasium's own attribute)

    def __init__(self, render_mode: str | None = None) -> None:
        self.render_mode = render_mode
        self.observation_space = gym.spaces.Box(0, 255, (SIDE, SIDE, 3), np.uint8)
        self.action_space = gym.spaces.Discrete(len(_MOVES))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.uint8], dict[str, Any]]:
        super().reset(seed=seed)
        rng = self.np_random
        count = int(rng.integers(_FEWEST, _MOST + 1))
        self._shapes = [0, 1, *rng.integers(2, len(_SHAPES), count - 2)]
        self._palette = np.array([[rng.integers(*_GREYS)] * 3, _WHITE, *rng.choice(_COLOURS, count - 1)], np.uint8)
        self._radii, self._angles = rng.uniform(*_RADII, count), rng.uniform(0, 2 * np.pi, count)
        self._back_to_front = rng.permutation(count)
        self._places = rng.uniform(_MARGIN, SIDE - _MARGIN, (count, 2))
        self._velocities = rng.uniform(-_DRIFT, _DRIFT, (count, 2))
        masks = self._masks()
        return self._palette[masks], {"masks": masks}

    def step(self, action: np.int64) -> tuple[NDArray[np.uint8], float, bool, bool, dict[str, Any]]:
        self._velocities[0] = _STRIDE * _MOVES[action]
        wanted = self._places + self._velocities
        self._places = wanted.clip(_MARGIN, SIDE - _MARGIN)
        self._velocities[wanted != self._places] *= -1
        reached = bool(np.linalg.norm(self._places[0] - self._places[1]) < _REACH)
        masks = self._masks()
        return self._palette[masks], float(reached), reached, False, {"masks": masks, "is_success": reached}

    def render(self) -> Any:
        return self._palette[self._masks()] if self.render_mode == "rgb_array" else None

    def _masks(self) -> NDArray[np.uint8]:
        masks, centres = np.zeros((SIDE, SIDE), np.uint8), np.arange(SIDE) + 0.5
        for sprite in self._back_to_front:
            x, y = (centres - self._places[sprite, :, None]) / self._radii[sprite]
            cos, sin = np.cos(self._angles[sprite]), np.sin(self._angles[sprite])
            masks[_SHAPES[self._shapes[sprite]](cos * x + sin * y[:, None], cos * y[:, None] - sin * x)] = sprite + 1
        return masks
