"""The perceiver for MiniGrid's observation format."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import NO_CONCEPT, ConceptGraph, Experience, GraphSpace, Trials
from aigenc_wrappers.concepts.aspect import Aspect
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.goal import goal_spaces
from aigenc_wrappers.perception.grid import cells, geometry
from aigenc_wrappers.perception.grid.affordances import NOTHING, AffordanceModel, Context
from aigenc_wrappers.perception.grid.agenda import ACT, BESIDE, FACE, PUT, Agenda, Event
from aigenc_wrappers.perception.grid.describe import AGENT, SPACE, describe, one_hot_look
from aigenc_wrappers.perception.grid.episode_map import IN_HAND, EpisodeMap, Thing, adjacent
from aigenc_wrappers.perception.grid.motion import MotionModel
from aigenc_wrappers.perception.grid.roles import roles_of
from aigenc_wrappers.perception.grid.sight import FirstPerson, Overhead, overhead_pose
from aigenc_wrappers.perception.grid.terrain import TerrainModel
from aigenc_wrappers.perception.spaces.scene import Scene

MAX_ACTIONS = 64
_CERTAINTY_WITH_SLIPS = 0.5


class GridPerceiver(Perceiver):
    """Reads a grid of (type, colour, state) cells, seen by the agent or from above, and a mission if there is one.

    It knows the two formats, which `sight` describes. What each code, action and word means, it learns. Any
    other part of the observation goes to the policy as the graph's scene.
    """

    look = staticmethod(one_hot_look)
    aspects: Sequence[Aspect] = ()
    _rest: Scene | None = None

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace | None:
        if (shape := cells.image_shape(observation_space)) is None:
            return None
        self._shape, self._is_declared = shape, cells.is_declared_a_view(observation_space, shape)
        self._holds_any_code = cells.holds_any_code(observation_space)
        space = self._space_for(action_space)
        parts = observation_space.spaces if isinstance(observation_space, gym.spaces.Dict) else {}
        taken = {*cells.KEYS, *dict(goal_spaces(observation_space))}
        if space and (rest := {key: part for key, part in parts.items() if key not in taken}):
            self._rest = Scene(gym.spaces.Dict(rest), action_space)
            return self._rest.widen(space)
        return space

    def _space_for(self, action_space: gym.Space[Any]) -> GraphSpace | None:
        if not isinstance(action_space, gym.spaces.Discrete) or action_space.n > MAX_ACTIONS:
            return None
        self.n_actions = int(action_space.n)
        return SPACE

    def recognises(self, first_look: Callable[[], Any]) -> bool:
        """Whether the image holds cell codes in one of the two formats, and not a picture or other numbers."""
        if self._is_declared:  # spares a reset, which some envs' later episodes would show
            return True
        if not self._holds_any_code:
            return False
        observation = first_look()
        image, compass = self._read(observation)
        is_view = cells.has_view_shape(image.shape) and image[len(image) // 2, -1] != cells.UNSEEN
        has_format = is_view or overhead_pose(image, compass)
        return bool(has_format) and cells.looks_like_codes(image) and cells.unseen_are_alike(observation)

    def perceive(self, observation: Any) -> ConceptGraph:
        """The graph of one view, with nothing learned."""
        return self.reset(observation, Experience())

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        image, compass = self._read(observation)
        self.motion = MotionModel(experience, self.n_actions)
        self.affordances = AffordanceModel(experience, self.n_actions, self.motion.slip_rate)
        self.terrain = TerrainModel(experience)
        self.trials = Trials(experience)
        self._experience = experience
        self.agenda = Agenda(self._mission(observation), experience)
        pose = overhead_pose(image, compass)
        self.sight = Overhead(image, pose, self.terrain, experience) if pose else self._first_person(image, compass)
        self.moved_as_expected = True
        self._described: object = None
        self._note_hand()
        self._track()
        graph = self._graph(relied_on=())
        return self._rest.reset(graph, observation) if self._rest else graph

    def step(self, action: Any, observation: Any, reward: float, terminated: bool, truncated: bool) -> ConceptGraph:
        motions, affordances, is_terrain = self.motion, self.affordances, self.is_terrain
        motions.sync()
        affordances.sync(motions.slip_rate)
        ahead, in_hand, trust_map = self.sight.ahead, self.sight.in_hand, motions.can_steer
        faced, carried = self._faced, self.sight.map.thing_at(IN_HAND)
        contradictions = self._see(observation, action)
        faces, held = self.sight.ahead, self._note_hand()
        context = Context.of(ahead, NOTHING if is_terrain(in_hand) else in_hand, is_terrain(ahead))
        ahead_now = ahead if self.terrain.is_restless.item(cells.type_of(faces)) else faces
        motion, self.moved_as_expected = motions.infer(action, contradictions, ahead, ahead_now, terminated)

        # Walking into a thing leaves it as it was; only an ending or a reward makes that an affordance.
        on_the_spot = motion == geometry.STAY and motions.motions[action] == geometry.STAY
        after = faces if on_the_spot else ahead
        had_effect = (on_the_spot or motion == geometry.FORWARD) and affordances.learn(
            context, action, after, held, reward, terminated
        )
        if on_the_spot and faced and carried and isinstance(self.sight, FirstPerson):  # which shows the hand
            left = NO_CONCEPT if is_terrain(after) else after
            certainty = _CERTAINTY_WITH_SLIPS if motions.slip_rate else 1.0
            self.trials.note(carried.cell, faced.cell, action, held, left, certainty)
        self.aspects = [_movement(context.sort, motion)] if motions.is_certain and trust_map else []
        if on_the_spot:
            self.aspects.append(Aspect(context, (cells.sort_of(after), cells.type_of(held)), context.sort))
        self.sight.settle(motion, trust_map)
        self._track()

        relied_on: list[Hashable] = []
        events: list[Event] = []
        if had_effect or motion == geometry.FORWARD:
            relied_on = [thing.id for thing in (faced, carried if on_the_spot else None) if thing]
            relied_on += [AGENT] * on_the_spot
            events = [(faced, (ACT, action, cells.state_of(after)))] if faced else []
        if (thing := self._faced) is not None:
            if motion != geometry.STAY:
                events.append((thing, (FACE,)))
                relied_on += [thing.id] * (terminated and not faced)
            elif carried and thing.id == carried.id:
                events += [(thing, (PUT, action)), *((other, (BESIDE,)) for other in self._neighbours(thing))]
        if terminated and reward > 0:
            self.agenda.succeed(events, self.map.things)
        self.agenda.note(events, self.sight.map.things, self._anything_due)
        if terminated or truncated:
            self.terrain.finish()
        elif (mission := self._mission(observation)) and mission != self.agenda.mission:
            self.agenda, self._described = Agenda(mission, self._experience), None
        graph = self._graph(tuple(relied_on))
        return self._rest.step(graph, action, observation) if self._rest else graph

    def revise(self, graph: ConceptGraph, subject: int) -> ConceptGraph:
        self.affordances.revise(subject)
        return self._graph(graph.relied_on or ()).replace(scene=graph.scene, images=graph.images)

    @property
    def map(self) -> EpisodeMap:
        return self.sight.map

    @property
    def ahead(self) -> int:
        return self.sight.ahead

    def is_terrain(self, cell: int) -> bool:
        return self.terrain.is_terrain.item(cells.type_of(cell))

    def context(self, cell: int) -> Context:
        """The context of acting on this cell with what is now in hand."""
        return Context.of(cell, self.held, self.is_terrain(cell))

    def _note_hand(self) -> int:
        self.held = NOTHING if self.is_terrain(self.sight.in_hand) else self.sight.in_hand
        return self.held

    def _neighbours(self, thing: Thing) -> list[Thing]:
        """The things at its sides or, if there are none, at its corners."""
        things = self.map.things
        return [t for t in things if adjacent(thing, t)] or [t for t in things if adjacent(thing, t, diagonally=True)]

    def _read(self, observation: Any) -> tuple[cells.Cells, int | None]:
        return cells.read(observation, self._shape)

    def _mission(self, observation: Any) -> str:
        return cells.mission_of(observation)

    def _essence(self, cell: int) -> int:
        """What stays the same when a thing changes its state."""
        return cells.type_of(cell)

    def _see(self, observation: Any, action: int) -> list[int]:
        image, compass = self._read(observation)
        if isinstance(self.sight, Overhead):
            if pose := overhead_pose(image, compass):
                return self.sight.see(image, pose, action)
            self.sight = self._first_person(image, compass)  # the first view only looked like a whole grid
        return self.sight.see(image, compass, action)

    def _first_person(self, view: cells.Cells, compass: int | None) -> FirstPerson:
        width, height = view.shape
        if not cells.has_view_shape(view.shape) or cells.looks_like_pixels(view):
            raise AigencError(
                f"The env's {width}x{height} image is neither an agent's view of cell codes, with an odd side, nor a "
                "whole grid as FullyObsWrapper gives. For pixels or any other format, leave perceiver= out, or pass "
                "a Perceiver of your own or a plugin's name."
            )
        return FirstPerson(view, compass, self.terrain)

    def _track(self) -> None:
        chart = self.sight.map
        chart.track(self.held, self.motion.walkable, self.terrain.is_terrain, self._essence)
        self._faced = None if self.is_terrain(self.sight.ahead) else chart.thing_at(chart.place_ahead)

    def _graph(self, relied_on: tuple[Hashable, ...]) -> ConceptGraph:
        chart = self.sight.map
        things = chart.things
        described = (things, chart.unexplored, self.affordances.revision, self.agenda.revision)
        if described != self._described:
            self._described = described
            self.roles = roles_of(things, self.affordances, self.agenda)
            self._anything_due = any(r.wanted and t.within_reach for r, t in zip(self.roles, things, strict=True))
            self._structure = describe(
                things, self.roles, chart.unexplored, self.motion, self.affordances, self.agenda, self.look
            )
            if versions := self._experience.versions:
                sorts = {cells.sort_of(thing.cell) for thing in things}
                self._structure.rules = sum((1 + sort) * versions.get(sort, 0) for sort in sorts)
            self._places = np.array([thing.place for thing in things], dtype=np.int32).reshape(-1, 2)
        details = self._structure.details.copy()
        geometry.bearings(self._places, *chart.pose, self.sight.range, details)
        return self._structure.replace(details=details, relied_on=relied_on)


@functools.lru_cache(maxsize=4096)
def _movement(sort: int, motion: int) -> Aspect:
    return Aspect((sort,), (motion,))
