"""Sphere casts against a table of shapes.

Chipmunk's own query is not used: its broad phase ignores the radius, and so misses shapes that a cast only grazes.
"""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from aigenc_envs.arenas.spaces import RAY_LENGTH

CAST_RADIUS = 0.5
COLUMNS = X, Z, SIN, COS, HALF_WIDTH, HALF_DEPTH, RADIUS, TAG, SOLID = range(9)
"""A shape is a rotated box, grown by a radius. A ball is a box of no size. A negative tag hides the shape."""


def ray_angles(rays_per_side: int, max_degrees: float) -> NDArray[np.float64]:
    """Radians to the right of the heading: the centre, then right and left in turn."""
    angles = [side * i * max_degrees / rays_per_side for i in range(1, rays_per_side + 1) for side in (1, -1)]
    return np.radians([0.0, *angles])


@numba.njit(cache=True)
def _travel(x: float, z: float, dx: float, dz: float, w: float, d: float, radius: float, solid: bool) -> float:
    """How far a point moves along a unit direction until it is within `radius` of a box at the origin."""
    gap_x, gap_z = x - min(max(x, -w), w), z - min(max(z, -d), d)
    if gap_x * gap_x + gap_z * gap_z <= radius * radius:
        # Contact with a solid is a slight overlap in the solver. It must not let the agent see through.
        return 0.0 if solid and gap_x * dx + gap_z * dz < -1e-9 else math.inf
    best = math.inf
    if x * dx < 0 and abs(x) >= w + radius:
        travel = (abs(x) - w - radius) / abs(dx)
        if abs(z + travel * dz) <= d:
            return travel
    if z * dz < 0 and abs(z) >= d + radius:
        travel = (abs(z) - d - radius) / abs(dz)
        if abs(x + travel * dx) <= w:
            return travel
    for corner in range(4):
        to_x, to_z = (w if corner & 1 else -w) - x, (d if corner & 2 else -d) - z
        along, across = to_x * dx + to_z * dz, to_x * dz - to_z * dx
        if along > 0 and abs(across) <= radius:
            best = min(best, along - math.sqrt(radius * radius - across * across))
    return best


@numba.njit(cache=True)
def cast(
    shapes: NDArray[np.float64],
    x: float,
    z: float,
    heading: float,
    angles: NDArray[np.float64],
    out: NDArray[np.float32],
) -> None:
    """Fills `out`, which is all zeros, with one row for each angle."""
    for ray in range(len(angles)):
        dx, dz = math.sin(heading + angles[ray]), math.cos(heading + angles[ray])
        nearest, column = RAY_LENGTH, out.shape[1] - 2
        for i in range(len(shapes)):
            if shapes[i, TAG] < 0:
                continue
            sin, cos, from_x, from_z = shapes[i, SIN], shapes[i, COS], x - shapes[i, X], z - shapes[i, Z]
            travel = _travel(
                from_x * cos - from_z * sin,
                from_x * sin + from_z * cos,
                dx * cos - dz * sin,
                dx * sin + dz * cos,
                shapes[i, HALF_WIDTH],
                shapes[i, HALF_DEPTH],
                shapes[i, RADIUS] + CAST_RADIUS,
                shapes[i, SOLID] > 0,
            )
            if travel < nearest:
                nearest, column = travel, int(shapes[i, TAG])
        out[ray, column] = 1
        out[ray, -1] = max(nearest, 0.0) / RAY_LENGTH
