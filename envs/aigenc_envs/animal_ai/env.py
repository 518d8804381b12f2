"""AIGenC/AnimalAI-v0."""

import math
import os
from numbers import Real
from typing import TYPE_CHECKING, Any, cast

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_envs.animal_ai.episodes import BLANK_X_Z, blank_arena, read_courses
from aigenc_envs.animal_ai.install import find_player, require_client
from aigenc_envs.animal_ai.senses import observe
from aigenc_envs.animal_ai.verdict import Verdict
from aigenc_envs.arenas.env import MOST_RAYS_PER_SIDE, TRAINING_ARENAS
from aigenc_envs.arenas.files import ArenaError, ArenaSource, arena_paths
from aigenc_envs.arenas.spaces import observation_space

if TYPE_CHECKING:
    from aigenc_envs.animal_ai.player import Player

type Observation = dict[str, NDArray[Any]]

_SEEDS = 2**31
_SAME_PLACE = 1e-3


class AnimalAI(gym.Env[Observation, NDArray[np.integer]]):
    """Animal-AI's Unity player, with the observations, actions, endings, info and reset options of `RayArena`.

    The player starts at the first reset, and again at the next one if it has died or been closed.

    Args:
        arena: An Animal-AI YAML file, a folder of them or a list. By default, RayArena's training arenas.
        player: The path of the player's executable. Nothing is ever downloaded.
        ray_max_degrees: The angle between the heading and the outermost ray. The player takes only whole degrees.
        rays: Whether to observe `rays`.
        camera: Whether to observe `camera`, uint8 of shape (resolution, resolution, 3). It needs a display.
        timescale: Simulated seconds in one real second, at most.
        timeout: Seconds to wait for each of the player's answers.
        render_mode: "rgb_array" shows the camera.

    Raises:
        ArenaError: A file is malformed, or the player rejects it.
        PlayerError: The client or the player is missing, or the player has died or hung.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 17}  # noqa: RUF012 (instances narrow it)

    def __init__(
        self,
        arena: ArenaSource | None = None,
        player: str | os.PathLike[str] | None = None,
        rays_per_side: int = 12,
        ray_max_degrees: float = 60,
        *,
        rays: bool = True,
        camera: bool = False,
        resolution: int = 84,
        timescale: float = 20,
        timeout: float = 60,
        render_mode: str | None = None,
    ) -> None:
        _check_range("rays_per_side", rays_per_side, 0, MOST_RAYS_PER_SIDE, whole=True)
        _check_range("ray_max_degrees", ray_max_degrees, 1, 180, whole=True)
        _check_range("resolution", resolution, 4, 512, whole=True)
        _check_range("timescale", timescale, 1, 100)
        _check_range("timeout", timeout, 0.1, math.inf)
        if not (isinstance(rays, bool) and isinstance(camera, bool) and (rays or camera)):
            raise ValueError(f"rays and camera must be True or False, and one True, not {rays!r} and {camera!r}.")
        if not camera:
            self.metadata = self.metadata | {"render_modes": []}
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be None or, with camera=True, 'rgb_array', not {render_mode!r}.")
        require_client(camera)
        self._path, self._timeout = find_player(player), timeout
        self._load(arena)
        self.rays_per_side, self.ray_max_degrees, self.render_mode = int(rays_per_side), ray_max_degrees, render_mode
        senses = {name: box for name, box in observation_space(self.rays_per_side).items() if rays or name != "rays"}
        if camera:
            senses["camera"] = gym.spaces.Box(0, 255, (int(resolution), int(resolution), 3), np.uint8)
        self._senses = gym.spaces.Dict(senses)
        self.observation_space = cast(gym.Space[Observation], self._senses)
        self.action_space = gym.spaces.MultiDiscrete([3, 3])
        self._settings = {
            "useRayCasts": rays,
            "raysPerSide": self.rays_per_side,
            "rayMaxDegrees": int(ray_max_degrees),
            "useCamera": camera,
            "resolution": int(resolution),
            "no_graphics": not camera,
            "timescale": timescale,
            "targetFrameRate": -1,
        }
        self._player: Player | None = None
        self._verdict: Verdict | None = None
        self._picture: NDArray[np.uint8] | None = None

    def _load(self, source: ArenaSource | None) -> None:
        paths = arena_paths(TRAINING_ARENAS if source is None else source)
        self._courses = [course for path in paths for course in read_courses(path)]
        self.arenas = [course.arenas[0] for course in self._courses]
        self._starts = [i for i in range(len(self.arenas)) if not self.arenas[i - 1].merges_next]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._verdict, options = None, options or {}
        if unknown := options.keys() - {"arena", "index"}:
            raise ValueError(f"Unknown reset options {sorted(unknown)}. Use 'arena' or 'index'.")
        if "arena" in options:
            self._load(options["arena"])
        if (index := options.get("index")) is None:
            index = self._starts[self.np_random.integers(len(self._starts))]
        _check_range("The option index", index, 0, len(self.arenas) - 1, whole=True)
        arena, course = self.arenas[int(index)], self._courses[int(index)]
        player = self._running_player()
        player.begin(blank_arena(arena.random_seed or int(self.np_random.integers(1, _SEEDS))))
        observation = self._observe(player.begin(course.config).senses)
        if math.dist(observation["position"][::2], BLANK_X_Z) < _SAME_PLACE:
            problem = f"the player rejects this arena. Mend it, or use a player that reads it. {player.end_of_log()}"
            raise ArenaError(arena.path, arena.line, problem)
        self._verdict = Verdict(course.arenas)
        return observation, {}

    def step(self, action: NDArray[np.integer]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        player, verdict = self._player, self._verdict
        if player is None or verdict is None or not player.is_running:
            raise gym.error.ResetNeeded("No episode is under way. Call reset().")
        if np.shape(action) != (2,) or not np.isin(action, (0, 1, 2)).all():
            raise ValueError(f"An action is two numbers, each 0, 1 or 2, not {action!r}.")
        senses, reward, is_last = player.act(np.asarray(action, np.int32))
        verdict.note(reward)
        if not is_last:
            return self._observe(senses), reward, False, False, {}
        self._verdict = None
        truncated = verdict.ran_out_of_time(float(senses["health"]))
        return self._observe(senses), reward, not truncated, truncated, {"is_success": verdict.passed}

    def render(self) -> Any:
        return self._picture.copy() if self.render_mode and self._picture is not None else None

    def close(self) -> None:
        if self._player is not None:
            self._player.close()

    def _running_player(self) -> Player:
        from aigenc_envs.animal_ai.player import Player  # it imports the client, which is optional

        if self._player is None or not self._player.is_running:
            self._player = Player(self._path, self._timeout, **self._settings)
        return self._player

    def _observe(self, senses: dict[str, Any]) -> Observation:
        observation = observe(senses, self._senses)
        self._picture = observation.get("camera")
        return observation


def _check_range(name: str, value: Any, least: float, most: float, whole: bool = False) -> None:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most and (not whole or value == int(value))):
        raise ValueError(f"{name} must be a {'whole ' * whole}number, {least} to {most}, not {value!r}.")
