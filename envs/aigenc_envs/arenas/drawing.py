"""A world seen from above, with z upwards."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from aigenc_envs.arenas.kinds import AGENT_RADIUS, KINDS, SIDE, Form
from aigenc_envs.arenas.world import World

PIXELS = 400
_SCALE = PIXELS / SIDE
_FLOOR = (240, 236, 226)


def _pixel(x: float, z: float) -> tuple[float, float]:
    return x * _SCALE, (SIDE - z) * _SCALE


def draw(world: World, dark: bool) -> NDArray[np.uint8]:
    image = Image.new("RGB", (PIXELS, PIXELS), _FLOOR)
    pen = ImageDraw.Draw(image)
    zones_first = sorted(
        zip(world.owners, world.shapes().tolist(), strict=True), key=lambda pair: pair[0].kind.form is not Form.ZONE
    )
    for thing, (x, z, sin, cos, w, d, radius, tag, _) in zones_first:
        if tag < 0:
            continue
        if radius:
            pen.circle(_pixel(x, z), radius * _SCALE, thing.kind.colour)
        else:
            corners = (-w, -d), (w, -d), (w, d), (-w, d)
            pen.polygon([_pixel(x + a * cos + b * sin, z - a * sin + b * cos) for a, b in corners], thing.kind.colour)
    (x, z), colour = world.agent.position, KINDS["Agent"].colour
    pen.circle(_pixel(x, z), AGENT_RADIUS * _SCALE, colour)
    pen.line([_pixel(x, z), _pixel(x + math.sin(world.heading), z + math.cos(world.heading))], colour, 2)
    frame = np.array(image)
    return frame // 3 if dark else frame
