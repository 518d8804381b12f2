"""One ball among tools, on pymunk."""

import pymunk

from aigenc_envs.tool_physics.tools import REACH, Tool, xy

BALL_RADIUS, GRAVITY = 0.04, 2.5
FRAME_SECONDS, _SUBSTEPS = 0.05, 5

Frame = tuple[float, float, float, float]
"""The ball's place and velocity."""


class World:
    """The ball does not spin, so a frame is its whole state."""

    def __init__(self, start: Frame) -> None:
        self.space = pymunk.Space()
        self.space.gravity, self.space.collision_slop = (0, -GRAVITY), BALL_RADIUS / 20
        self._ball = pymunk.Body(1, float("inf"))
        skin = pymunk.Circle(self._ball, BALL_RADIUS)
        skin.elasticity = skin.friction = 1  # pymunk multiplies them by a tool's
        self.space.add(self._ball, skin)
        self.placed: list[tuple[Tool, complex]] = []
        self._fields: list[tuple[Tool, complex]] = []
        self.throw(start)

    def throw(self, start: Frame) -> None:
        self._ball.position, self._ball.velocity = start[:2], start[2:]
        self.frame = start

    @property
    def position(self) -> complex:
        return complex(*self.frame[:2])

    @property
    def is_near_a_tool(self) -> bool:
        return any(abs(self.position - centre) < REACH for _, centre in self.placed)

    def place(self, tool: Tool, centre: complex) -> None:
        self.placed.append((tool, centre))
        if (shape := tool.shape(self.space.static_body, centre)) is None:
            self._fields.append((tool, centre))
        else:
            self.space.add(shape)

    def advance(self) -> Frame:
        ball, seconds = self._ball, FRAME_SECONDS / _SUBSTEPS
        stride = (abs(complex(*self.frame[2:])) + 1) * FRAME_SECONDS
        fields = [(tool, centre) for tool, centre in self._fields if abs(self.position - centre) < REACH + stride]
        for _ in range(_SUBSTEPS):
            for tool, centre in fields:
                ball.velocity = xy(tool.push(complex(*ball.position) - centre, complex(*ball.velocity), seconds))
            self.space.step(seconds)
        self.frame = (*ball.position, *ball.velocity)
        return self.frame
