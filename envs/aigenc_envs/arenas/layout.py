"""Turns an arena's items into placed things, drawing what the file leaves to chance."""

import math
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aigenc_envs.arenas.files import Arena, ArenaError, Item, Vector
from aigenc_envs.arenas.kinds import AGENT_RADIUS, KINDS, SIDE, Box, Form, Kind

TRIES, AGENT_TRIES = 20, 100
SHRINK = 0.999
"""Lets walls that the file sets end to end be placed without overlapping."""
LOWEST_BARRIER = AGENT_RADIUS
"""The agent is a ball, and rolls over an edge that is below its centre."""
_RANDOM = Vector(-1, -1, -1)


class Rectangle(NamedTuple):
    x: float
    z: float
    half_width: float
    half_depth: float
    sin: float = 0.0
    cos: float = 1.0
    """With `sin`, of the rotation: clockwise from above, so that the rectangle's own z axis is (sin, cos)."""

    def reach(self, x: float, z: float) -> float:
        """Half the length of its shadow on a unit axis."""
        return self.half_width * abs(x * self.cos - z * self.sin) + self.half_depth * abs(x * self.sin + z * self.cos)

    def overlaps(self, other: Rectangle) -> bool:
        dx, dz = other.x - self.x, other.z - self.z
        if math.hypot(dx, dz) >= self.half_width + self.half_depth + other.half_width + other.half_depth:
            return False
        axes = (axis for r in (self, other) for axis in ((r.cos, -r.sin), (r.sin, r.cos)))
        return all(abs(dx * x + dz * z) < self.reach(x, z) + other.reach(x, z) for x, z in axes)

    def is_on_floor(self) -> bool:
        return max(abs(self.x - SIDE / 2) + self.reach(1, 0), abs(self.z - SIDE / 2) + self.reach(0, 1)) <= SIDE / 2


class Thing(NamedTuple):
    kind: Kind
    x: float
    z: float
    rotation: float
    """Degrees, clockwise from above."""
    width: float
    depth: float

    def boxes(self) -> list[Box]:
        """Its outline in its own frame."""
        width, depth = self.width * SHRINK, self.depth * SHRINK
        return [(x * width, z * depth, w * width, d * depth) for x, z, w, d in self.kind.outline]

    def footprint(self) -> list[Rectangle]:
        sin, cos = math.sin(angle := math.radians(self.rotation)), math.cos(angle)
        return [
            Rectangle(self.x + x * cos + z * sin, self.z - x * sin + z * cos, w, d, sin, cos)
            for x, z, w, d in self.boxes()
        ]


class Request(NamedTuple):
    """One object of an item. Sizes are within the kind's limits, and whatever is negative is random."""

    item: Item
    kind: Kind
    position: Vector
    rotation: float
    size: Vector

    def is_fixed(self) -> bool:
        turns = self.rotation < 0 and self.kind.form not in (Form.BALL, Form.AGENT)
        return not turns and min(self.position.x, self.position.z, self.size.x, self.size.z) >= 0

    def draw(self, rng: np.random.Generator) -> Thing:
        kind, (x, _, z), (width, _, depth) = self.kind, self.position, self.size
        u = rng.random(5).tolist()
        if width < 0:
            width = kind.least.x + u[0] * (kind.most.x - kind.least.x)
        if depth < 0:
            depth = width if kind.form is Form.BALL else kind.least.z + u[1] * (kind.most.z - kind.least.z)
        x = min(x, SIDE) if x >= 0 else width / 2 + u[2] * (SIDE - width)
        z = min(z, SIDE) if z >= 0 else depth / 2 + u[3] * (SIDE - depth)
        rotation = self.rotation if self.rotation >= 0 else 360 * u[4]
        return Thing(kind, x, z, (rotation + kind.turn) % 360, width, depth)


def requests(item: Item) -> Iterator[Request]:
    """An item's objects. For the agent, the places from which one is chosen."""
    kind = KINDS[item.kind]
    if kind.form is Form.AGENT:
        for position in item.positions or [_RANDOM]:
            # Animal-AI moves an agent that is set on the fence to a corner.
            place = Vector(1, 0, 1) if {position.x, position.z} & {0, SIDE} else position
            yield Request(item, kind, place, (*item.rotations, -1)[0], kind.least)
        return
    for i in range(item.count):
        position = item.positions[i] if i < len(item.positions) else _RANDOM
        rotation = item.rotations[i] if i < len(item.rotations) else -1
        size = item.sizes[i] if i < len(item.sizes) else _RANDOM
        if kind.form is Form.BALL:
            size = _RANDOM if min(size) < 0 else Vector(size.x, size.x, size.x)
        limits = zip(size, kind.least, kind.most, strict=True)
        size = Vector(*(-1 if value < 0 else min(max(value, least), most) for value, least, most in limits))
        yield Request(item, kind, position, rotation, size)


def agent_of(arena: Arena) -> Item | None:
    return next((item for item in arena.items if item.kind == "Agent"), None)


def place(arena: Arena, rng: np.random.Generator) -> list[Thing]:
    """The agent, then the other things. As in Animal-AI, one that finds no room is left out."""
    listed = agent_of(arena)
    starts = list(requests(listed or Item("Agent", arena.line)))
    start = starts[rng.integers(len(starts))]
    floor = _Floor(rng)
    agent = floor.add(start) if listed else None
    things = []
    for request in (r for item in arena.items if item.kind != "Agent" for r in requests(item)):
        if thing := floor.add(request):
            things.append(thing)
        elif request.is_fixed() and not floor.blocked_by_chance:
            x, _, z = request.position
            problem = f"the {request.item.name} at x={x:g}, z={z:g} overlaps the fence or an earlier item"
            warnings.warn(f"{arena.path}, line {request.item.line}: {problem}, so it is left out.", stacklevel=1)
    if not listed:
        agent = floor.add(start)
    if agent is None:
        raise ArenaError(arena.path, start.item.line, "there is no room for the Agent. Give it a free position.")
    return [agent, *things]


class _Floor:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._solids: list[tuple[Rectangle, bool]] = []
        self._zones: list[tuple[Rectangle, bool]] = []
        self.blocked_by_chance = False
        """Whether the last refusal was due to a thing placed at random."""

    def add(self, request: Request) -> Thing | None:
        form, fixed = request.kind.form, request.is_fixed()
        taken = [] if form is Form.ZONE else self._solids + self._zones if form is Form.AGENT else self._solids
        for _ in range(1 if fixed else AGENT_TRIES if form is Form.AGENT else TRIES):
            thing = request.draw(self._rng)
            # Which way a round thing faces does not change the room that it takes.
            footprint = (thing._replace(rotation=0) if form in (Form.BALL, Form.AGENT) else thing).footprint()
            self.blocked_by_chance = False
            if not all(part.is_on_floor() for part in footprint):
                continue
            blocker = next((stays for other, stays in taken for part in footprint if part.overlaps(other)), None)
            if blocker is None:
                (self._zones if form is Form.ZONE else self._solids).extend((part, fixed) for part in footprint)
                return thing
            self.blocked_by_chance = not blocker
        return None
