"""Cutting arena files into episodes, so that the player never chooses the arena.

Given a whole file, the player moves to its next arena on every reset, and again by itself whenever an episode ends. It
keeps its place when the file changes, and never says where it is. So it is sent one episode at a time, each after a
blank arena, which puts it back at number 0.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from aigenc_envs.arenas.files import Arena, ArenaError, read_arenas
from aigenc_envs.arenas.nodes import compose

BLANK_X_Z = (1.37, 38.21)
"""Where the agent stands in the blank arena. A player that rejects a file says nothing, and leaves the agent there."""


def blank_arena(seed: int = 0) -> str:
    """The player applies an arena's seed after building it, so the seed decides the layout of the next one."""
    x, z = BLANK_X_Z
    agent = f"!Item {{name: Agent, positions: [!Vector3 {{x: {x}, y: 0, z: {z}}}], rotations: [0]}}"
    return f"!ArenaConfig\narenas:\n  0: !Arena\n    randomSeed: {seed}\n    items:\n    - {agent}\n"


@dataclass(frozen=True)
class Course:
    """What one episode plays: an arena, and those that it merges into."""

    arenas: tuple[Arena, ...]
    file: bytes

    @functools.cached_property
    def config(self) -> str:
        """The arenas as the file spells them, without the file's settings for shuffling and for human players."""
        path = self.arenas[0].path
        written = _arenas_of(compose(path, self.file))
        by_number = {int(key.value): node for key, node in written.value}
        nodes = [by_number[arena.number] for arena in self.arenas]
        config = compose(path, blank_arena().encode())
        sent = _arenas_of(config)
        if len(nodes) > 1:  # from number 0, the player moves to number 1 if there is one
            nodes.insert(0, sent.value[0][1])
        sent.value = [(yaml.ScalarNode("tag:yaml.org,2002:int", str(i)), node) for i, node in enumerate(nodes)]
        return str(yaml.serialize(config))


def read_courses(path: Path) -> list[Course]:
    """One for each of the file's arenas. Raises `ArenaError`."""
    arenas, file = read_arenas(path), path.read_bytes()
    for arena, following in itertools.zip_longest(arenas, arenas[1:]):
        for second in [item for item in arena.items if item.kind == "Agent"][1:]:
            raise ArenaError(path, second.line, "a second Agent is listed, and this env steers only one. Remove it.")
        if arena.blackouts and arena.blackouts[-1] > arena.time_limit:
            problem = "the player takes no blackout after the time limit. Remove it, or raise timeLimit."
            raise ArenaError(path, arena.line, problem)
        if arena.merges_next and (following is None or following.number != arena.number + 1):
            problem = f"mergeNextArena is set, but there is no arena {arena.number + 1}. Add one, or remove the key."
            raise ArenaError(path, arena.line, problem)
    return [Course(tuple(merged(arenas[start:])), file) for start in range(len(arenas))]


def merged(arenas: list[Arena]) -> Iterator[Arena]:
    """The first arena, and those that it merges into."""
    for arena in arenas:
        yield arena
        if not arena.merges_next:
            return


def _arenas_of(config: yaml.Node) -> yaml.Node:
    return next(node for key, node in config.value if key.value == "arenas")
