"""Parts, tools and obstacles, in MiniGrid's codes."""

from typing import Any

from minigrid.core.constants import COLOR_TO_IDX, COLORS, OBJECT_TO_IDX
from minigrid.core.world_object import Ball, Box, Key, WorldObj
from minigrid.utils.rendering import fill_coords, point_in_circle, point_in_rect

from aigenc_envs.tool_making.rules import Look

_DRAWN_AS = {"key": Key, "ball": Ball, "box": Box}
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


class Part(WorldObj):
    """Its state is 1 if it was made from two others, and then it cannot be joined again."""

    def __init__(self, look: Look, made: bool = False) -> None:
        super().__init__(*look)
        self.look, self.made = look, made

    def can_pickup(self) -> bool:
        return True

    def encode(self) -> tuple[int, int, int]:
        return OBJECT_TO_IDX[self.type], COLOR_TO_IDX[self.color], int(self.made)

    def toggle(self, env: Any, pos: tuple[int, int]) -> bool:
        held = env.carrying
        if held is None or held.made or self.made:
            return False
        env.carrying = Part(env.rules.product(held.look, self.look), made=True)
        env.grid.set(*pos, None)
        return True

    def render(self, image: Any) -> Any:
        _DRAWN_AS[self.type](self.color).render(image)
        if self.made:
            fill_coords(image, point_in_circle(0.8, 0.2, 0.13), _WHITE)


class Obstacle(WorldObj):
    """Its pattern is its state. Its type is one that MiniGrid's tasks hardly use, so that one memory can serve both."""

    def __init__(self, pattern: int, colour: str) -> None:
        super().__init__("floor", colour)
        self.pattern = pattern

    def see_behind(self) -> bool:
        return False

    def encode(self) -> tuple[int, int, int]:
        return OBJECT_TO_IDX[self.type], COLOR_TO_IDX[self.color], self.pattern

    def toggle(self, env: Any, pos: tuple[int, int]) -> bool:
        if env.carrying is None or env.carrying.look != env.rules.needed(self.pattern, self.color):
            return False
        env.grid.set(*pos, None)
        return True

    def render(self, image: Any) -> Any:
        fill_coords(image, point_in_rect(0, 1, 0, 1), COLORS[self.color])
        for bar in range(self.pattern + 1):
            middle = (bar + 1) / (self.pattern + 2)
            fill_coords(image, point_in_rect(0.15, 0.85, middle - 0.05, middle + 0.05), _BLACK)
