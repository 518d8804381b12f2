"""The options of a world seen by rays: explore, approach a thing, push it, get away from it."""

import cmath
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import MAX_OPTION_STEPS, NO_ACTION, ConceptGraph, Option
from aigenc_wrappers.options.base import OptionProvider, Steps
from aigenc_wrappers.options.continuous import appeal
from aigenc_wrappers.options.continuous.appeal import APPROACH, AVOID, EXPLORE, FUMBLE, PUSH
from aigenc_wrappers.options.continuous.lookout import Lookout
from aigenc_wrappers.options.continuous.pilot import Pilot
from aigenc_wrappers.options.continuous.routes import Field, Ground, Terrain, cell_of
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.rays.chart import Thing
from aigenc_wrappers.perception.rays.perceiver import RayPerceiver

_TOUCH, _SHOVE, _RETREAT, _WADE = 1.0, 8.0, 10.0, 25.0  # in cells
_EXPERIMENTS = 4  # on one tag in one episode
_JIGGLE = 3
_TOO_MANY_FUMBLES = 100
_CANNOT_STEER = (
    "The ray perceiver has not worked out how to steer, so the agent still acts at random. It needs a memory that "
    "learns, room to move, and three rays at a time on one flat wall. Use more rays or a narrower fan, or pass "
    "perceiver='spaces'."
)


class ContinuousOptions(OptionProvider):
    """Plans on the ray perceiver's chart, and steers by its motion model."""

    kinds = appeal.KINDS

    def attach(self, perceiver: Perceiver, action_space: gym.Space[Any]) -> bool:
        if not isinstance(perceiver, RayPerceiver):
            return False
        self._eyes, self._fumbles = perceiver, 0
        return True

    def reset(self, rng: np.random.Generator) -> None:
        self._rng, self._pilot = rng, Pilot(self._eyes)
        self._lookout = Lookout(self._eyes, self._pilot)
        self._experiments: Counter[int] = Counter()
        self._stalls: Counter[int] = Counter()
        self._last_target: Thing | None = None

    def offer(self, graph: ConceptGraph) -> list[Option]:
        eyes, pilot = self._eyes, self._pilot
        if not eyes.can_steer:
            return [Option(FUMBLE, steps=MAX_OPTION_STEPS, untried=True, priority=appeal.OF_FUMBLING)]
        pilot.brief()
        if self._lookout.chart is not eyes.chart:
            self._lookout = Lookout(eyes, pilot)
        self._is_stuck = pilot.take_stall()
        self._lookout.reconsider(self._is_stuck and self._last_target is None)
        if self._is_stuck and self._last_target is not None:
            self._stalls[self._last_target.id] += 1
        self._terrain, self._field = pilot.survey()
        options = [Option(EXPLORE, NO_ACTION, len(graph) - 1, MAX_OPTION_STEPS, True, priority=appeal.OF_EXPLORING)]
        return options + [option for node in range(len(eyes.things)) for option in self._on_thing(node)]

    def run(self, option: Option, graph: ConceptGraph) -> Steps:
        eyes, self._last_target = self._eyes, None
        if option.kind == FUMBLE:
            return self._fumble()
        if self._is_stuck:
            return self._at_random()
        if option.kind == EXPLORE:
            return self._explore()
        thing = self._last_target = eyes.things[option.target]
        self._experiments[thing.tag] += option.untried
        if option.kind == AVOID:
            refuge = _refuge(self._terrain, self._field, thing.place)
            return self._pilot.drive(lambda: refuge if abs(refuge - eyes.place) > 2 * _TOUCH else None)
        return self._drive_into(thing, _SHOVE if option.kind == PUSH or option.untried else _TOUCH)

    def _on_thing(self, node: int) -> Iterator[Option]:
        eyes, body = self._eyes, self._pilot.body
        thing = eyes.things[node]
        known, (row, column) = eyes.contacts[thing.tag], cell_of(self._terrain, thing.place)
        distance = self._field.distance[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3].min()
        if distance == np.inf:
            return
        turn = abs(cmath.phase((thing.place - eyes.place) / eyes.heading))
        steps = int(distance / body.cruise + turn / body.turning) + 4
        effort = appeal.of_effort(steps) + appeal.PER_STALL * self._stalls[thing.id]
        if known.is_food:
            resumes = self._last_target is not None and self._last_target.id == thing.id and not self._is_stuck
            best = max(eyes.contacts[other.tag].reward_of(other) for other in eyes.things)
            priority = effort + appeal.of_food(known, thing, best)
            yield Option(APPROACH, NO_ACTION, node, steps, priority=priority, wanted=True, resumes=resumes)
        elif not known.is_familiar:
            is_curious = eyes.is_learning and self._experiments[thing.tag] < _EXPERIMENTS
            promise = appeal.OF_AN_EXPERIMENT if is_curious else appeal.OF_A_GAMBLE
            yield Option(APPROACH, NO_ACTION, node, steps, untried=True, priority=effort + promise)
        elif known.is_movable:
            yield Option(PUSH, NO_ACTION, node, steps, priority=effort + appeal.OF_PUSHING)
        if known.is_harmful and abs(thing.place - eyes.place) < _RETREAT / 2:
            yield Option(AVOID, NO_ACTION, node, steps, priority=appeal.OF_AVOIDING)

    def _fumble(self) -> Steps:
        motion = self._eyes.motion
        self._fumbles += 1
        if self._fumbles == _TOO_MANY_FUMBLES:
            warnings.warn(_CANNOT_STEER, stacklevel=1)
        while not self._eyes.can_steer:
            if motion.model is None:
                yield int(self._rng.choice(motion.least_known()))
            else:  # the rays' length shows only in moving
                yield from self._at_random()

    def _at_random(self) -> Steps:
        action = int(self._rng.integers(self._eyes.n_actions))
        for _ in range(_JIGGLE):
            yield action

    def _explore(self) -> Steps:
        eyes = self._eyes

        def aim() -> complex | None:
            # Where standing costs, it is no place to look around.
            ahead = eyes.reading.fractions[len(eyes.reading.fractions) // 2] * eyes.optics.length / eyes.cell
            if eyes.upkeep.is_hurting and ahead > _RETREAT and not eyes.reading.is_dark:
                return eyes.place + eyes.heading * min(_WADE, ahead - _SHOVE / 2)
            return self._lookout.aim()

        return self._pilot.drive(aim, waits_for_light=True)

    def _drive_into(self, thing: Thing, depth: float) -> Steps:
        eyes = self._eyes
        was_familiar = eyes.contacts[thing.tag].is_familiar

        def aim() -> complex | None:
            now = eyes.chart.things.get(thing.id)
            if now is None or eyes.contacts[thing.tag].is_familiar != was_familiar:
                return None
            offset = now.place - eyes.place
            return now.place + depth * (offset / abs(offset) if abs(offset) > _TOUCH else eyes.heading)

        return self._pilot.drive(aim, exempt=thing.id)


def _refuge(terrain: Terrain, field: Field, danger: complex) -> complex:
    """The nearest open place that is well clear of a danger."""
    rows, columns = np.indices(terrain.ground.shape) + 0.5
    places = terrain.corner + rows + 1j * columns
    safety = np.abs(places - danger).clip(max=_RETREAT) - field.distance / (2 * _RETREAT)
    return complex(places.flat[np.where(terrain.ground == Ground.OPEN, safety, -np.inf).argmax()])
