"""A MiniGrid task with nothing to go on but observations and rewards."""

import functools
import re
import string
from typing import Any

import gymnasium as gym
import numpy as np
from minigrid.core.constants import COLOR_TO_IDX, OBJECT_TO_IDX

_OBJECTS = ("door", "key", "ball", "box", "goal")
_WORD_LENGTH, _MISSION_LENGTH = 8, 1024


class SealedMiniGrid(gym.Env[Any, Any]):
    """Forwards a task's spaces, `reset` and `step`, with empty infos, and with its codes renumbered.

    Actions: the task's, shuffled. Observations: the task's, with the colours shuffled, and the codes of doors, keys,
    balls, boxes and goals shuffled among themselves. Reward and ending: the task's.

    Args:
        task: A MiniGrid id, or an env.
        code_seed: Draws the renumbering.
        every_type: Also shuffle the codes of walls, empty cells and all other types except "unseen".
        nonsense: Also replace each word of the mission by a nonsense word, always the same one for a `code_seed`.
            The mission's space is then a `Text`.
    """

    def __init__(
        self,
        task: str | gym.Env[Any, Any] = "MiniGrid-DoorKey-8x8-v0",
        code_seed: int = 0,
        every_type: bool = False,
        nonsense: bool = False,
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
        self.__word_seed = code_seed if nonsense else None
        if nonsense:
            assert isinstance(self.observation_space, gym.spaces.Dict)
            text = gym.spaces.Text(_MISSION_LENGTH, min_length=0, charset=string.ascii_lowercase + " ,.")
            self.observation_space = gym.spaces.Dict({**self.observation_space.spaces, "mission": text})

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        observation, _ = self.__task.reset(seed=seed)
        return self._renumbered(observation), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, _ = self.__task.step(self.__actions[action])
        return self._renumbered(observation), float(reward), terminated, truncated, {}

    def _renumbered(self, observation: dict[str, Any]) -> dict[str, Any]:
        if self.__word_seed is not None:
            observation = observation | {"mission": _in_nonsense(observation["mission"], self.__word_seed)}
        types, colours, states = np.moveaxis(observation["image"], -1, 0)
        return observation | {"image": np.stack([self.__types[types], self.__colours[colours], states], axis=-1)}


@functools.lru_cache(maxsize=1024)
def _in_nonsense(mission: str, seed: int) -> str:
    def nonsense(word: re.Match[str]) -> str:
        # Seeded by the word, so that envs agree whichever words they meet first.
        rng = np.random.default_rng([seed, *word[0].encode()])
        return "".join(rng.choice(list(string.ascii_lowercase), _WORD_LENGTH))

    return re.sub(r"\w+", nonsense, mission)
