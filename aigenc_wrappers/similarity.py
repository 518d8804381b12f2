"""The measures of Sheikhlar, Thórisson and Eberding, "Autonomous Cumulative Transfer Learning" (2020), section 4.

A state maps variables to values. The paper compares each ratio with a threshold; these return the ratio, from 0 to 1.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

type State = Mapping[Any, float]
type PerVariable = Mapping[Any, float] | float
type Relation = tuple[State, State]
"""A cause and its effect."""


def ssa(one: State, other: State) -> float:
    """State similarity in arity (equation 1): the shared variables, as a share of all."""
    return _ratio(len(one.keys() & other.keys()), len(one.keys() | other.keys()))


def ssiv(one: State, other: State, importance: PerVariable = 1.0) -> float:
    """State similarity of important variables (equation 2): as `ssa`, by importance, with the shared counted twice."""
    shared = 2 * sum(_of(importance, name) for name in one if name in other)
    return _ratio(shared, shared + sum(_of(importance, name) for name in one.keys() ^ other.keys()))


def sscv(one: State, other: State, tolerance: PerVariable = 0.0, importance: PerVariable = 1.0) -> float:
    """State similarity in closeness of variables (equation 4): the share of the shared ones that are within tolerance.

    For the temporal form (equation 3), pass the times at which the variables were measured as their values.
    """
    weights = {name: _of(importance, name) for name in one if name in other}
    close = sum(weight for name, weight in weights.items() if abs(one[name] - other[name]) <= _of(tolerance, name))
    return _ratio(close, sum(weights.values()))


def scrs(one: Relation, other: Relation, tolerance: PerVariable = 0.0, importance: PerVariable = 1.0) -> float:
    """State causal relational similarity: how alike the two causes are, by the least of the three measures."""
    return _alike(one[0], other[0], tolerance, importance)


def sers(one: Relation, other: Relation, tolerance: PerVariable = 0.0, importance: PerVariable = 1.0) -> float:
    """State effectual relational similarity: how alike the two effects are, by the least of the three measures."""
    return _alike(one[1], other[1], tolerance, importance)


def sts(
    known: State,
    seen: Relation,
    transition: Callable[[State], State],
    tolerance: PerVariable = 0.0,
    importance: PerVariable = 1.0,
) -> float:
    """State transitional similarity: whether a cause is like a known one, and its transition predicts the effect."""
    expected = known, transition(seen[0])
    return min(scrs(expected, seen, tolerance, importance), sers(expected, seen, tolerance, importance))


def novelty(mispredicted: Iterable[bool]) -> float:
    """The share of aspects that were mispredicted (section 3). An aspect with no prediction counts as one."""
    flags = list(mispredicted)
    return sum(flags) / len(flags) if flags else 0.0


def _alike(one: State, other: State, tolerance: PerVariable, importance: PerVariable) -> float:
    return min(ssa(one, other), ssiv(one, other, importance), sscv(one, other, tolerance, importance))


def _of(values: PerVariable, name: Any) -> float:
    return values[name] if isinstance(values, Mapping) else values


def _ratio(part: float, whole: float) -> float:
    """Where there is nothing to compare, nothing differs."""
    return part / whole if whole else 1.0
