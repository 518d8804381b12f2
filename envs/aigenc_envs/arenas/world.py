"""The physics of one layout. Pymunk's y is the arena's z, so its angles run against the arena's rotations."""

import math
from collections.abc import Sequence

import numpy as np
import pymunk

from aigenc_envs.arenas import rays
from aigenc_envs.arenas.kinds import AGENT_RADIUS, FENCE, GRAVITY, LAUNCH_SPEED, SIDE, Form
from aigenc_envs.arenas.layout import SHRINK, Thing
from aigenc_envs.arenas.spaces import TAGS

TICK = 0.02
ACCELERATION, DRAG, QUICK_STOP = 50.0, 1.6, 0.9
TURN = math.radians(100)
"""A second."""
ROLLING_SPEED, ROLLING_DRAG = LAUNCH_SPEED * 5 / 7, 0.05 * 2 / 7
"""Animal-AI damps only a ball's spin. A solid ball that starts to roll keeps 5/7 of its speed."""

_SUBSTEPS = 3
"""At top speed the agent moves 0.2 in each, and would need 0.55 to pass the middle of the thinnest wall."""
_FRICTION = math.sqrt(0.6)  # Pymunk multiplies the two surfaces' values.
_AGENT, _TOUCHABLE = 1, 2
_THICK = 20.0
_FENCES = [
    Thing(FENCE, x, z, 0, width / SHRINK, depth / SHRINK)
    for edge in (-_THICK / 2, SIDE + _THICK / 2)
    for x, z, width, depth in ((edge, SIDE / 2, _THICK, 2 * SIDE), (SIDE / 2, edge, 2 * SIDE, _THICK))
]


def _note_touch(arbiter: pymunk.Arbiter, _: pymunk.Space, touched: list[pymunk.Shape]) -> None:
    touched.append(arbiter.shapes[1])
    arbiter.process_collision = False


class World:
    def __init__(self, layout: Sequence[Thing]) -> None:
        start, *things = layout
        self._space = space = pymunk.Space()
        space.collision_slop, space.collision_bias = 0.002, 0.5 ** (_SUBSTEPS / TICK)
        self.agent = pymunk.Body(start.kind.mass, math.inf)
        self.agent.position = start.x, start.z
        self.heading = math.radians(start.rotation)
        shape = pymunk.Circle(self.agent, AGENT_RADIUS)
        shape.friction, shape.collision_type = _FRICTION, _AGENT
        space.add(self.agent, shape)
        self._touched: list[pymunk.Shape] = []
        space.on_collision(_AGENT, _TOUCHABLE, pre_solve=_note_touch, data=self._touched)

        self.owners: list[Thing] = []
        """The thing of each row of `shapes`."""
        self._rows: list[tuple[float, ...]] = []
        self._row_of: dict[pymunk.Shape, int] = {}
        self._moving: dict[int, tuple[pymunk.Body, float, float]] = {}
        self._balls: list[pymunk.Body] = []
        # Only a block or a rolling ball can move a ball, and balls that stay put cost nothing.
        self._loose = any(thing.kind.form is Form.BLOCK or thing.kind.rolls for thing in things)
        for thing in [*_FENCES, *things]:
            self._add(thing)
        self._shapes = np.array(self._rows)

    def _add(self, thing: Thing) -> None:
        kind = thing.kind
        is_ball, is_zone = kind.form is Form.BALL, kind.form is Form.ZONE
        moves = kind.form is Form.BLOCK or (is_ball and self._loose)
        body = pymunk.Body() if moves else pymunk.Body(body_type=pymunk.Body.STATIC)
        body.angle = -math.radians(thing.rotation)
        boxes, radius = thing.boxes(), thing.width * SHRINK / 2 if is_ball else 0.0
        area = sum(w * d for _, _, w, d in boxes)
        shapes: list[pymunk.Shape] = []
        for (x, z, w, d), part in zip(boxes, thing.footprint(), strict=True):
            corners = [(x - w, z - d), (x + w, z - d), (x + w, z + d), (x - w, z + d)]
            shape = pymunk.Circle(body, radius) if is_ball else pymunk.Poly(body, corners)
            shapes.append(shape)
            shape.friction, shape.sensor = 0 if is_ball else _FRICTION, is_zone
            row = len(self._rows)
            if is_ball or is_zone:
                shape.collision_type, self._row_of[shape] = _TOUCHABLE, row
            if moves:
                shape.mass = kind.mass * w * d / area
                self._moving[row] = body, x, z
            extent = (0.0, 0.0) if is_ball else (w, d)
            self._rows.append((part.x, part.z, part.sin, part.cos, *extent, radius, TAGS.index(kind.tag), not is_zone))
            self.owners.append(thing)
        body.position = thing.x, thing.z
        self._space.add(body, *shapes)
        if kind.form is Form.BLOCK:
            self._rub_on_floor(body, kind.floor_friction)
        elif moves:
            self._balls.append(body)
            body.velocity = pymunk.Vec2d(0, ROLLING_SPEED * kind.rolls).rotated(body.angle)

    def _rub_on_floor(self, body: pymunk.Body, friction: float) -> None:
        floor = self._space.static_body
        slide = pymunk.PivotJoint(floor, body, (0, 0), body.center_of_gravity)
        spin = pymunk.GearJoint(floor, body, 0, 1)
        slide.max_bias = spin.max_bias = 0
        slide.max_force = friction * GRAVITY * body.mass
        spin.max_force = slide.max_force * math.sqrt(body.moment / body.mass)
        self._space.add(slide, spin)

    def tick(self, push: int, turn: int) -> list[Thing]:
        """Advances by `TICK`, with each control at -1, 0 or 1. Returns the zones and balls touched; the balls go."""
        vx, vz = self.agent.velocity
        if push:
            vx += push * ACCELERATION * TICK * math.sin(self.heading)
            vz += push * ACCELERATION * TICK * math.cos(self.heading)
        kept = (1 - DRAG * TICK) * (1 if push else QUICK_STOP)
        self.agent.velocity = vx * kept, vz * kept
        self.heading += turn * TURN * TICK
        for ball in self._balls:
            ball.velocity *= 1 - ROLLING_DRAG * TICK
        for _ in range(_SUBSTEPS):
            self._space.step(TICK / _SUBSTEPS)
        if not self._touched:
            return []
        touched = sorted({self._row_of[shape]: shape for shape in self._touched}.items())
        self._touched.clear()
        for row, shape in touched:
            if not shape.sensor:
                self._space.remove(shape)
                self._shapes[row, rays.TAG] = -1
        return [self.owners[row] for row, _ in touched]

    def shapes(self) -> np.typing.NDArray[np.float64]:
        """Everything but the agent as it now lies, with `rays.COLUMNS`."""
        for row, (body, x, z) in self._moving.items():
            (at_x, at_z), sin, cos = body.position, math.sin(angle := -body.angle), math.cos(angle)
            self._shapes[row, : rays.HALF_WIDTH] = at_x + x * cos + z * sin, at_z - x * sin + z * cos, sin, cos
        return self._shapes
