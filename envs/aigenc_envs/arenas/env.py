"""AIGenC/RayArena-v0."""

import math
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_envs.arenas import rays
from aigenc_envs.arenas.drawing import draw
from aigenc_envs.arenas.episode import Episode
from aigenc_envs.arenas.files import Arena, ArenaSource, arena_paths, read_arenas
from aigenc_envs.arenas.kinds import AGENT_RADIUS
from aigenc_envs.arenas.planar import check_planar
from aigenc_envs.arenas.spaces import TAGS, observation_space

TRAINING_ARENAS = Path(__file__).parent / "training"
MOST_RAYS_PER_SIDE = 1_000
_CONTROL = {0: 0, 1: 1, 2: -1}

type Observation = dict[str, NDArray[np.float32]]


class RayArena(gym.Env[Observation, NDArray[np.integer]]):
    """Animal-AI's arenas, rays, actions and rewards on a plane. Its scores are not Animal-AI scores.

    Actions: (none, forward, back) and (none, right, left).
    Observations: `rays`, `health`, `velocity` in the agent's frame, and `position`.
    Reward: -1/t a step, and each goal's size, negative for a bad one. A death zone costs 1, a hot zone 10/t a step.
    Ending: terminated by a goal or by harm, and truncated when time uses up the health. The last info's
        `is_success` says whether the return reached the pass mark.
    Reset options: `arena` replaces the arenas from then on, and `index` picks one of `arenas` for this episode.

    Args:
        arena: An Animal-AI YAML file, a folder of them or a list. By default, this package's training arenas.
        ray_max_degrees: The angle between the heading and the outermost ray.

    Raises:
        ArenaError: A file is malformed, or holds an item that a plane cannot simulate.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array"], "render_fps": 17}  # type: ignore[misc]

    def __init__(
        self,
        arena: ArenaSource | None = None,
        rays_per_side: int = 12,
        ray_max_degrees: float = 60,
        render_mode: str | None = None,
    ) -> None:
        if not _is_whole(rays_per_side) or not 0 <= rays_per_side <= MOST_RAYS_PER_SIDE:
            raise ValueError(f"rays_per_side must be a whole number, 0 to {MOST_RAYS_PER_SIDE}, not {rays_per_side!r}.")
        if not isinstance(ray_max_degrees, Real) or not 0 < float(ray_max_degrees) <= 180:
            raise ValueError(f"ray_max_degrees must be above 0 and at most 180, not {ray_max_degrees!r}.")
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}.")
        self.rays_per_side, self.ray_max_degrees, self.render_mode = rays_per_side, ray_max_degrees, render_mode
        self.observation_space = observation_space(rays_per_side)
        self.action_space = gym.spaces.MultiDiscrete([3, 3])
        self._angles: NDArray[np.float64] = rays.ray_angles(rays_per_side, ray_max_degrees)
        self._episode: Episode | None = None
        self._load(arena)

    def _load(self, source: ArenaSource | None) -> None:
        arenas: list[Arena] = []
        for path in arena_paths(TRAINING_ARENAS if source is None else source):
            check_planar(in_file := read_arenas(path))
            arenas += in_file
        self.arenas = arenas
        # An arena that another merges into is the middle of an episode.
        self._starts = [i for i in range(len(arenas)) if not arenas[i - 1].merges_next]

    @property
    def episode(self) -> Episode:
        """The true state, which the agent does not see."""
        if self._episode is None:
            raise gym.error.ResetNeeded("Call reset() first.")
        return self._episode

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        options = options or {}
        if unknown := options.keys() - {"arena", "index"}:
            raise ValueError(f"Unknown reset options {sorted(unknown)}. Use 'arena' or 'index'.")
        if "arena" in options:
            self._load(options["arena"])
        index = options.get("index")
        if index is None:
            index = self._starts[self.np_random.integers(len(self._starts))]
        elif not _is_whole(index) or not 0 <= index < len(self.arenas):
            raise ValueError(f"The option index must be a whole number, 0 to {len(self.arenas) - 1}, not {index!r}.")
        self._episode = Episode(self.arenas[index:], self.np_random)
        return self._observe(), {}

    def step(self, action: NDArray[np.integer]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self.episode
        if episode.terminated or episode.truncated:
            raise gym.error.ResetNeeded("The episode has ended. Call reset().")
        try:
            move, turn = np.asarray(action).tolist()
            controls = _CONTROL[move], _CONTROL[turn]
        except KeyError, TypeError, ValueError:
            raise ValueError(f"An action is two numbers, each 0, 1 or 2, not {action!r}.") from None
        reward = episode.step(*controls)
        info: dict[str, Any] = {"is_success": episode.passed} if episode.terminated or episode.truncated else {}
        return self._observe(), reward, episode.terminated, episode.truncated, info

    def _observe(self) -> Observation:
        episode = self.episode
        world = episode.world
        (x, z), (vx, vz) = world.agent.position, world.agent.velocity
        seen = np.zeros((len(self._angles), len(TAGS) + 2), np.float32)
        if episode.is_dark:
            seen[:, -2:] = 1
        else:
            rays.cast(world.shapes(), x, z, world.heading, self._angles, seen)
        sin, cos = math.sin(world.heading), math.cos(world.heading)
        return {
            "rays": seen,
            "health": np.array([episode.health], np.float32),
            "velocity": np.array([vx * cos - vz * sin, 0, vx * sin + vz * cos], np.float32),
            "position": np.array([x, AGENT_RADIUS, z], np.float32),
        }

    def render(self) -> Any:
        return draw(self.episode.world, self.episode.is_dark) if self.render_mode else None


def _is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)
