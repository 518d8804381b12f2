"""The items that RayArena simulates, with Animal-AI's size limits, tags and masses."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from aigenc_envs.arenas.files import Vector

SIDE = 40.0
"""Of the square floor."""
AGENT_RADIUS = 0.5
GRAVITY = 9.81
LAUNCH_SPEED = 10.0
"""Of a goal whose name ends in Bounce."""

type Box = tuple[float, float, float, float]
"""A centre and half extents: x, z, half width, half depth."""


class Form(Enum):
    AGENT = auto()
    WALL = auto()
    BLOCK = auto()
    BALL = auto()
    ZONE = auto()


@dataclass(frozen=True)
class Kind:
    form: Form
    tag: str
    least: Vector
    most: Vector
    colour: tuple[int, int, int]
    mass: float = 1.0
    floor_friction: float = 0.0
    worth: float = 0.0
    """The reward for a touch, for each unit of a ball's size."""
    ends: bool = False
    rolls: bool = False
    outline: tuple[Box, ...] = ((0.0, 0.0, 0.5, 0.5),)
    """In units of the size."""
    turn: float = 0.0
    """Degrees that Animal-AI adds to the file's rotation."""


def _ball(name: str, tag: str, colour: tuple[int, int, int], worth: float) -> dict[str, Kind]:
    kind = Kind(Form.BALL, tag, Vector(0.5, 0.5, 0.5), Vector(5, 5, 5), colour, worth=worth, ends="Multi" not in name)
    return {name: kind, name + "Bounce": replace(kind, rolls=True)}


def _cube(mass: float, colour: tuple[int, int, int]) -> Kind:
    return Kind(Form.BLOCK, "Movable", Vector(0.5, 0.5, 0.5), Vector(10, 10, 10), colour, mass, 0.425)


def _hook(*outline: Box) -> Kind:
    least, most = Vector(1, 0.3, 3), Vector(5, 2, 20)
    return Kind(Form.BLOCK, "Movable", least, most, (170, 140, 110), 180, 0.6, outline=outline, turn=90)


def _zone(tag: str, colour: tuple[int, int, int]) -> Kind:
    return Kind(Form.ZONE, tag, Vector(1, 0.5, 1), Vector(SIDE, 10, SIDE), colour)


_WALL = Kind(Form.WALL, "Immovable", Vector(0.1, 0.1, 0.1), Vector(SIDE, 10, SIDE), (95, 95, 105))
_DECOYS = _ball("DecoyGoal", "DecoyGoal", (150, 150, 150), 0)

FENCE = replace(_WALL, tag="arena")
KINDS = {
    "Agent": Kind(Form.AGENT, "agent", Vector(1, 1, 1), Vector(1, 1, 1), (40, 90, 220), 100),
    "Wall": _WALL,
    "WallTransparent": replace(_WALL, colour=(170, 210, 230)),
    "LightBlock": _cube(220, (200, 165, 110)),
    "HeavyBlock": _cube(420, (130, 95, 55)),
    "UBlock": _hook((0, 0, 0.15, 0.6), (0.45, -0.55, 0.3, 0.05), (0.45, 0.55, 0.3, 0.05)),
    "LBlock": _hook((0, -0.05, 0.15, 0.55), (0.45, -0.55, 0.3, 0.05)),
    "JBlock": _hook((0, -0.05, 0.15, 0.55), (-0.45, -0.55, 0.3, 0.05)),
    **_ball("GoodGoal", "goodGoal", (40, 170, 60), 1),
    **_ball("GoodGoalMulti", "goodGoalMulti", (225, 185, 20), 1),
    **_ball("BadGoal", "badGoal", (200, 30, 30), -1),
    **_ball("BadGoalMulti", "badGoalMulti", (220, 110, 20), -1),
    "DecoyGoal": _DECOYS["DecoyGoal"],
    "DecoyGoalBounce": replace(_DECOYS["DecoyGoalBounce"], tag="DecoyGoalBounce"),
    "DecoyGoalMulti": replace(_DECOYS["DecoyGoal"], ends=False),
    "DeathZone": replace(_zone("DeathZone", (235, 110, 110)), worth=-1, ends=True),
    "HotZone": _zone("HotZone", (250, 200, 140)),
}
