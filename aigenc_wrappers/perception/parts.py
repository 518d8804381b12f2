"""Reaching into a nested observation, with errors that name the part at fault."""

from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.errors import AigencError

Path = tuple[str | int | EllipsisType | None, ...]
"""The keys and indices that lead to a part of an observation. An ellipsis stands for any item of a series."""
ACTION: Path = (None,)
"""The path of the action, where that is read as an observation is."""


def name_of(path: Path) -> str:
    keys = ("[...]" if key is ... else f"[{key!r}]" for key in path if key is not None)
    return ("The action" if path[:1] == ACTION else "observation") + "".join(keys)


def part_at(observation: Any, path: Path, above: Path = ()) -> Any:
    try:
        for key in path:
            observation = observation[key]
    except LookupError, TypeError:
        raise AigencError(
            f"The env sent no {name_of(above + path)}, which its observation space declares. Correct one of the two."
        ) from None
    return observation


def checked(value: Any, shape: tuple[int, ...], path: Path) -> NDArray[Any]:
    """The value as an array of finite numbers of this shape."""
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.empty((), object)
    if array.dtype.kind not in "fiub":
        raise AigencError(f"{name_of(path)} is {value!r:.80}, but its space declares numbers. Correct one of the two.")
    if array.shape != shape:
        raise AigencError(
            f"{name_of(path)} has the shape {array.shape}, but its space declares {shape}. "
            "Correct the space, or the wrapper that changes the observation."
        )
    if array.dtype.kind == "f" and np.count_nonzero(np.isfinite(array)) < array.size:
        where = np.argwhere(~np.isfinite(array))[0].tolist()
        raise AigencError(
            f"{name_of(path)} holds NaN or an infinite value, at {where}. Replace or clip such values under the stack."
        )
    return array
