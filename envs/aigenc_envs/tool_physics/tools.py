"""The families of tools. Angles are in degrees, anticlockwise from the right; points and vectors are complex."""

import cmath
import math
from dataclasses import dataclass
from typing import ClassVar

import pymunk

REACH = 0.24
"""No tool acts on a ball whose centre is this far from its own."""
_HALF_LENGTH, _THICKNESS, _FIELD, _MOUTH = 0.16, 0.025, 0.2, 0.12


@dataclass(frozen=True)
class Tool:
    """A solid one has a `shape`, and a field has a `push`. Subclass it for a family of your own."""

    colour: ClassVar[tuple[int, int, int]] = 120, 120, 120

    def shape(self, body: pymunk.Body, centre: complex) -> pymunk.Shape | None:
        return None

    def push(self, offset: complex, velocity: complex, seconds: float) -> complex:
        """The velocity of a ball at this offset from the centre, after so long. Asked only of a tool with no shape."""
        return velocity


@dataclass(frozen=True)
class Ramp(Tool):
    """A plank that hardly bounces."""

    angle: float
    friction: float
    colour = 150, 105, 60

    def shape(self, body: pymunk.Body, centre: complex) -> pymunk.Shape:
        return _plank(body, centre, self.angle, elasticity=0.15, friction=self.friction)


@dataclass(frozen=True)
class Trampoline(Tool):
    angle: float
    elasticity: float
    colour = 60, 130, 240

    def shape(self, body: pymunk.Body, centre: complex) -> pymunk.Shape:
        return _plank(body, centre, self.angle, self.elasticity, friction=0)


@dataclass(frozen=True)
class Conveyor(Tool):
    """A plank that drags what touches it along its length."""

    speed: float
    angle: float
    colour = 70, 70, 80

    def shape(self, body: pymunk.Body, centre: complex) -> pymunk.Shape:
        belt = _plank(body, centre, self.angle, elasticity=0.3, friction=1.5)
        belt.surface_velocity = xy(self.speed * _heading(self.angle))
        return belt


@dataclass(frozen=True)
class Bumper(Tool):
    """A disc."""

    elasticity: float
    radius: float
    colour = 200, 80, 220

    def shape(self, body: pymunk.Body, centre: complex) -> pymunk.Shape:
        disc = pymunk.Circle(body, self.radius, xy(centre))
        disc.elasticity = self.elasticity
        return disc


@dataclass(frozen=True)
class Fan(Tool):
    """A round patch of wind."""

    angle: float
    strength: float
    colour = 90, 200, 210

    def push(self, offset: complex, velocity: complex, seconds: float) -> complex:
        return velocity + (abs(offset) < _FIELD) * self.strength * seconds * _heading(self.angle)


@dataclass(frozen=True)
class Magnet(Tool):
    """Pulls a ball in, or pushes it out if `pull` is negative, and bends its path by `turn` radians a second."""

    turn: float
    pull: float
    colour = 230, 60, 60

    def push(self, offset: complex, velocity: complex, seconds: float) -> complex:
        if abs(offset) >= _FIELD:
            return velocity
        return (velocity - self.pull * seconds * offset / _FIELD) * cmath.rect(1, self.turn * seconds)


@dataclass(frozen=True)
class Cannon(Tool):
    """Fires a ball that enters its mouth, however it came."""

    angle: float
    speed: float
    colour = 240, 150, 40

    def push(self, offset: complex, velocity: complex, seconds: float) -> complex:
        return self.speed * _heading(self.angle) if abs(offset) < _MOUTH else velocity


def xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def _heading(angle: float) -> complex:
    return cmath.rect(1, math.radians(angle))


def _plank(body: pymunk.Body, centre: complex, angle: float, elasticity: float, friction: float) -> pymunk.Shape:
    half = _HALF_LENGTH * _heading(angle)
    plank = pymunk.Segment(body, xy(centre - half), xy(centre + half), _THICKNESS)
    plank.elasticity, plank.friction = elasticity, friction
    return plank
