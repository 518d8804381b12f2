"""The perceiver for rays."""

import math
from collections.abc import Hashable
from typing import Any

import gymnasium as gym

from aigenc_wrappers.concepts import ConceptGraph, Experience, GraphSpace
from aigenc_wrappers.concepts.choices import count_choices, number_of
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.rays import describe
from aigenc_wrappers.perception.rays.chart import CENTRE, SIZE, Chart, Thing
from aigenc_wrappers.perception.rays.contacts import Contacts, Effect
from aigenc_wrappers.perception.rays.drift import Drift
from aigenc_wrappers.perception.rays.motion import Motion, Odometer
from aigenc_wrappers.perception.rays.optics import Optics
from aigenc_wrappers.perception.rays.reading import KEYS, Reader, Reading
from aigenc_wrappers.perception.rays.upkeep import Upkeep
from aigenc_wrappers.perception.spaces.scene import Scene

_MOST_ACTIONS = 27  # steering tries every pair of them


class RayPerceiver(Perceiver):
    """Charts the things that tagged rays hit, in Animal-AI's format, and learns what touching each tag does.

    It learns the rays' angles and length, and what the actions do, in its first hundred or so steps. Until then it
    sees no things.

    Args:
        cell: The side of the map's cells, in the position's units. A little under half of the agent's width suits.
    """

    def __init__(self, cell: float = 0.4) -> None:
        if not (isinstance(cell, int | float) and 0 < cell < math.inf):
            raise AigencError(f"cell must be a positive length, such as 0.4, not {cell!r}.")
        self.cell = cell

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        reader = Reader.of(observation_space)
        if reader is None or not 1 < count_choices(action_space) <= _MOST_ACTIONS:
            return None
        assert isinstance(observation_space, gym.spaces.Dict)
        self._reader, self._actions, self._space = reader, action_space, describe.graph_space(reader.n_tags)
        self.n_tags, self.n_actions = reader.n_tags + 1, count_choices(action_space)
        rest = {key: part for key, part in observation_space.items() if key not in KEYS}
        self._scene = Scene(gym.spaces.Dict(rest), action_space) if rest else None
        return self._scene.widen(self._space) if self._scene else self._space

    def perceive(self, observation: Any) -> ConceptGraph:
        """The graph of one observation, with nothing learned."""
        return self.reset(observation, Experience())

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        self.is_learning = experience.is_kept
        self.optics, self.contacts = Optics(experience, self._reader.n_rays), Contacts(experience)
        self.motion = Motion(experience, self.n_actions)
        self.upkeep = Upkeep(experience)
        self._start_chart()
        graph = self._see(self._reader.read(observation))
        return self._scene.reset(graph, observation) if self._scene else graph

    def step(self, action: Any, observation: Any, reward: float, terminated: bool, truncated: bool) -> ConceptGraph:
        earlier, now, number = self.reading, self._reader.read(observation), number_of(self._actions, action)
        model, start = self.motion.model, self.place
        surprise = self.upkeep.surprise(reward, earlier.velocity != 0, terminated or truncated)
        has_jumped = model is not None and model.is_a_jump(earlier, now)
        relied_on: tuple[Hashable, ...] = ()
        if model is not None:
            if not has_jumped:
                self._odometer.advance(model, earlier, number, now)
            jolt, velocity = model.jolt(earlier, number, now), now.velocity / model.strongest
            path = start, self.place
            touch = None if truncated else self.contacts.learn(self.chart, path, jolt, velocity, surprise, terminated)
            if touch and surprise > 0:
                relied_on = (describe.name_of(self.contacts, touch[0]),)
                if touch[1] == Effect.TAKE and self.contacts[touch[0].tag].is_food:
                    self.chart.remove(touch[0])
        if not has_jumped:
            self.motion.learn(earlier, number, now)
        if has_jumped or (model is None and self.motion.model is not None) or not self._is_on_chart():
            self._start_chart()
        graph = self._see(now).replace(relied_on=relied_on)
        return self._scene.step(graph, action, observation) if self._scene else graph

    @property
    def can_steer(self) -> bool:
        return self.motion.model is not None and self.optics.spacing > 0 and self.optics.length > 0

    @property
    def place(self) -> complex:
        """On the chart."""
        return CENTRE + self._odometer.place / self.cell

    @property
    def heading(self) -> complex:
        """On the chart, as a factor of size 1."""
        return self._odometer.heading

    def _start_chart(self) -> None:
        self.chart, self._odometer = Chart(), Odometer()
        self._drift = Drift(self.chart)

    def _is_on_chart(self) -> bool:
        return 2 < self.place.real < SIZE - 2 and 2 < self.place.imag < SIZE - 2

    def _known_things(self) -> list[Thing]:
        return list(self.chart.things.values())

    def _see(self, reading: Reading) -> ConceptGraph:
        self.reading, optics = reading, self.optics
        optics.learn(reading, None if self.motion.model is None else self.heading, self._odometer.move)
        if self.can_steer:
            ranges = reading.fractions * (optics.length / self.cell)
            self.chart.look(self.place, self.heading, optics.spacing, reading.tags, ranges)
            food = [thing for thing in self.chart.things.values() if self.contacts[thing.tag].is_food]
            self._drift.follow(food, self.place, optics.spacing)
        self.things = describe.shortlist(self._known_things(), self.contacts, self.place)
        own = (reading.velocity.real, reading.velocity.imag, 0, reading.is_dark)
        pose = self.place, self.heading
        return describe.describe(self._space, self.things, self.contacts, pose, self.chart.time, own)
