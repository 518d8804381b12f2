"""A picture of an episode, for people. It shows what the agent is never told: what each tool is."""

import numpy as np
import pymunk
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from aigenc_envs.tool_physics.task import EDGE, GOAL_RADIUS, Play
from aigenc_envs.tool_physics.tools import REACH, xy
from aigenc_envs.tool_physics.world import BALL_RADIUS

SIDE = 320
_SCALE = SIDE / (2 * EDGE)
_PAPER, _GOAL, _BALL, _TRAIL = (250, 250, 245), (60, 200, 80), (20, 20, 20), (170, 170, 170)


def draw(play: Play) -> NDArray[np.uint8]:
    image = Image.new("RGB", (SIDE, SIDE), _PAPER)
    pen = ImageDraw.Draw(image)
    if play.task.goal is not None:
        pen.circle(_pixel(*xy(play.task.goal)), GOAL_RADIUS * _SCALE, _GOAL)
    for tool, centre in play.world.placed:
        match tool.shape(pymunk.Body(), centre):
            case pymunk.Segment(a=a, b=b, radius=radius):
                pen.line([_pixel(*a), _pixel(*b)], tool.colour, round(2 * radius * _SCALE))
            case pymunk.Circle(radius=radius):
                pen.circle(_pixel(*xy(centre)), radius * _SCALE, tool.colour)
            case _:
                pen.circle(_pixel(*xy(centre)), (REACH - BALL_RADIUS) * _SCALE, None, tool.colour, 3)
    trail = [_pixel(x, y) for x, y, *_ in play.frames]
    pen.line(trail, _TRAIL, 2)
    pen.circle(trail[-1], BALL_RADIUS * _SCALE, _BALL)
    return np.array(image)


def _pixel(x: float, y: float) -> tuple[float, float]:
    return (x + EDGE) * _SCALE, (EDGE - y) * _SCALE
