"""What play has shown: how the ball flies, where it can be, where each action puts a tool, and what the goal pays."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.perception.tools.view import FRAME_WIDTH, Frames, Points, points

Reals = NDArray[np.floating]
_TRUSTED = 0.9  # the share of glides that the second fit keeps
_EDGE_POWER = 6


class Turn(NamedTuple):
    """What one action showed. x and y are NaN if it placed nothing."""

    place: int
    x: float
    y: float
    closest: float
    reward: float


class Laws(NamedTuple):
    motion: Reals
    """(5, 4): from a frame and a 1 to the next frame, away from tools."""
    bounds: Reals
    """The least and the greatest x and y from which the ball has flown on."""
    seen: Reals
    """(places, 3): x and y, and whether the place has been tried."""
    places: Reals
    """(places, 2): as seen, or else guessed. NaN if unknown."""
    prize: Reals
    """A distance from the goal, and the mean reward for coming nearer than that, and for not."""

    @classmethod
    def fit(cls, glides: Frames, turns: Reals, parts: tuple[int, ...], reach: float, before: Laws | None) -> Laws:
        """`glides` (n, 2, 4) are successive frames with no tool in reach, and `turns` are rows of `Turn`."""
        place, x, y, distances, rewards = turns.T.astype(float)
        seen = before.seen.copy() if before else np.tile([np.nan, np.nan, 0], (math.prod(parts), 1))
        seen[place.astype(int), 2] = 1
        seen[place[np.isfinite(x)].astype(int), :2] = np.column_stack([x, y])[np.isfinite(x)]
        visited = np.concatenate([glides[:, 0, :2], before.bounds if before else glides[:1, 0, :2]])
        bounds = np.array([visited.min(axis=0), visited.max(axis=0)])
        prize = _prize(distances, rewards) or (before.prize if before else (reach / 2, 0, 0))
        return cls(_motion(glides.astype(float)), bounds, seen, _places(seen, parts), np.array(prize, float))

    @property
    def untried(self) -> NDArray[np.intp]:
        """The places of which nothing is known."""
        return np.flatnonzero(np.isnan(self.places[:, 0]) & (self.seen[:, 2] == 0))

    @property
    def goal_is_good(self) -> bool:
        """Until rewards say otherwise, the goal is worth a visit."""
        return bool(self.prize[1] >= self.prize[2])

    def forecaster(self, frames: int) -> Reals:
        """(5, frames, 4): from a frame and a 1 to the flight that begins with it."""
        step = np.column_stack([self.motion, np.eye(FRAME_WIDTH + 1)[-1]])
        powers = [np.eye(FRAME_WIDTH + 1)]
        for _ in range(frames - 1):
            powers.append(powers[-1] @ step)
        return np.stack(powers, axis=1)[..., :FRAME_WIDTH].astype(np.float32)

    def contains(self, path: Points) -> NDArray[np.bool_]:
        low, high = points(self.bounds)
        return (path.real >= low.real) & (path.real <= high.real) & (path.imag >= low.imag) & (path.imag <= high.imag)

    def arrival(self, distances: Reals) -> Reals:
        """How far a pass at each distance counts as reaching the goal. The long tail still ranks the misses."""
        return 1 / (1 + (distances.astype(float) / self.prize[0]) ** _EDGE_POWER)

    def reward(self, arrival: Reals) -> Reals:
        return self.prize[2] + (self.prize[1] - self.prize[2]) * arrival


def _motion(glides: Reals) -> Reals:
    inputs, outputs = np.column_stack([glides[:, 0], np.ones(len(glides))]), glides[:, 1]
    errors = abs(inputs @ np.linalg.lstsq(inputs, outputs)[0] - outputs).sum(axis=1)
    usual = errors <= np.quantile(errors, _TRUSTED)
    return np.linalg.lstsq(inputs[usual], outputs[usual])[0]


def _places(seen: Reals, parts: tuple[int, ...]) -> Reals:
    """Guess that each part of an action adds an offset of its own, as a column and a row do, in whatever order."""
    values = np.unravel_index(np.arange(len(seen)), parts)
    design = np.column_stack([np.eye(size)[value] for size, value in zip(parts, values, strict=True)])
    is_seen = np.isfinite(seen[:, 0])
    inverse = np.linalg.pinv(design[is_seen])
    follows = np.isclose(design @ (inverse @ design[is_seen]), design, atol=1e-6).all(axis=1) & (seen[:, 2] == 0)
    return np.where(follows[:, None], design @ (inverse @ seen[is_seen, :2]), seen[:, :2])


def _prize(distances: Reals, rewards: Reals) -> tuple[float, float, float] | None:
    """The split by distance that explains the most of the rewards, if they differ."""
    if not np.ptp(rewards):
        return None
    order = np.argsort(distances)
    distances, count = distances[order], np.arange(1, len(order))
    sums = np.cumsum(rewards[order])[:-1]
    near, far = sums / count, (rewards.sum() - sums) / count[::-1]
    best = np.argmax(count * count[::-1] * (near - far) ** 2)
    return max(float(distances[best : best + 2].mean()), 1e-6), near[best], far[best]
