"""Playing each arena of each file, on one env."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
from stable_baselines3.common.base_class import BaseAlgorithm

from aigenc_envs.animal_ai import PlayerError
from aigenc_envs.animal_ai.episodes import merged
from aigenc_envs.arenas.files import Arena, ArenaError, read_arenas
from aigenc_wrappers import sb3
from aigenc_wrappers.commands.arenas.results import Result, Scored, Unscored
from aigenc_wrappers.sb3.evaluation import FRESH_SEED, play


@dataclass(frozen=True)
class Protocol:
    episodes: int
    max_steps: int
    seed: int = FRESH_SEED


class Examiner:
    """Puts a model, on its frozen memory, into one arena after another. Each arena gets the same seeds."""

    def __init__(self, model: BaseAlgorithm, env: gym.Env[Any, Any], protocol: Protocol) -> None:
        self._model, self._protocol = model, protocol
        self._chosen = _ChosenArena(env, protocol.max_steps)
        self._wrapped = sb3.wrap_like(model, self._chosen)

    def results(self, path: Path, name: Path) -> Iterator[Result]:
        """A result for each of a file's arenas, or one for a file that cannot be read."""
        try:
            arenas = read_arenas(path)
        except ArenaError as error:
            yield Unscored(name, None, error)
            return
        for index, arena in enumerate(arenas):
            if index and arenas[index - 1].merges_next:  # it is the rest of an earlier arena's episodes
                continue
            self._chosen.options = {"arena": path, "index": index}
            try:
                yield self._score(name, list(merged(arenas[index:])))
            except ArenaError as error:
                yield Unscored(name, arena.number, error, _refused_item(error, arenas))
            except PlayerError as error:
                yield Unscored(name, arena.number, error)

    def _score(self, name: Path, course: list[Arena]) -> Scored:
        returns, passes, steps = [], 0, 0
        for episode in range(self._protocol.episodes):
            rewards, infos = zip(*play(self._model, self._wrapped, self._protocol.seed + episode), strict=True)
            returns.append(sum(rewards))
            passes += infos[-1]["is_success"]
            steps += self._chosen.steps
        return Scored(name, course[0].number, course[-1].pass_mark, tuple(returns), passes, steps / len(returns))


def _refused_item(error: ArenaError, arenas: list[Arena]) -> str | None:
    items = (item for arena in arenas for item in arena.items)
    return next((item.name for item in items if item.line == error.line and error.problem.startswith(item.name)), None)


class _ChosenArena(gym.Wrapper[Any, Any, Any, Any]):
    """Resets to the arena in `options`, and fails an episode that goes on too long: some have no time limit."""

    def __init__(self, env: gym.Env[Any, Any], max_steps: int) -> None:
        super().__init__(env)
        self.options: dict[str, Any] = {}
        self.steps, self._max_steps = 0, max_steps

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self.steps = 0
        return self.env.reset(seed=seed, options=self.options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.steps += 1
        if self.steps >= self._max_steps and not (terminated or truncated):
            return observation, reward, False, True, info | {"is_success": False}
        return observation, reward, terminated, truncated, info
