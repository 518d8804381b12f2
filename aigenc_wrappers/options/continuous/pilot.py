"""Driving to a place that may move, on a chart that changes."""

import cmath
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.concepts import MAX_OPTION_STEPS
from aigenc_wrappers.options.base import Steps
from aigenc_wrappers.options.continuous.footing import footing_of
from aigenc_wrappers.options.continuous.routes import Field, Terrain, cell_of, covers, field_to, terrain_of
from aigenc_wrappers.options.continuous.steering import Body, steer
from aigenc_wrappers.perception.rays.perceiver import RayPerceiver

Aim = Callable[[], complex | None]
"""Where to go now, or None to stop."""

_REPLAN_EVERY = 4
_PATIENCE = 48  # steps, after which the dark is taken for an empty view
# In cells: how far a goal may move before a new plan, how far from the route a plan reaches, and what is no progress.
_DRIFT, _SPARE, _STILL = 3.0, 50.0, 1.5
_STILL_ANGLE = 0.5


class _Plan(NamedTuple):
    terrain: Terrain
    field: Field
    goal: complex
    step: int

    def holds(self, goal: complex, place: complex, step: int) -> bool:
        return step - self.step < _REPLAN_EVERY and abs(goal - self.goal) <= _DRIFT and covers(self.terrain, place)


class Pilot:
    def __init__(self, eyes: RayPerceiver) -> None:
        self._eyes = eyes
        self._found_no_way, self._dark_for = False, 0
        self._last_stir = eyes.place, eyes.heading, 0

    def take_stall(self) -> bool:
        """Whether, since this was last true, it has found no way or has spent an option's length on one spot."""
        eyes, (place, heading, time) = self._eyes, self._last_stir
        stirred = abs(eyes.place - place) > _STILL or abs(cmath.phase(eyes.heading / heading)) > _STILL_ANGLE
        is_excused = stirred or 0 < self._dark_for <= _PATIENCE or eyes.chart.time < time
        stalled = self._found_no_way or (not is_excused and eyes.chart.time - time >= MAX_OPTION_STEPS)
        if is_excused or stalled:
            self._last_stir, self._found_no_way = (eyes.place, eyes.heading, eyes.chart.time), False
        return stalled

    def brief(self) -> None:
        """Take in what has been learned since the last decision."""
        eyes = self._eyes
        assert eyes.motion.model is not None
        self.body = Body.of(eyes.motion.model, eyes.cell)
        self._footing = footing_of(eyes.contacts, eyes.n_tags, eyes.upkeep.usual)

    def survey(self) -> tuple[Terrain, Field]:
        """The cost of getting everywhere from here."""
        terrain = terrain_of(self._eyes.chart.layers, self._footing)
        return terrain, field_to(terrain, self._eyes.place)

    def drive(self, aim: Aim, exempt: int = -1, waits_for_light: bool = False) -> Steps:
        """It stops early when food or a new tag comes into view. `exempt` is a thing not to steer clear of."""
        eyes, chart = self._eyes, self._eyes.chart
        noticed, plan = self._of_interest(), None
        for step in range(MAX_OPTION_STEPS):
            if eyes.chart is not chart or not self._of_interest() <= noticed or (goal := aim()) is None:
                break
            if plan is None or not plan.holds(goal, eyes.place, step):
                terrain = terrain_of(chart.layers, self._footing, exempt)
                plan = _Plan(terrain, field_to(terrain, goal, eyes.place, _SPARE), goal, step)
            if plan.field.distance[cell_of(plan.terrain, eyes.place)] == np.inf:
                self._found_no_way = plan.step == step
                break
            self._dark_for = (self._dark_for + 1) * eyes.reading.is_dark
            if waits_for_light and 0 < self._dark_for <= _PATIENCE:
                yield self.body.brake
            else:
                yield steer(self.body, plan.terrain, plan.field, eyes.place, eyes.heading, eyes.reading.velocity)
        if step == 0:
            yield self.body.brake

    def _of_interest(self) -> set[int]:
        """The food's ids, and the unfamiliar tags as negative numbers."""
        things, known = self._eyes.chart.things.values(), self._eyes.contacts
        return {t.id for t in things if known[t.tag].is_food} | {~t.tag for t in things if not known[t.tag].is_familiar}
