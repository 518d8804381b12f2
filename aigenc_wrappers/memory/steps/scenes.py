"""Recent scenes, each with its action, effect and return, and what the nearest of them say about the present one."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.matching.jit import Array, jit

MAX_SCENES = 2048
PER_EPISODE = 64
"""Steps in a row are much alike, so an episode leaves at most this many, evenly spaced."""
NEIGHBOURS = 16
_COLUMNS = ("scenes", "actions", "effects", "returns")


class SceneStore:
    """A memory section. A delta is a store too, and merging keeps the newest rows of the two."""

    kind, version = "scenes", 1

    def __init__(self, arrays: dict[str, NDArray[np.float32]] | None = None, capacity: int = MAX_SCENES) -> None:
        self.arrays, self.capacity = arrays or {}, min(capacity, MAX_SCENES)

    def __len__(self) -> int:
        return len(self.arrays["returns"]) if self.arrays else 0

    def merge(self, delta: SceneStore) -> None:
        parts = [store.arrays for store in (self, delta) if store.arrays]
        self.arrays = {name: np.concatenate([part[name] for part in parts])[-delta.capacity :] for name in _COLUMNS}
        vars(self).pop("_index", None)

    def state(self) -> dict[str, Any]:
        return dict(self.arrays)

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> SceneStore:
        return cls({name: state[name] for name in _COLUMNS})

    def outlook(self, scene: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The outlook, and for each column of an action its weight among the neighbours and their mean return."""
        columns, scale = self._index
        return _outlook(scene, columns, scale, self.arrays["actions"], self.arrays["effects"], self.arrays["returns"])

    @cached_property
    def _index(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Distances are in standard deviations, so that no column's unit matters."""
        columns = np.ascontiguousarray(self.arrays["scenes"].T)
        spread = columns.std(axis=1, dtype=np.float64)
        return columns, np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12).astype(np.float32)


@jit
def _outlook(
    scene: Array, columns: Array, scale: Array, actions: Array, effects: Array, returns: Array
) -> tuple[Array, Array]:
    distances = np.zeros(len(returns), np.float32)
    for column in range(len(columns)):
        values, value, unit = columns[column], scene[column], scale[column]
        for row in range(len(values)):
            gap = (values[row] - value) * unit
            distances[row] += gap * gap

    n = min(NEIGHBOURS, len(returns))
    nearest, near = np.zeros(n, np.int64), np.full(n, np.inf)
    for row in range(len(distances) - 1, -1, -1):  # of equals, the newest
        if distances[row] < near[-1]:
            place = n - 1
            while place and near[place - 1] > distances[row]:
                nearest[place], near[place] = nearest[place - 1], near[place - 1]
                place -= 1
            nearest[place], near[place] = row, distances[row]

    n_actions = actions.shape[1]
    outlook, by_action = np.zeros(2 + n_actions + effects.shape[1], np.float32), np.zeros((2, n_actions), np.float32)
    weights = 1 / (1 + near)
    total, better = weights.sum(), 0.0
    if total < 1e-20:
        return outlook, by_action
    outlook[0], outlook[1] = total / NEIGHBOURS, (weights * returns[nearest]).sum() / total
    for place in range(n):
        row, weight = int(nearest[place]), weights[place]
        for column in range(n_actions):
            by_action[0, column] += weight * abs(actions[row, column])
            by_action[1, column] += weight * abs(actions[row, column]) * returns[row]
        if returns[row] >= outlook[1] and weight > 1e-30:
            better += weight
            for column in range(n_actions):
                outlook[2 + column] += weight / better * (actions[row, column] - outlook[2 + column])
            for column in range(2 + n_actions, len(outlook)):
                outlook[column] += weight / better * (effects[row, column - 2 - n_actions] - outlook[column])
    for column in range(n_actions):
        by_action[1, column] /= max(by_action[0, column], 1e-30)
    return outlook, by_action
