"""Driving to a place that may move, on a chart that changes."""

import cmath
from collections.abc import Callable

import numpy as np

from aigenc_wrappers.concepts import MAX_OPTION_STEPS
from aigenc_wrappers.options.base import Steps
from aigenc_wrappers.options.continuous.footing import footing_of
from aigenc_wrappers.options.continuous.routes import Field, Terrain, cell_of, field_to, terrain_of
from aigenc_wrappers.options.continuous.steering import Body, steer
from aigenc_wrappers.perception.rays.perceiver import RayPerceiver

Aim = Callable[[], complex | None]
"""Where to go now, or None to stop."""

_REPLAN_EVERY = 4
# In cells: how far a goal may move before a new plan, how far from the route a plan reaches, and what is no progress.
_DRIFT, _SPARE, _STILL = 3.0, 50.0, 1.5
_STILL_ANGLE = 0.5


class Pilot:
    def __init__(self, eyes: RayPerceiver) -> None:
        self._eyes = eyes
        self._found_no_way = False
        self._last_stir = eyes.place, eyes.heading, 0

    def take_stall(self) -> bool:
        """Whether, since this was last true, it has found no way or has spent an option's length on one spot."""
        eyes, (place, heading, time) = self._eyes, self._last_stir
        stirred = abs(eyes.place - place) > _STILL or abs(cmath.phase(eyes.heading / heading)) > _STILL_ANGLE
        is_excused = stirred or eyes.reading.is_dark or eyes.chart.time < time
        stalled = self._found_no_way or (not is_excused and eyes.chart.time - time >= MAX_OPTION_STEPS)
        if is_excused or stalled:
            self._last_stir, self._found_no_way = (eyes.place, eyes.heading, eyes.chart.time), False
        return stalled

    def brief(self) -> None:
        """Take in what has been learned since the last decision."""
        eyes = self._eyes
        assert eyes.motion.model is not None
        self.body, self._footing = Body.of(eyes.motion.model, eyes.cell), footing_of(eyes.contacts, eyes.n_tags)

    def survey(self) -> tuple[Terrain, Field]:
        """The cost of getting everywhere from here."""
        terrain = terrain_of(self._eyes.chart.layers, self._footing)
        return terrain, field_to(terrain, self._eyes.place)

    def drive(self, aim: Aim, exempt: int = -1, waits_for_light: bool = False) -> Steps:
        """It stops early when food or a new tag comes into view. `exempt` is a thing not to steer clear of."""
        eyes, chart = self._eyes, self._eyes.chart
        noticed, planned_for, planned_at = self._of_interest(), 0j, -_REPLAN_EVERY
        for step in range(MAX_OPTION_STEPS):
            goal = aim() if eyes.chart is chart and self._of_interest() <= noticed else None
            if goal is not None and (step - planned_at >= _REPLAN_EVERY or abs(goal - planned_for) > _DRIFT):
                terrain = terrain_of(chart.layers, self._footing, exempt)
                field, planned_for, planned_at = field_to(terrain, goal, eyes.place, _SPARE), goal, step
            if goal is None or field.distance[cell_of(terrain, eyes.place)] == np.inf:
                self._found_no_way = goal is not None and planned_at == step
                break
            if waits_for_light and eyes.reading.is_dark:
                yield self.body.brake
            else:
                yield steer(self.body, terrain, field, eyes.place, eyes.heading, eyes.reading.velocity)
        if step == 0:
            yield self.body.brake

    def _of_interest(self) -> set[int]:
        """The food's ids, and the unfamiliar tags as negative numbers."""
        things, known = self._eyes.chart.things.values(), self._eyes.contacts
        return {t.id for t in things if known[t.tag].is_food} | {~t.tag for t in things if not known[t.tag].is_familiar}
