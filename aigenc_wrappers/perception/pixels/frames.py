"""Which arrays are images, and one form for them all: channels first or last, grey, stacked or float."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.parts import Path, checked, name_of, part_at

MIN_SIDE, MAX_SIDE, MAX_VALUES = 16, 2048, 1 << 23
_BRIGHTEST, _MOST_OBLONG = 255, 4


class Camera(NamedTuple):
    """One image in an observation."""

    path: Path
    declared: tuple[int, ...]
    channels_last: bool
    shape: tuple[int, int, int]
    """Of `planes`: channels of all stacked frames, height, width."""
    colours: int
    """The channels of one frame: 3 or 1."""
    is_bytes: bool
    bounds: tuple[float, float] | None
    """None unless they are a picture's: the same for every pixel, and within 255 of 0."""

    def planes(self, observation: Any) -> NDArray[Any]:
        """The whole image, channels first: bytes as they are, and all else as float32, 0 to 1 if it has `bounds`."""
        image = checked(part_at(observation, self.path), self.declared, self.path)
        planes = (np.moveaxis(image, -1, -3) if self.channels_last else image).reshape(self.shape)
        if self.is_bytes:
            if planes.dtype != np.uint8 and not 0 <= planes.min() <= planes.max() <= 255:
                raise AigencError(f"{name_of(self.path)} is declared as uint8, but passes 0 to 255. Correct its space.")
            return planes.astype(np.uint8, order="C")
        if self.bounds is None:  # in unknown units, which this tames without losing the small values
            return np.arcsinh(planes, dtype=np.float64).astype(np.float32, order="C")
        low, high = self.bounds
        return ((planes.astype(np.float32) - low) / (high - low)).astype(np.float32, order="C")

    def newest(self, planes: NDArray[Any]) -> NDArray[np.uint8]:
        """The last of the stacked frames, as (height, width, 3) bytes."""
        frame = planes[-self.colours :]
        if not self.is_bytes:
            if self.bounds is None:
                frame = (frame - frame.min()) / (np.ptp(frame) or 1)
            frame = (frame.clip(0, 1) * 255).round().astype(np.uint8)
        return np.ascontiguousarray(np.broadcast_to(frame, (3, *self.shape[1:])).transpose(1, 2, 0))

    def frame(self, observation: Any) -> NDArray[np.uint8]:
        if self.is_bytes and self.declared[2:] == (3,) and self.channels_last:
            image = checked(part_at(observation, self.path), self.declared, self.path)
            if image.dtype == np.uint8:  # already in this form, so spare it two transpositions
                return np.ascontiguousarray(image)
        return self.newest(self.planes(observation))


def cameras(space: gym.Space[Any], path: Path = ()) -> Iterator[Camera]:
    """The images in a space, through any Dicts and Tuples."""
    if isinstance(space, gym.spaces.Dict | gym.spaces.Tuple):
        for key, part in space.items() if isinstance(space, gym.spaces.Dict) else enumerate(space):
            yield from cameras(part, (*path, key))
    elif camera := camera_of(space, path):
        yield camera


def camera_of(space: gym.Space[Any], path: Path = ()) -> Camera | None:
    """An image is a Box of 2 to 4 axes with two sides of at least `MIN_SIDE`.

    With 2 axes it could be a table, so it must have a picture's bounds and proportions.
    """
    if not isinstance(space, gym.spaces.Box) or not 2 <= len(space.shape) <= 4:
        return None
    shape = space.shape
    channels_last = len(shape) > 2 and shape[-1] < shape[-3] and shape[-1] < shape[-2]
    sides = shape[-3:-1] if channels_last else shape[-2:]
    if min(sides) < MIN_SIDE:
        return None
    low, high = float(space.low.min()), float(space.high.max())
    is_uniform = low == space.low.max() and high == space.high.min()
    bounds = (low, high) if is_uniform and -_BRIGHTEST <= low < high <= _BRIGHTEST else None
    if len(shape) == 2 and (bounds is None or max(sides) > _MOST_OBLONG * min(sides)):
        return None
    if max(sides) > MAX_SIDE or math.prod(shape) > MAX_VALUES:
        raise AigencError(
            f"{name_of(path)} is an image of shape {shape}. The limit is {MAX_SIDE:,} pixels a side and "
            f"{MAX_VALUES:,} values in all. Shrink it with gymnasium.wrappers.ResizeObservation."
        )
    channels = math.prod(shape) // math.prod(sides)
    per_frame = channels // shape[0] if len(shape) == 4 else channels
    is_bytes = space.dtype == np.uint8 and high == 255
    return Camera(
        path, shape, channels_last, (channels, sides[0], sides[1]), 1 if per_frame % 3 else 3, is_bytes, bounds
    )
