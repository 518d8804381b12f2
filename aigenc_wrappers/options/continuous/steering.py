"""Following a field with a body that drifts: try short plans on the motion model, and start on the best."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from aigenc_wrappers.options.continuous.routes import Field, Ground, Terrain, can_cross
from aigenc_wrappers.perception.rays.motion import MotionModel

_FIRST, _SECOND, _BRAKING = 2, 4, 4  # a plan is one action, then another, and then must be able to stop
_CRUISE = 0.5  # of the top speed
_LONGEST_RUN_UP = 12
_FACING, _SLIP, _LOOK_AHEAD = 0.7, 1.0, 3.0
# In steps.
_DEATH, _CRASH, _BLIND = 1000.0, 4.0, 3.0


class Body(NamedTuple):
    """A motion model in the chart's cells."""

    model: MotionModel
    cruise: float
    """Cells a step."""
    turning: float
    """Radians a step."""
    brake: int

    @classmethod
    def of(cls, model: MotionModel, cell: float) -> Body:
        model = model._replace(before=model.before / cell, after=model.after / cell)
        keeps, thrusts, turns = np.abs(model.carry), np.abs(model.thrust), np.abs(np.angle(model.turn))
        top = (thrusts / (1 - keeps).clip(1 / _LONGEST_RUN_UP)).max() * (model.before + model.after)
        brake = int((keeps + thrusts / model.strongest + turns).argmin())
        return cls(model, float(_CRUISE * top), float(turns.max()) or math.inf, brake)


@njit(cache=True)
def steer(body: Body, terrain: Terrain, field: Field, place: complex, heading: complex, velocity: complex) -> int:
    best, least, start = body.brake, np.inf, place - terrain.corner
    speed = abs(velocity) * (body.model.before + body.model.after)
    course = _course(field, start, _LOOK_AHEAD * (1 + speed))
    for first in range(len(body.model.turn)):
        state = _hold(body, terrain, field, course, (start, heading, velocity, 0.0, False), first, _FIRST, 1.0)
        for second in range(len(body.model.turn)):
            later = _hold(body, terrain, field, course, state, second, _SECOND, 1.0)
            cost = _hold(body, terrain, field, course, later, body.brake, _BRAKING, 0.0)[3]
            if cost < least:
                best, least = first, cost
    return best


@njit(cache=True)
def _course(field: Field, start: complex, cells: float) -> complex:
    """The way to face: towards a point down the route. If it changed along a plan, corners would bar the way."""
    point = start
    for _ in range(int(2 * cells)):
        point += field.downhill[int(point.real), int(point.imag)] / 2
    return point - start


@njit(cache=True)
def _hold(
    body: Body, terrain: Terrain, field: Field, course: complex, state: Any, action: int, steps: int, weight: float
) -> tuple[complex, complex, complex, float, bool]:
    """Keep to one action. Each step adds its mishaps to the cost, and `weight` times the steps still to go."""
    place, heading, velocity, cost, arrived = state
    model, ground, distance, downhill = body.model, terrain.ground, field.distance, field.downhill
    for _ in range(steps):
        old, heading = velocity * heading, heading * model.turn[action]
        velocity = model.carry[action] * velocity + model.thrust[action]
        move = model.before * old + model.after * velocity * heading
        parts = int(max(abs(move.real), abs(move.imag))) + 1
        row, column = int(place.real), int(place.imag)
        for part in range(2 * parts):  # one axis at a time, so that it cannot slip between two corners
            ahead = place + (complex(move.real / parts, 0) if part % 2 else complex(0, move.imag / parts))
            r, c = int(ahead.real), int(ahead.imag)
            arrived |= distance[row, column] == 0
            if (r, c) != (row, column):
                if ground[r, c] == Ground.FATAL:
                    return place, heading, 0j, cost + _DEATH, arrived
                if distance[r, c] == np.inf or not can_cross(ground[row, column], ground[r, c]):
                    velocity, cost = 0j, cost + _CRASH * (not arrived)
                    break
                if not arrived:
                    cost += (terrain.cost[r, c] - 1 + _BLIND * weight * (ground[r, c] == Ground.UNSEEN)) / body.cruise
            place, row, column = ahead, r, c
        if weight and not arrived:
            way, askew = downhill[row, column], course * heading.conjugate()
            nearer = ((place - complex(row + 0.5, column + 0.5)) * way.conjugate()).real
            cost += weight * (distance[row, column] - nearer) / body.cruise
            cost += weight * _SLIP * abs((move * way.conjugate()).imag)
            cost += weight * _FACING * abs(math.atan2(askew.imag, askew.real)) / body.turning
    return place, heading, velocity, cost, arrived
