"""Reads any Animal-AI arena file, whether or not RayArena can play it."""

import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from aigenc_envs.arenas.nodes import ArenaError, Read, Reader, advice, compose, line_of, list_of

__all__ = ["Arena", "ArenaError", "ArenaSource", "Item", "Vector", "arena_paths", "read_arenas"]

type ArenaSource = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

MOST_BYTES = 2_000_000
MOST_OBJECTS = 1_000
"""In one arena."""

NEW_NAMES = {
    "Cardbox1": "LightBlock",
    "Cardbox2": "HeavyBlock",
    "LObject": "LBlock",
    "LObject2": "JBlock",
    "UObject": "UBlock",
    "AntiDecayGoal": "RipenGoal",
    "SpawnerDispenser": "SpawnerDispenserTall",
    "SpawnerContainer": "SpawnerContainerShort",
    "SignPosterboard": "SignBoard",
    "Pillar-Button": "SpawnerButton",
}
NAMES = (
    *("Agent", "Wall", "WallTransparent", "Ramp", "CylinderTunnel", "CylinderTunnelTransparent", "HollowBox"),
    *(f"{worth}Goal{kind}" for worth in ("Good", "Bad") for kind in ("", "Bounce", "Multi", "MultiBounce")),
    *("DecoyGoal", "DecoyGoalBounce", "DecoyGoalMulti", "DecayGoal", "DecayGoalBounce", "DecayGoalEpEnding"),
    *("RipenGoalEpEnding", "GrowGoal", "ShrinkGoal", "DeathZone", "HotZone", "DataZone", "SpawnerTree"),
    *NEW_NAMES.values(),
    *NEW_NAMES,
)
_OPERATIONS = (
    *("!endEpisode", "!toggleObject", "!operationFromList", "!limitedInvocationsOperation", "!noneOperation"),
    *("!grantReward", "!grantContinuousReward", "!freezeAgent"),
)


class Vector(NamedTuple):
    x: float
    y: float
    z: float


@dataclass(frozen=True)
class Item:
    """One `!Item`, which may place several objects. A negative or missing value is drawn at random."""

    name: str
    """As the file spells it."""
    line: int = field(compare=False)
    count: int = 1
    positions: tuple[Vector, ...] = ()
    rotations: tuple[float, ...] = ()
    sizes: tuple[Vector, ...] = ()
    extras: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """The other keys. Of an operation, only the tag is kept."""

    @property
    def kind(self) -> str:
        """The name in its current spelling."""
        return NEW_NAMES.get(self.name, self.name)


@dataclass(frozen=True)
class Arena:
    path: Path = field(compare=False)
    line: int = field(compare=False)
    number: int
    """Its key under `arenas`."""
    pass_mark: float
    time_limit: int
    """The steps that full health lasts, or 0 for no limit."""
    items: tuple[Item, ...]
    blackouts: tuple[int, ...]
    random_seed: int
    merges_next: bool


def arena_paths(source: ArenaSource) -> list[Path]:
    """The files that a file, a folder or a list of them stands for. A folder gives its YAML files, sorted."""
    if not isinstance(source, str | os.PathLike):
        if isinstance(source, bytes) or not isinstance(source, Iterable):
            raise ArenaError(repr(source), None, "not a path. Give an arena file, a folder or a list of them.")
        if paths := [path for entry in source for path in arena_paths(entry)]:
            return paths
        raise ArenaError("[]", None, "the list is empty. Give at least one arena file.")
    path = Path(os.path.expanduser(source))
    if os.path.isfile(path):
        return [path]
    if not os.path.isdir(path):
        raise ArenaError(path, None, "no such file or folder. Give an arena file or a folder of them.")
    # Names that start with a dot are editors' and macOS's side files.
    files = (file for file in path.glob("[!.]*") if file.suffix.lower() in (".yaml", ".yml") and file.is_file())
    if paths := sorted(files):
        return paths
    raise ArenaError(path, None, "the folder holds no .yaml or .yml file. Give the folder that holds the arenas.")


