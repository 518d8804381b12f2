"""The Gymnasium env."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_envs.tool_physics.catalogue import catalogue
from aigenc_envs.tool_physics.clips import FILMED, FRAMES, clips_of
from aigenc_envs.tool_physics.drawing import draw
from aigenc_envs.tool_physics.task import GRID, MOST_FRAMES, TURNS, Play, make_task
from aigenc_envs.tool_physics.tools import Tool, xy

Observation = dict[str, NDArray[np.float32]]
_BOUND = 10.0


class ToolPhysics(gym.Env[Any, NDArray[np.int64]]):
    """A ball falls through a square. Choose tools and place them so that it reaches the goal.

    After CREATE (Jain, Szot and Lim, 2020). Each episode offers a new draw of tools, in random order. One or two of
    them can always win it, and a ball that is left alone never does.

    Actions:
        A tool's number in the offer, a column and a row of a 12 by 12 grid. The tool stays there, and may be chosen
        again. The world then runs until the ball comes clear of a tool, or for 16 frames if it meets none. After the
        third placement it runs to the end.

    Observations:
        A frame is the ball's x, y and velocity. The square runs from -1 to 1, and y is up.

        - `clips` (offered, clips, 10, 4): for each tool, frames of probe balls thrown at it from random directions,
          with the tool at the origin. Nothing else says what a tool is.
        - `flight` (61, 4): the frames since the last action. The last is repeated to fill the array.
        - `goal` (2,): where the goal is.
        - `placed` (3, 3): x, y and 1 for each tool that has been placed, in order, and then zeros.

    Reward:
        1 when the ball's centre comes within 0.1 of the goal, and otherwise 0.

    Ending:
        It terminates at the goal, when the ball leaves the square, or after 60 frames. `info["is_success"]` says if
        it was won.

    Args:
        tools: "train", "held_out", or your own `Tool`s.
        offered: How many tools an episode offers.
        clips: How many clips it shows of each, drawn from the 64 that there are.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012 (Gymnasium's own attribute)

    def __init__(
        self, tools: str | Sequence[Tool] = "train", offered: int = 6, clips: int = 24, render_mode: str | None = None
    ) -> None:
        self.tools = catalogue(tools) if isinstance(tools, str) else tools
        if not (isinstance(self.tools, Sequence) and self.tools and all(isinstance(t, Tool) for t in self.tools)):
            raise ValueError(f"tools must be 'train', 'held_out' or a list of Tools, not {tools!r:.80}.")
        for name, count, most in (("offered", offered, len(self.tools)), ("clips", clips, FILMED)):
            if not isinstance(count, int | np.integer) or not 1 <= count <= most:
                raise ValueError(f"{name} must be a whole number from 1 to {most}, not {count!r}.")
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
        self.render_mode, self._offered, self._shown = render_mode, offered, clips
        shapes = {"clips": (offered, clips, FRAMES, 4), "flight": (MOST_FRAMES + 1, 4), "goal": (2,)}
        self.observation_space = gym.spaces.Dict(
            {name: gym.spaces.Box(-_BOUND, _BOUND, shape) for name, shape in (shapes | {"placed": (TURNS, 3)}).items()}
        )
        self.action_space = gym.spaces.MultiDiscrete([offered, GRID, GRID])
        self.play: Play | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        rng = self.np_random
        task = make_task(self.tools, self._offered, rng)
        self.play = Play(task)
        self._clips = np.array([clips_of(tool)[rng.permutation(FILMED)[: self._shown]] for tool in task.offer])
        return self._observe(self.play, 0), {}

    def step(self, action: NDArray[np.int64]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if (play := self.play) is None or play.is_over:
            raise gym.error.ResetNeeded("No episode is running. Call reset() first, and after each episode ends.")
        if np.asarray(action) not in self.action_space:
            raise ValueError(f"The action {action!r} is not in {self.action_space}. Give a tool, a column and a row.")
        since, (tool, column, row) = len(play.frames) - 1, map(int, action)
        play.turn((tool, column, row))
        return self._observe(play, since), float(play.won), play.is_over, False, {"is_success": play.won}

    def render(self) -> Any:
        return draw(self.play) if self.render_mode == "rgb_array" and self.play else None

    def _observe(self, play: Play, since: int) -> Observation:
        assert play.task.goal is not None
        frames = np.array(play.frames[since:], np.float32)
        placed = np.zeros((TURNS, 3), np.float32)
        for row, (_, centre) in zip(placed, play.world.placed, strict=False):
            row[:] = *xy(centre), 1
        return {
            "clips": self._clips.clip(-_BOUND, _BOUND),
            "flight": frames.take(range(MOST_FRAMES + 1), axis=0, mode="clip").clip(-_BOUND, _BOUND),
            "goal": np.array(xy(play.task.goal), np.float32),
            "placed": placed,
        }
