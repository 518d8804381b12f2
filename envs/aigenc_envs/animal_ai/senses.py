"""The client's observations, in RayArena's form."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from aigenc_envs.animal_ai.errors import PlayerError
from aigenc_envs.arenas.spaces import TAGS

_OLD_TAGS = 14
"""Players before 4.4 have only the first 14 of the tags, in the same order."""


def observe(senses: dict[str, Any], space: spaces.Dict) -> dict[str, NDArray[Any]]:
    observation = {name: np.array(senses[name], np.float32, ndmin=1) for name in ("health", "velocity", "position")}
    if "rays" in space.spaces:
        observation["rays"] = _rays(senses["rays"], n_rays=(space["rays"].shape or ())[0])
    if "camera" in space.spaces:
        observation["camera"] = np.rint(np.moveaxis(senses["camera"], 0, -1) * 255).astype(np.uint8, order="C")
    return observation


def _rays(flat: NDArray[np.float32], n_rays: int) -> NDArray[np.float32]:
    if flat.shape not in [(n_rays * (n_tags + 2),) for n_tags in (_OLD_TAGS, len(TAGS))]:
        raise PlayerError(
            f"The player sends {flat.size} values for {n_rays} rays, "
            f"so it has neither {_OLD_TAGS} tags nor {len(TAGS)}. Use a player from 4.1 to 4.5."
        )
    rows = flat.reshape(n_rays, -1)
    rays = np.zeros((n_rays, len(TAGS) + 2), np.float32)
    rays[:, : rows.shape[1] - 2], rays[:, -2:] = rows[:, :-2], rows[:, -2:]
    return rays
