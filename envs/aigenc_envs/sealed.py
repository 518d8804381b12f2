"""A MiniGrid task with nothing to go on but observations and rewards."""

from typing import Any

import gymnasium as gym
import numpy as np
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX

_OBJECTS = ("door", "key", "ball", "box", "goal")


class SealedMiniGrid(gym.Env[Any, Any]):
    """Forwards a task's spaces, `reset` and `step`, with empty infos, and with its codes renumbered.

    Actions: the task's, shuffled. Observations: the task's, with the colours shuffled, and the codes of doors, keys,
    balls, boxes and goals shuffled among themselves. Reward and ending: the task's.

    Args:
        task: A MiniGrid id, or an env.
        code_seed: Draws the renumbering.
        every_type: Also shuffle the codes of walls, empty cells and all other types except "unseen".
    """

    def __init__(
        self, task: str | gym.Env[Any, Any] = "MiniGrid-DoorKey-8x8-v0", code_seed: int = 0, every_type: bool = False
    ) -> None:
        self.__task = gym.make(task) if isinstance(task, str) else task
        self.observation_space, self.action_space = self.__task.observation_space, self.__task.action_space
        assert isinstance(self.action_space, gym.spaces.Discrete)
        rng = np.random.default_rng(code_seed)
        self.__actions = rng.permutation(self.action_space.n)
        self.__colours = rng.permutation(len(COLOR_TO_IDX)).astype(np.uint8)
        self.__types = np.arange(len(OBJECT_TO_IDX), dtype=np.uint8)
        shuffled = self.__types[1:].tolist() if every_type else [OBJECT_TO_IDX[name] for name in _OBJECTS]
        self.__types[shuffled] = rng.permutation(shuffled)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        observation, _ = self.__task.reset(seed=seed)
        return self._renumbered(observation), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, _ = self.__task.step(self.__actions[action])
        return self._renumbered(observation), float(reward), terminated, truncated, {}

    def _renumbered(self, observation: dict[str, Any]) -> dict[str, Any]:
        types, colours, states = np.moveaxis(observation["image"], -1, 0)
        return observation | {"image": np.stack([self.__types[types], self.__colours[colours], states], axis=-1)}
