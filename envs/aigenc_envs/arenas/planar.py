"""Refuses the arenas that a plane would get wrong."""

import math
from collections.abc import Sequence
from typing import NoReturn

from aigenc_envs.arenas.files import Arena, ArenaError, Item
from aigenc_envs.arenas.kinds import GRAVITY, KINDS, LAUNCH_SPEED, SIDE, Form
from aigenc_envs.arenas.layout import LOWEST_BARRIER, Rectangle, Request, Thing, requests

_NEED_HEIGHT = ("Ramp", "CylinderTunnel", "CylinderTunnelTransparent", "HollowBox")
_CLEARANCE = 0.02
"""Animal-AI sets a thing a little above its y, and makes its support a little smaller than asked."""


def check_planar(arenas: Sequence[Arena]) -> None:
    """Raises `ArenaError`, naming the item, unless RayArena can play all of one file's arenas."""
    for arena in arenas:
        _check_items(arena)
        _check_heights(arena)
    numbers = {arena.number for arena in arenas}
    for arena in arenas:
        if arena.merges_next and arena.number + 1 not in numbers:
            problem = f"mergeNextArena is set, but there is no arena {arena.number + 1}. Add one, or remove the key."
            raise ArenaError(arena.path, arena.line, problem)


def _refuse(arena: Arena, item: Item, cause: str) -> NoReturn:
    raise ArenaError(arena.path, item.line, f"{item.name} {cause}. Remove it, or play this file in AIGenC/AnimalAI-v0.")


def _check_items(arena: Arena) -> None:
    for item in arena.items:
        if item.kind in _NEED_HEIGHT:
            _refuse(arena, item, "needs height, and RayArena is flat")
        if item.kind not in KINDS:
            _refuse(arena, item, "is not simulated by RayArena")
        for key in "operations", "zone":
            if item.extras.get(key):
                _refuse(arena, item, f"has the key {key}, which RayArena does not simulate")
    for item in [item for item in arena.items if item.kind == "Agent"][1:]:
        raise ArenaError(arena.path, item.line, "a second Agent is listed, and RayArena has only one. Remove it.")


def _check_heights(arena: Arena) -> None:
    objects = [request for item in arena.items for request in requests(item) if request.kind.form is not Form.ZONE]
    for request in objects:
        if request.kind.form in (Form.WALL, Form.BLOCK) and 0 <= (height := request.size.y) < LOWEST_BARRIER:
            _refuse(arena, request.item, f"is {height:g} high, a step that the agent can climb, and RayArena is flat")
    if all(request.position.y <= 0 for request in objects):
        return
    grounds = [(request, _possible_ground(request)) for request in objects]
    for request, ground in grounds:
        if (y := request.position.y) <= 0:
            continue
        if request.kind.form is Form.WALL and y > LOWEST_BARRIER:
            _refuse(arena, request.item, f"is raised to y={y:g}, and RayArena is flat")
        for other, below in grounds:
            if _is_above(request, other) and any(a.overlaps(b) for a in ground for b in below):
                support = f"the {other.item.name} of line {other.item.line}"
                _refuse(arena, request.item, f"at y={y:g} can land on {support}, and RayArena is flat")


def _is_above(upper: Request, lower: Request) -> bool:
    # A thing that may be anywhere was not meant as a support, nor was a ball unless it is right underneath.
    if lower is upper or max(lower.position.x, lower.position.z) < 0:
        return False
    if lower.item is upper.item and lower.kind.form is Form.AGENT:
        return False
    if lower.kind.form in (Form.BALL, Form.AGENT) and not (upper.is_fixed() and lower.is_fixed()):
        return False
    top = max(lower.position.y, 0) + max(lower.size.y, lower.kind.least.y)
    return top <= upper.position.y + _CLEARANCE


def _possible_ground(request: Request) -> list[Rectangle]:
    """Covers all the floor that the object may take."""
    kind, (x, y, z), size = request.kind, request.position, request.size
    width, depth = size.x if size.x >= 0 else kind.most.x, size.z if size.z >= 0 else kind.most.z
    if kind.rolls and y > LOWEST_BARRIER:
        # It is launched, so it flies while it falls.
        width = depth = width + 2 * LAUNCH_SPEED * math.sqrt(2 * (y - LOWEST_BARRIER) / GRAVITY)
    rotation = 0 if kind.form in (Form.BALL, Form.AGENT) else request.rotation
    thing = Thing(kind, min(x, SIDE), min(z, SIDE), rotation + kind.turn, width, depth)
    if min(x, z, rotation) >= 0:
        return thing.footprint()
    if rotation < 0:
        half_x = half_z = max(math.hypot(abs(bx) + w, abs(bz) + d) for bx, bz, w, d in thing.boxes())
    else:
        parts = thing._replace(x=0, z=0).footprint()
        half_x, half_z = max(abs(p.x) + p.reach(1, 0) for p in parts), max(abs(p.z) + p.reach(0, 1) for p in parts)
    return [Rectangle(thing.x, thing.z, half_x if x >= 0 else 2 * SIDE, half_z if z >= 0 else 2 * SIDE)]
