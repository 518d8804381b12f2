"""Medians, ranges and bootstrap intervals of figures, some of which are only lower bounds."""

from typing import NamedTuple

import numpy as np

RESAMPLES, CONFIDENCE = 10_000, 0.95
_NEVER = 1e18


class Figure(NamedTuple):
    value: float
    is_lower_bound: bool

    def __format__(self, spec):
        return ">" * self.is_lower_bound + format(self.value, spec)


class Spread(NamedTuple):
    median: Figure
    least: Figure
    greatest: Figure
    low: Figure
    high: Figure
    """With `low`, the percentile bootstrap interval of the median."""


def _statistics(values):
    resamples = np.random.default_rng(0).choice(values, (RESAMPLES, len(values)))
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    interval = np.quantile(np.median(resamples, axis=1), tails, method="inverted_cdf")
    return np.median(values), values.min(), values.max(), *interval


def spread(values, stopped=False):
    """A statistic is a lower bound if it would be higher had the `stopped` runs never finished."""
    values = np.asarray(values, float)
    pairs = zip(_statistics(values), _statistics(np.where(stopped, _NEVER, values)), strict=True)
    return Spread(*(Figure(float(value), bool(worst > value)) for value, worst in pairs))


def ranged(values, stopped=False, spec=",.0f"):
    figures = spread(values, stopped)
    return f"{figures.median:{spec}} ({figures.least:{spec}} to {figures.greatest:{spec}})"
