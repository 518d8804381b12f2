"""Films of a probe ball meeting a tool."""

import functools
import zlib

import numpy as np
from numpy.typing import NDArray

from aigenc_envs.tool_physics.tools import REACH, Tool
from aigenc_envs.tool_physics.world import World

FILMED, FRAMES = 64, 10
_SPEEDS, _WIDEST_AIM = (0.5, 3.5), 0.85  # the aim misses the centre by up to this share of the reach


@functools.lru_cache(maxsize=2048)
def clips_of(tool: Tool) -> NDArray[np.float32]:
    """(FILMED, FRAMES, 4), with the tool at the origin. Each probe starts at the edge of its reach, on any side."""
    rng = np.random.default_rng(zlib.crc32(repr(tool).encode()))
    sides = np.exp(2j * np.pi * rng.random(FILMED))
    aims = np.exp(1j * np.arcsin(rng.uniform(-_WIDEST_AIM, _WIDEST_AIM, FILMED)))
    starts = np.column_stack([REACH * sides, -sides * aims * rng.uniform(*_SPEEDS, FILMED)]).view(np.float64)
    world, clips = World((0, 0, 0, 0)), []
    world.place(tool, 0)
    for start in starts.tolist():
        world.throw((2 * REACH, 0, 0, 0))  # a frame out of reach ends the last probe's contact
        world.advance()
        world.throw(tuple(start))
        clips.append([start, *(world.advance() for _ in range(FRAMES - 1))])
    return np.array(clips, np.float32)
