"""Forecasts for real-valued states: each variable's change, by least squares on the state and the action."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers import similarity
from aigenc_wrappers.memory.change.evidence import Reliability

MAX_VARIABLES = 64
_CURVED_UP_TO = 8  # variables, beyond which squares and cubes are left out
_STEPS_PER_TERM, _MOST_STEPS, _BATCH = 10, 200_000, 256
# In standard deviations: of a forecast's error, of the states seen, and twice between two actions' effects.
_TOLERANCE, _FAMILIAR, _TELLING, _CLEAR = 4.0, 15.0, 3.0, 20.0
_FITS = 0.9

type Array = NDArray[np.float64]


class Fit(NamedTuple):
    weights: Array
    """(terms, variables). The terms are a one, the action, the action before it, and the state's powers."""
    error: Array
    centre: Array
    spread: Array


class Moments:
    """A memory section: the sums of products of the terms and the changes. A delta is one too."""

    kind, version = "moments", 1

    def __init__(self, sums: Array | None = None, n_variables: int = 0) -> None:
        self.sums, self.n_variables = sums, n_variables

    def merge(self, delta: Moments) -> None:
        assert delta.sums is not None
        sums = delta.sums if self.sums is None else self.sums + delta.sums
        self.sums, self.n_variables = sums * min(_MOST_STEPS / sums[0, 0], 1), delta.n_variables
        vars(self).pop("fit", None)

    def state(self) -> dict[str, Any]:
        return {} if self.sums is None else {"sums": self.sums, "n_variables": self.n_variables}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Moments:
        return cls(state["sums"], state["n_variables"])

    @cached_property
    def fit(self) -> Fit | None:
        n = self.n_variables
        if self.sums is None or self.sums[0, 0] < _STEPS_PER_TERM * (len(self.sums) - n):
            return None
        means = self.sums / self.sums[0, 0]
        gram, cross, squares = means[:-n, :-n], means[:-n, -n:], means.diagonal()[-n:]
        scale = np.sqrt(gram.diagonal())[:, None].clip(1e-30)
        weights = np.linalg.solve(gram / scale / scale.T + 1e-10 * np.eye(len(gram)), cross / scale) / scale
        error = np.sqrt(np.maximum(squares - (weights * cross).sum(axis=0), 1e-8 * squares))
        plain = np.arange(n) + len(gram) - n * _degree(n)
        centre = gram[0, plain]
        return Fit(weights, error, centre, np.sqrt((gram.diagonal()[plain] - centre**2).clip(0)))


class Dynamics:
    """One episode's view.

    Args:
        rivals: From an action's columns, the columns of each action that it might have been taken for.
    """

    def __init__(self, known: Moments, reliability: Reliability, rivals: Callable[[Array], Array]) -> None:
        self._fit, self._reliability, self._rivals = known.fit, reliability, rivals
        self._rows: list[Array] = []
        self._lesson = Moments()
        self._action: Array = np.zeros(0)
        self.novelty, self.is_surprised, self._is_adrift = 0.0, False, False
        self._tolerance = [] if self._fit is None else (_TOLERANCE * self._fit.error).tolist()
        self._telling: dict[int, float] | None = None

    def observe(self, state: Array, action: Array, change: Array) -> None:
        earlier = self._action if len(self._action) else np.zeros_like(action)
        self._state, self._action, self._change = state, action, change
        vars(self).pop("_fits", None)
        powers = (state, squares := state * state, squares * state) if _degree(len(state)) > 1 else (state,)
        row = np.concatenate(((1.0,), action, earlier, *powers, change))
        if len(self._rows) == _BATCH:
            self._sum_up()
        self._rows.append(row)
        if self._fit is None:
            self.novelty = 1.0
            return
        self._expected = row[: -len(state)] @ self._fit.weights
        misses = np.abs(change - self._expected).tolist()
        self.novelty = similarity.novelty(map(float.__gt__, misses, self._tolerance, strict=True))
        if self.novelty:  # a rare jolt, such as a landing, must not widen the tolerance for all other steps
            row *= min(most / miss for miss, most in zip(misses, self._tolerance, strict=True) if miss > most) or 1
        if self._telling is None:
            self._find_telling(self._fit)
        assert self._telling is not None
        self.is_surprised = any(misses[variable] > most for variable, most in self._telling.items())
        if self._telling:
            fits = self._fits if self.is_surprised else None
            is_explained = fits is not None and bool(fits.any())
            self._reliability.note(fits is not None and is_explained and not fits[self._is_own()].any())
            self._is_adrift = self.is_surprised and (self._is_adrift or (fits is not None and not is_explained))

    def evidence(self, is_searching: bool) -> Array | None:
        """A step that no action explains speaks against a re-linking, since the forecast itself may be at fault.

        So do those after it, until one is as forecast: a growing error passes through other actions' effects.
        """
        fits, rate = self._fits, self._reliability.failure_rate
        if fits is None:
            return None
        weight = self._clarity * max(math.log((1 - rate) / rate), 0)
        return np.where(fits if fits.any() and not self._is_adrift else self._is_own(), 0, -weight)

    def lesson(self) -> Moments | None:
        self._sum_up()
        return None if self._lesson.sums is None else self._lesson

    def _find_telling(self, fit: Fit) -> None:
        """The important variables are those in which actions differ by far more than forecasts err."""
        width = len(self._action)
        effects = self._rivals(np.ones(width)) @ fit.weights[1 : 1 + width]
        gaps = np.ptp(effects, axis=0)
        allowed = np.clip(_TOLERANCE * fit.error, gaps / (2 * len(effects)), gaps / 2)
        self._telling = {int(v): float(allowed[v]) for v in np.flatnonzero(gaps > _TELLING * fit.error)}
        # Errors last for many steps where the state is unusual, so a narrow gap proves little.
        self._clarity = min(float((gaps / fit.error.clip(1e-30)).max()) / _CLEAR, 1) ** 2

    @cached_property
    def _fits(self) -> NDArray[np.bool_] | None:
        """Which rivals would have had this effect, or None if the cause is unfamiliar."""
        fit, telling = self._fit, self._telling
        if fit is None or not telling or not any(map(self._change.item, telling)):  # or a wall would pass for a no-op
            return None
        cause, effect = dict(enumerate(self._state.tolist())), {v: self._change.item(v) for v in telling}
        usual = dict(enumerate(fit.centre.tolist()))
        if similarity.scrs((usual, {}), (cause, effect), dict(enumerate((_FAMILIAR * fit.spread).tolist()))) < 1:
            return None
        shifts = (self._rivals(self._action) - self._action) @ fit.weights[1 : 1 + len(self._action)]
        expected = ({v: row[v] for v in telling} for row in (self._expected + shifts).tolist())
        return np.array([similarity.sers((cause, one), (cause, effect), telling) >= _FITS for one in expected])

    def _is_own(self) -> NDArray[np.bool_]:
        return np.asarray((self._rivals(self._action) == self._action).all(axis=1))

    def _sum_up(self) -> None:
        if self._rows:
            rows, self._rows = np.array(self._rows), []
            self._lesson.merge(Moments(rows.T @ rows, len(self._state)))


def _degree(n_variables: int) -> int:
    return 3 if n_variables <= _CURVED_UP_TO else 1
