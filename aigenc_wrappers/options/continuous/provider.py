"""The options of a world seen by rays: explore, approach a thing, push it, get away from it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from scipy import ndimage

from aigenc_wrappers.concepts import MAX_OPTION_STEPS, NO_ACTION, ConceptGraph, Option
from aigenc_wrappers.options.base import OptionProvider, Steps
from aigenc_wrappers.options.continuous.routes import Field, Footing, Ground, Terrain, cell_of, field_to, terrain_of
from aigenc_wrappers.options.continuous.steering import Body, steer
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.rays.chart import Thing
from aigenc_wrappers.perception.rays.contacts import Affordance, Effect
from aigenc_wrappers.perception.rays.perceiver import RayPerceiver

KINDS = BABBLE, EXPLORE, APPROACH, PUSH, AVOID = ("fumble", "survey", "reach", "push", "avoid")

_REPLAN_EVERY, _SPARE = 3, 60.0
_TOUCH, _SHOVE, _RETREAT = 1.0, 8.0, 10.0  # in cells
_CURIOUS_TRIES = 3


class ContinuousOptions(OptionProvider):
    """Plans on the ray perceiver's chart, and steers by its motion model."""

    kinds = KINDS

    def attach(self, perceiver: Perceiver, action_space: gym.Space[Any]) -> bool:
        if not isinstance(perceiver, RayPerceiver):
            return False
        self._eyes = perceiver
        return True

    def reset(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._tries: Counter[int] = Counter()
        self._stale_before = 1
        self._lookout: complex | None = None

    def offer(self, graph: ConceptGraph) -> list[Option]:
        eyes = self._eyes
        if eyes.motion.model is None or not eyes.can_steer:
            return [Option(BABBLE, untried=True, priority=20)]
        self._body = Body.of(eyes.motion.model, eyes.cell)
        self._footing = self._footing_now()
        terrain = terrain_of(eyes.chart.layers, self._footing)
        field = field_to(terrain, eyes.place)
        options = [Option(EXPLORE, NO_ACTION, len(graph) - 1, MAX_OPTION_STEPS, untried=True, priority=-4.0)]
        for node, thing in enumerate(eyes.things):
            options += self._on_thing(node, thing, terrain, field)
        return options

    def run(self, option: Option, graph: ConceptGraph) -> Steps:
        if option.kind == BABBLE:
            return self._babble()
        if option.kind == EXPLORE:
            return self._explore()
        thing = self._eyes.things[option.target]
        self._tries[thing.tag] += option.untried
        if option.kind == AVOID:
            return self._avoid(thing)
        return self._reach(thing, _SHOVE if option.kind == PUSH or option.untried else _TOUCH)

    def _on_thing(self, node: int, thing: Thing, terrain: Terrain, field: Field) -> Iterator[Option]:
        eyes = self._eyes
        known, (row, column) = eyes.contacts[thing.tag], cell_of(terrain, thing.place)
        distance = field.distance[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3].min()
        if distance == np.inf:
            return
        turn = abs(np.angle((thing.place - eyes.place) / eyes.heading))
        steps = int(distance / self._body.cruise + turn / self._body.turning) + 4
        effort = -2 * math.log(steps)
        if not known.is_familiar and not known.is_food:
            curious = eyes.is_learning and self._tries[thing.tag] < _CURIOUS_TRIES
            yield Option(APPROACH, NO_ACTION, node, steps, True, priority=effort + (28 if curious else -2))
        elif known.is_food:
            worth = 3 * math.log(known.reward_of(thing) / known.reward) - 12 * known.chances[Effect.END] ** 2
            yield Option(APPROACH, NO_ACTION, node, steps, priority=20 + effort + worth, wanted=True)
        elif known.is_movable:
            yield Option(PUSH, NO_ACTION, node, steps, priority=effort - 2)
        if known.is_harmful and abs(thing.place - eyes.place) < _RETREAT / 2:
            yield Option(AVOID, NO_ACTION, node, steps, priority=-8)

    def _footing_now(self) -> Footing:
        contacts = self._eyes.contacts
        rows = [_treatment(contacts[tag], contacts.usual_reward or 0.0) for tag in range(self._eyes.n_tags)]
        ground, toll, berth, shyness = zip(*rows, strict=True)
        return Footing(np.array(ground, np.int8), np.array(toll, float), np.array(berth), np.array(shyness, float))

    def _babble(self) -> Steps:
        eyes = self._eyes
        while not eyes.can_steer:
            if eyes.motion.model is None:
                yield int(self._rng.choice(eyes.motion.least_known()))
            else:
                action = int(self._rng.integers(len(eyes.motion.model.turn)))
                for _ in range(3):
                    yield action

    def _reach(self, thing: Thing, depth: float) -> Steps:
        eyes = self._eyes
        was_familiar = eyes.contacts[thing.tag].is_familiar

        def aim() -> complex | None:
            now = eyes.chart.things.get(thing.id)
            if now is None or eyes.contacts[thing.tag].is_familiar != was_familiar:
                return None
            offset = now.place - eyes.place
            return now.place + depth * (offset / abs(offset) if abs(offset) > 1 else eyes.heading)

        return self._drive(aim, thing.id)

    def _avoid(self, thing: Thing) -> Steps:
        eyes = self._eyes
        terrain = terrain_of(eyes.chart.layers, self._footing)
        distance = field_to(terrain, eyes.place).distance
        places = _places(terrain)
        is_safe = (terrain.ground == Ground.OPEN) & (distance < np.inf)
        score = np.where(is_safe, np.abs(places - thing.place).clip(max=_RETREAT) - distance / 20, -np.inf)
        refuge = complex(places.flat[score.argmax()])
        return self._drive(lambda: refuge if abs(refuge - eyes.place) > 2 else None)

    def _explore(self) -> Steps:
        eyes = self._eyes

        def aim() -> complex | None:
            lookout = self._lookout
            if lookout is None or eyes.chart.layers.seen_at[int(lookout.real), int(lookout.imag)] >= self._stale_before:
                self._lookout = self._next_lookout()
            return self._lookout

        self._lookout = None
        return self._drive(aim, waits_for_light=True)

    def _next_lookout(self) -> complex | None:
        eyes = self._eyes
        terrain = terrain_of(eyes.chart.layers, self._footing)
        distance, places = field_to(terrain, eyes.place).distance, _places(terrain)
        top, left = int(terrain.corner.real), int(terrain.corner.imag)
        seen_at = eyes.chart.layers.seen_at[top : top + distance.shape[0], left : left + distance.shape[1]]
        for _ in range(2):
            wanted = (seen_at < self._stale_before) & (distance < np.inf)
            near, around = (ndimage.uniform_filter(wanted.astype(np.float32), size) for size in (3, 15))
            if (fit := near > 0.99).any():
                turn = np.abs(np.angle((places[fit] - eyes.place) / eyes.heading))
                steps = distance[fit] / self._body.cruise + turn / self._body.turning
                return complex(places[fit][((steps + 10) / around[fit]).argmin()])
            self._stale_before = eyes.chart.time
        return None

    def _drive(self, aim: Callable[[], complex | None], exempt: int = -1, waits_for_light: bool = False) -> Steps:
        eyes, chart = self._eyes, self._eyes.chart
        noticed = self._of_interest()
        planned_for, age = None, 0
        for step in range(MAX_OPTION_STEPS):
            goal = aim() if eyes.chart is chart else None
            if goal is None or (step and not self._of_interest() <= noticed):
                break
            if waits_for_light and eyes.reading.is_dark:
                yield self._body.brake
                continue
            if planned_for is None or age >= _REPLAN_EVERY or abs(goal - planned_for) > 3:
                terrain = terrain_of(chart.layers, self._footing, exempt)
                field, planned_for, age = field_to(terrain, goal, eyes.place, _SPARE), goal, 0
            if field.distance[cell_of(terrain, eyes.place)] == np.inf:
                self._lookout = None
                if not waits_for_light:
                    break
                planned_for = None
                yield self._body.brake
                continue
            age += 1
            yield steer(self._body, terrain, field, eyes.place, eyes.heading, eyes.reading.velocity)
        if step == 0:
            yield self._body.brake

    def _of_interest(self) -> set[int]:
        eyes = self._eyes
        return {t.id for t in eyes.chart.things.values() if eyes.contacts[t.tag].is_food} | {
            -1 - t.tag for t in eyes.chart.things.values() if not eyes.contacts[t.tag].is_familiar
        }


def _places(terrain: Terrain) -> Any:
    rows, columns = terrain.ground.shape
    return terrain.corner + (np.arange(rows)[:, None] + 0.5) + 1j * (np.arange(columns) + 0.5)


def _treatment(known: Affordance, usual_reward: float) -> tuple[int, float, int, float]:
    if known.is_food:
        return (Ground.OPEN, 30, 3, 6) if known.chances[Effect.END] > 0.75 else (Ground.OPEN, 0, 0, 0)
    if known.is_eventful or not any(known.chances):
        return Ground.FATAL, math.inf, 4, 8
    if known.is_movable:
        return Ground.OPEN, 30, 1, 2
    if known.is_solid:
        return Ground.WALL, 4, 2, 3
    if known.is_harmful:
        return Ground.OPEN, 10 * min(abs(known.reward / (usual_reward or 1e-9)), 20), 2, 3
    return Ground.OPEN, 0, 0, 0
