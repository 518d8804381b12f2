"""All that is known in advance: the format of the observations and the actions. Points are complex numbers.

A frame is a ball's x, y and velocity. An observation is a Dict of four Boxes:

- `clips` (tools, clips, frames, 4): for each tool on offer, balls that meet it from the edge of its reach, with the
  tool at the origin.
- `flight` (any, 4): the ball's frames since the last action, padded with the last.
- `goal` (2,): a point.
- `placed` (any, 3): x, y and 1 for each tool that is in the world, and otherwise zeros.

An action is a MultiDiscrete. Its first part is a tool's number in `clips`, and the rest name a place somehow.
"""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts.choices import count_choices
from aigenc_wrappers.perception.parts import checked, part_at

Points = NDArray[np.complexfloating]
Frames = NDArray[np.floating]
FRAME_WIDTH, CODE_WIDTH = 4, 24
_KEYS = "clips", "flight", "goal", "placed"


class View(NamedTuple):
    clips: Frames
    flight: Frames
    goal: complex
    placed: dict[int, complex]
    """By row."""


class Format(NamedTuple):
    shapes: tuple[tuple[int, ...], ...]
    place_parts: tuple[int, ...]
    """The sizes of the action's parts after the first."""

    @classmethod
    def of(cls, observations: gym.Space[Any], actions: gym.Space[Any]) -> Format | None:
        if not (isinstance(observations, gym.spaces.Dict) and isinstance(actions, gym.spaces.MultiDiscrete)):
            return None
        if sorted(observations) != list(_KEYS) or not all(isinstance(p, gym.spaces.Box) for p in observations.values()):
            return None
        shapes = tuple(observations[key].shape or () for key in _KEYS)
        match shapes, actions.nvec.tolist() if count_choices(actions) else None:
            case ((tools, _, frames, 4), (_, 4), (2,), (_, 3)), [choices, *parts] if choices == tools and parts:
                return cls(shapes, tuple(parts)) if frames > 1 else None
        return None

    @property
    def name(self) -> str:
        """Envs of other sizes cannot share what is learned."""
        return "-".join(map(str, (*self.shapes[0][1:3], *self.place_parts)))

    def read(self, observation: Any) -> View:
        clips, flight, goal, placed = (
            checked(part_at(observation, (key,)), shape, (key,)).astype(np.float32)
            for key, shape in zip(_KEYS, self.shapes, strict=True)
        )
        moving = np.flatnonzero((flight != flight[-1]).any(axis=1))
        centres = {row: complex(x, y) for row, (x, y, is_there) in enumerate(placed.tolist()) if is_there}
        return View(clips, flight[: moving.max(initial=-1) + 2], complex(*goal.tolist()), centres)


def points(frames: Frames) -> Points:
    return frames[..., 0] + 1j * frames[..., 1]


def reach_of(clips: Frames) -> float:
    """How near a ball must come to a tool before the clips have anything to say."""
    return float(np.median(abs(points(clips[..., 0, :]))))


def closest(paths: Points, goal: complex) -> NDArray[np.floating]:
    """How near each path comes to the goal, between its points too."""
    to_goal, strides = goal - paths, np.diff(paths, append=paths[..., -1:])
    shares = (to_goal * strides.conj()).real / np.maximum((strides * strides.conj()).real, 1e-20)
    return abs(to_goal - shares.clip(0, 1) * strides).min(axis=-1)
