"""What each action does to the agent, learned from its velocity and position; and its pose, which follows from that."""

import cmath
import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.concepts.tally import Key
from aigenc_wrappers.perception.rays.reading import Reading

_UNIT = 1e-5  # a tally's keys are whole numbers
_FEWEST, _ENOUGH, _MOST = 7, 12, 48
_TRUSTED_SHARE, _GOOD_FIT = 0.45, 0.01
_TOUCHING = 0.001  # of a ray's length
_COASTING, _SAME_TURN = 0.25, 0.025
_SMOOTH, _LENGTHS_AGREE, _CORRECTION = 0.5, 0.03, 0.1


class MotionModel(NamedTuple):
    """In the agent's frame, an action turns a velocity v into `carry[action] * v + thrust[action]`.

    The agent then moves by `before` times its old velocity plus `after` times its new one.
    """

    carry: NDArray[np.complex128]
    thrust: NDArray[np.complex128]
    turn: NDArray[np.complex128]
    """Factors of size 1. What is carried keeps its course, so it seems to turn as far as the agent does, but back."""
    before: float
    after: float
    strongest: float
    """The size of the greatest thrust."""

    def is_a_jump(self, earlier: Reading, now: Reading) -> bool:
        """Whether the agent has been put somewhere else, as between merged arenas."""
        fastest = max(abs(earlier.velocity), abs(now.velocity)) + self.strongest
        return abs(now.position - earlier.position) > 2 * fastest * (self.before + self.after)

    def jolt(self, earlier: Reading, action: int, now: Reading) -> complex:
        """By how many of the greatest thrusts a velocity missed its forecast."""
        forecast = self.carry.item(action) * earlier.velocity + self.thrust.item(action)
        return complex(now.velocity - forecast) / self.strongest


class Motion:
    """Keeps a few dozen steps of each action. `model` is None until they are enough."""

    def __init__(self, experience: Experience, n_actions: int) -> None:
        self._tally = experience["ray_motion"]
        self._samples = [tuple(sorted(self._tally.outcomes((n_actions, action)))) for action in range(n_actions)]
        self._refit()

    def least_known(self) -> NDArray[np.int64]:
        counts = np.array([len(samples) - _MOST * self._is_in_doubt(samples) for samples in self._samples])
        return np.flatnonzero(counts == counts.min())

    def learn(self, earlier: Reading, action: int, now: Reading) -> None:
        samples = self._samples[action]
        if (len(samples) >= _ENOUGH and not self._is_in_doubt(samples)) or now.fractions.min() < _TOUCHING:
            return
        old, new, distance = earlier.velocity, now.velocity, abs(now.position - earlier.position)
        sample = tuple(round(value / _UNIT) for value in (old.real, old.imag, new.real, new.imag, distance))
        if sample not in samples:
            self._tally.add((len(self._samples), action), sample)
            self._samples[action] = tuple(sorted((*samples, sample)))
            self._refit()

    @staticmethod
    def _is_in_doubt(samples: tuple[Key, ...]) -> bool:
        return len(samples) < _FEWEST or (len(samples) < _MOST and not _fit_action(samples).is_good)

    def _refit(self) -> None:
        self.model = None if any(map(self._is_in_doubt, self._samples)) else _fit(tuple(self._samples))


class Odometer:
    """The pose, in a frame whose origin is the first pose. Turns are counted, and checked against the way it moves."""

    def __init__(self) -> None:
        self.place, self.heading, self.move = 0j, 1 + 0j, 0j
        self._world_to_chart: complex | None = None

    def advance(self, model: MotionModel, earlier: Reading, action: int, now: Reading) -> None:
        turn = 1 if now.is_like(earlier) else complex(model.turn[action])  # an agent may be held still
        self.heading *= turn
        felt = (model.before * earlier.velocity / turn + model.after * now.velocity) * self.heading
        seen = now.position - earlier.position
        is_clean = (
            abs(now.velocity) > model.strongest / 2
            and abs(model.jolt(earlier, action, now)) < _SMOOTH
            and abs(abs(seen) - abs(felt)) < _LENGTHS_AGREE * abs(felt)
        )
        if is_clean and self._world_to_chart is None:
            self._world_to_chart = cmath.rect(1, cmath.phase(felt / seen))
        self.move = felt if self._world_to_chart is None else seen * self._world_to_chart
        if is_clean:
            self.heading *= cmath.rect(1, _CORRECTION * cmath.phase(self.move / felt))
        self.place += self.move


class _ActionFit(NamedTuple):
    carry: complex
    thrust: complex
    is_good: bool
    clean: NDArray[np.complex128]
    """The steps that fit: the old velocity, the new one and the distance."""


@functools.lru_cache(maxsize=256)
def _fit_action(samples: tuple[Key, ...]) -> _ActionFit:
    """A step may have ended against a wall, so the line through each pair is judged by the steps that fit it best."""
    table = np.array(samples[:: len(samples) // _MOST + 1]) * _UNIT
    old, new = table[:, 0] + 1j * table[:, 1], table[:, 2] + 1j * table[:, 3]
    first, second = np.triu_indices(len(table), 1)
    spans = old[first] - old[second]
    carries = np.divide(new[first] - new[second], spans, out=np.zeros_like(spans), where=spans != 0)
    errors = np.abs((new - new[first, None]) - carries[:, None] * (old - old[first, None]))
    typical = np.sort(errors)[:, max(round(_TRUSTED_SHARE * len(table)), 4) - 1]
    best = typical.argmin()
    clean = errors[best] <= 3 * typical[best] + 4 * _UNIT
    (carry, thrust), *_ = np.linalg.lstsq(np.column_stack([old, np.ones_like(old)])[clean], new[clean])
    is_good = typical[best] < _GOOD_FIT * np.abs(old[clean] - old[clean].mean()).mean()
    return _ActionFit(carry, thrust, is_good, np.array([old, new, table[:, 4]])[:, clean])


def _turns(fits: list[_ActionFit]) -> NDArray[np.float64]:
    """Friction bends the fitted lines a little. Coasting shows a turn exactly, so a turn near that is taken for it."""
    turns, strongest = -np.angle([fit.carry for fit in fits]), max(abs(fit.thrust) for fit in fits)
    for old, new, _ in (fit.clean for fit in fits if abs(fit.thrust) < _COASTING * strongest):
        if (moving := old * new != 0).any():
            exact = np.median(np.angle(old[moving] / new[moving]))
            turns[np.abs(turns - exact) < _SAME_TURN] = exact
    return np.asarray(turns)


@functools.lru_cache(maxsize=16)
def _fit(samples: tuple[tuple[Key, ...], ...]) -> MotionModel | None:
    fits = [_fit_action(of_action) for of_action in samples]
    carry, thrust = np.array([fit[:2] for fit in fits]).T.copy()
    turn = np.exp(1j * _turns(fits))
    old, new, distance = np.hstack([fit.clean / [[way], [1], [1]] for fit, way in zip(fits, turn, strict=True)])
    moved = distance.real > 0
    shares = np.linspace(0, 1, 51)
    speeds = np.abs(np.outer(1 - shares, old[moved]) + np.outer(shares, new[moved]))
    if not (speeds.any() and thrust.any()):
        return None
    durations = distance.real[moved] / speeds.clip(_UNIT)
    best = np.abs(np.log(durations / np.median(durations, axis=1, keepdims=True))).mean(axis=1).argmin()
    duration, share = float(np.median(durations[best])), float(shares[best])
    return MotionModel(carry, thrust, turn, duration * (1 - share), duration * share, float(np.abs(thrust).max()))
