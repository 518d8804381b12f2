"""A perceiver for highway-env's Kinematics table, in its default form, on a straight road.

The columns are presence, x, y, vx and vy, scaled to [-1, 1]. The first row is the driver's own vehicle; the others
are relative to it.
"""

from collections.abc import Callable
from itertools import permutations
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers import AigencError, ConceptGraph, GraphSpace, Perceiver, hookimpl

ROLES = ("ego", "left", "same lane", "right")
STATES = ("alongside", "near", "far", "behind", "closing", "slow", "fast", "leftmost")
FEATURES = ROLES + STATES
KINDS = ("follows", "left of")

_COLUMNS = 5
_STATE_WEIGHT = 0.7  # below a role's 1, so that a vehicle in another state is still a partial match
_METRE, _METRE_PER_SECOND = 1 / 200, 1 / 80
_ALONGSIDE, _NEAR = 10 * _METRE, 40 * _METRE
_CLOSING, _SLOW, _FAST = 1 * _METRE_PER_SECOND, 22.5 * _METRE_PER_SECOND, 27.5 * _METRE_PER_SECOND


@hookimpl
def aigenc_perceivers() -> dict[str, Callable[[], Perceiver]]:
    return {"highway": HighwayPerceiver}


def survived(episode_return: float, terminated: bool, info: dict[str, Any]) -> bool:
    """For `wrap(success=...)`. A crash can end an episode with a positive reward, which by default is a success."""
    return not info["crashed"]


class HighwayPerceiver(Perceiver):
    """One node for each vehicle present.

    Features are coarse, so that situations recur and memory can match them. The exact numbers are details.

    Args:
        lanes: The road's lanes. The table scales y by their number, which the spaces do not tell. The default also
            separates the lanes of narrower roads.
    """

    def __init__(self, lanes: int = 4) -> None:
        if lanes < 1:
            raise AigencError(f"lanes must be at least 1, not {lanes!r}.")
        self._half_lane = 0.5 / lanes

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        if not isinstance(observation_space, gym.spaces.Box) or observation_space.shape[1:] != (_COLUMNS,):
            return None
        if not np.issubdtype(observation_space.dtype, np.floating):
            return None
        return GraphSpace(len(FEATURES), KINDS, detail_width=_COLUMNS - 1, bound=1)

    def perceive(self, observation: Any) -> ConceptGraph:
        table = np.asarray(observation)
        presence = table[:, 0]
        if presence[0] != 1 or not np.isin(presence, (0, 1)).all() or not np.abs(table).max() <= 1:
            raise AigencError(
                "This is not a Kinematics table of presence, x, y, vx and vy from -1 to 1. "
                "Leave the observation's features, normalize and clip at highway-env's defaults."
            )
        vehicles = table[presence == 1, 1:]
        words = [self._describe_ego(vehicles[0]), *map(self._describe_other, vehicles[1:])]
        features = np.array([[name in described for name in FEATURES] for described in words], dtype=np.float32)
        features[:, len(ROLES) :] *= _STATE_WEIGHT
        return ConceptGraph(features, self._relations([(0, 0), *vehicles[1:, :2].tolist()]), KINDS, details=vehicles)

    def _describe_ego(self, vehicle: NDArray[Any]) -> set[str]:
        _, y, vx, _ = vehicle
        return {"ego"} | _those(slow=vx < _SLOW, fast=vx > _FAST, leftmost=y < self._half_lane)

    def _describe_other(self, vehicle: NDArray[Any]) -> set[str]:
        x, y, vx, _ = vehicle
        side = "same lane" if abs(y) < self._half_lane else "left" if y < 0 else "right"
        distance = "alongside" if abs(x) < _ALONGSIDE else "near" if abs(x) < _NEAR else "far"
        return {side, distance} | _those(behind=x < 0, closing=vx * np.sign(x) < -_CLOSING)

    def _relations(self, positions: list[Any]) -> list[tuple[int, int, int]]:
        """A vehicle follows the next one in its lane, and is left of those in other lanes near enough to block it."""
        leaders: dict[int, tuple[float, int]] = {}
        edges = []
        for (source, (x, y)), (target, (target_x, target_y)) in permutations(enumerate(positions), 2):
            gap, offset = target_x - x, target_y - y
            if abs(offset) < self._half_lane and gap > 0:
                leaders[source] = min(leaders.get(source, (np.inf, target)), (gap, target))
            elif offset >= self._half_lane and abs(gap) < _ALONGSIDE:
                edges.append((source, target, KINDS.index("left of")))
        return edges + [(source, target, KINDS.index("follows")) for source, (_, target) in leaders.items()]


def _those(**holds: bool) -> set[str]:
    return {name for name, true in holds.items() if true}