def read_arenas(path: str | os.PathLike[str]) -> list[Arena]:
    """A file's arenas, in the order of their numbers. Raises `ArenaError`."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise ArenaError(path, None, f"cannot be read ({error.strerror}). Give an arena file.") from None
    if len(data) > MOST_BYTES:
        raise ArenaError(path, None, f"the file is over {MOST_BYTES:,} bytes. Split it into a folder of files.")
    return list(_parse(path, data))


# The copies of a vector env all read the same files, and PyYAML is slow.
@functools.lru_cache(maxsize=128)
def _parse(path: Path, data: bytes) -> tuple[Arena, ...]:
    reader, root = Reader(path), compose(path, data)
    arenas: tuple[Arena, ...] = reader.fields(root, "the file", "!ArenaConfig", _CONFIG).get("arenas", ())
    if not arenas:
        reader.fail(root, "the file has no arenas. Add `arenas:` and, under it, `0: !Arena`.")
    return arenas


def _arenas(reader: Reader, node: yaml.Node, name: str) -> tuple[Arena, ...]:
    arenas: dict[int, Arena] = {}
    for key, value in reader.pairs(node, name):
        number = reader.whole(key, "an arena's number")
        if number in arenas:
            reader.fail(key, f"two arenas have the number {number}. Renumber one.")
        arenas[number] = _arena(reader, value, number)
    return tuple(arenas[number] for number in sorted(arenas))


def _arena(reader: Reader, node: yaml.Node, number: int) -> Arena:
    values = reader.fields(node, "an arena", "!Arena", _ARENA)
    for old, new in ("t", "timeLimit"), ("pass_mark", "passMark"):
        if old in values and values.setdefault(new, values[old]) != values[old]:
            key = next(key for key, _ in node.value if key.value == old)
            reader.fail(key, f"{old} and {new} are one setting, and they differ. Remove one.")
    items = values.get("items", ())
    if (count := sum(max(item.count, len(item.positions)) for item in items)) > MOST_OBJECTS:
        reader.fail(node, f"the arena places {count:,} objects. Keep to {MOST_OBJECTS:,}.")
    return Arena(
        path=reader.path,
        line=line_of(node),
        number=number,
        pass_mark=values.get("passMark", 0.0),
        time_limit=values.get("timeLimit", 0),
        items=items,
        blackouts=values.get("blackouts", ()),
        random_seed=values.get("randomSeed", 0),
        merges_next=values.get("mergeNextArena", False),
    )


def _time_limit(reader: Reader, node: yaml.Node, name: str) -> int:
    if (steps := reader.whole(node, name)) < 0:
        reader.fail(node, f"{name} is negative. Give a number of steps, or 0 for no limit.")
    return steps


def _blackouts(reader: Reader, node: yaml.Node, name: str) -> tuple[int, ...]:
    steps = list_of(Reader.whole)(reader, node, name)
    if len(steps) > 1 and (steps[0] < 0 or list(steps) != sorted(set(steps))):
        reader.fail(node, f"{name} is out of order. Give rising steps, or one negative number for a period.")
    return steps


def _item(reader: Reader, node: yaml.Node, _: str) -> Item:
    values = reader.fields(node, "an item", "!Item", _ITEM)
    if "name" not in values:
        reader.fail(node, "the item has no name. Add one, such as `name: Wall`.")
    name, line = values.pop("name")
    count = 1 if name == "Agent" else max(1, *(len(values.get(key, ())) for key in _PER_OBJECT))
    positions, rotations, sizes = (values.pop(key, ()) for key in ("positions", "rotations", "sizes"))
    return Item(name, line, count, positions, rotations, sizes, values)


def _name(reader: Reader, node: yaml.Node, key: str) -> tuple[str, int]:
    if (name := reader.text(node, key)) not in NAMES:
        reader.fail(node, f"Animal-AI has no item {name[:80]!r}. {advice(name, NAMES)}")
    return name, line_of(node)


def _triple(tag: str, keys: str) -> Read[Vector]:
    schema = dict.fromkeys(keys, Reader.number)

    def read(reader: Reader, node: yaml.Node, name: str) -> Vector:
        values = reader.fields(node, name, tag, schema)
        return Vector(*(values.get(key, 0.0) for key in keys))

    return read


def _operation(reader: Reader, node: yaml.Node, _: str) -> str:
    if node.tag not in _OPERATIONS:
        reader.fail(node, f"an operation needs one of Animal-AI's tags. {advice(node.tag, _OPERATIONS)}")
    return str(node.tag)


_vector, _colour, _numbers = _triple("!Vector3", "xyz"), _triple("!RGB", "rgb"), list_of(Reader.number)
# The longest of these lists says how many objects an item places.
_PER_OBJECT: dict[str, Read[Any]] = {
    **dict.fromkeys(("positions", "sizes"), list_of(_vector)),
    **dict.fromkeys(("colors", "spawnColors"), list_of(_colour)),
    **dict.fromkeys(("rotations", "delays", "initialValues", "finalValues", "changeRates", "ripenTimes"), _numbers),
    **dict.fromkeys(("timesBetweenSpawns", "doorDelays", "timesBetweenDoorOpens"), _numbers),
    **dict.fromkeys(("moveDurations", "resetDurations"), _numbers),
    "spawnCounts": list_of(Reader.whole),
    "symbolNames": list_of(Reader.text),
}
_ZONE: dict[str, Read[Any]] = {
    "radius": Reader.number,
    "triggerZoneID": Reader.text,
    "zoneVisibility": Reader.flag,
    "operations": list_of(_operation),
}
_ITEM: dict[str, Read[Any]] = {
    "name": _name,
    **_PER_OBJECT,
    **dict.fromkeys(("skins", "rewardNames", "triggerZoneID"), list_of(Reader.text)),
    **dict.fromkeys(("frozenAgentDelays", "rewardWeights"), _numbers),
    **dict.fromkeys(("teams", "maxRewardCounts"), list_of(Reader.whole)),
    **dict.fromkeys(("rewardSpawnPos", "spawnedRewardSize"), _vector),
    "spawnProbability": Reader.number,
    "zoneVisibility": Reader.flag,
    "operations": list_of(_operation),
    "zone": lambda reader, node, name: reader.fields(node, name, "", _ZONE),
}
_ARENA: dict[str, Read[Any]] = {
    **dict.fromkeys(("timeLimit", "t"), _time_limit),
    **dict.fromkeys(("passMark", "pass_mark"), Reader.number),
    **dict.fromkeys(("episodeEnd", "finishedAgents"), Reader.text),
    "items": list_of(_item),
    "blackouts": _blackouts,
    "randomSeed": Reader.whole,
    "mergeNextArena": Reader.flag,
}
_CONFIG: dict[str, Read[Any]] = {
    "arenas": _arenas,
    **dict.fromkeys(("randomizeArenas", "showNotification", "canResetEpisode", "canChangePerspective"), Reader.flag),
    "initialPerspective": Reader.text,
}
