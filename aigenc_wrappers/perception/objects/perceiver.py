"""The perceiver for objects that the user describes."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import NO_CONCEPT, ConceptGraph, Experience, GraphSpace, Overlay, Trials
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.base import Perceiver
from aigenc_wrappers.perception.objects import describe
from aigenc_wrappers.perception.objects.affordances import Affordances
from aigenc_wrappers.perception.objects.columns import Column, Columns
from aigenc_wrappers.perception.objects.effects import Effect, effects_of
from aigenc_wrappers.perception.objects.frame import TOUCHED, Frame
from aigenc_wrappers.perception.objects.routes import Routes
from aigenc_wrappers.perception.objects.tracking import Tracker
from aigenc_wrappers.perception.parts import checked
from aigenc_wrappers.perception.spaces.scene import Scene

MAX_OBJECTS = 128
_USUAL_OBJECTS = 16


class Objects(Perceiver):
    """Your own objects, from a function or from the rows of a table. What they afford is learned.

    Args:
        find: From an observation to a list with a row or a dict for each object. By default, the observation's rows.
        what: The columns or keys of a thing's properties: whole numbers, strings, or fractions, which are put in
            bands. Leave it out if `find` gives dicts whose keys are the names of these arguments.
        where: Up to three coordinates.
        present: Rows in which this is 0 are skipped.
        id: What stays with a thing through an episode. By default, things are tracked by look and place.
        held: Whether the agent holds it. Blending needs this.
        touched: Whether the agent's actions would reach it now. By default, where they reach is learned.
        agent_row: Which of the objects is the agent. By default none is, and `where` is relative to the agent.
        max_objects: The most at once. By default, the table's rows, or 16 with a function.
    """

    def __init__(
        self,
        find: Callable[[Any], Any] | None = None,
        *,
        what: Column | Sequence[Column] | None = None,
        where: Column | Sequence[Column] | None = None,
        present: Column | None = None,
        id: Column | None = None,
        held: Column | None = None,
        touched: Column | None = None,
        agent_row: int | None = None,
        max_objects: int | None = None,
    ) -> None:
        if not callable(find) and (find is not None or what is None):
            raise AigencError(
                "Objects takes a function from an observation to its objects, or a table's columns by name, "
                "as in Objects(what=[0], where=[1, 2])."
            )
        for name, count, least in (("agent_row", agent_row, 0), ("max_objects", max_objects, 1)):
            if count is not None and not (isinstance(count, int | np.integer) and least <= count <= MAX_OBJECTS):
                raise AigencError(f"{name} must be a whole number from {least} to {MAX_OBJECTS}, not {count!r}.")
        self.columns = Columns(what=what, where=where, present=present, id=id, held=held, touched=touched)
        self._find, self._agent_row, self._max_objects = find, agent_row, max_objects

    def graph_space(self, observation_space: gym.Space[Any], action_space: gym.Space[Any]) -> GraphSpace:
        n_rows = self._table_rows(observation_space) if self._find is None else _USUAL_OBJECTS
        self._most = self._max_objects or min(n_rows, MAX_OBJECTS)
        self._table = None
        if self._find is None and isinstance(observation_space, gym.spaces.Sequence):
            # As a table, so that the columns that are not declared reach the policy too.
            shape = (self._most, *(observation_space.feature_space.shape or ()))
            self._table = observation_space = gym.spaces.Box(-np.inf, np.inf, shape)
        self._actions, self._scene = action_space, Scene(observation_space, action_space)
        self._space = describe.graph_space(self.columns.n_properties, self._most)
        return self._scene.widen(self._space)

    def perceive(self, observation: Any) -> ConceptGraph:
        """The graph of one observation, with nothing learned."""
        return self.reset(observation, Experience())

    def reset(self, observation: Any, experience: Experience) -> ConceptGraph:
        self._tracker = Tracker()
        self.frame = self._see(observation)
        self.affordances, self.routes = Affordances(experience), Routes(experience)
        n_properties, _ = self.columns.widths or (self.columns.n_properties, 0)
        self.trials = Trials(_Prefixed(experience, f"object_{n_properties}_"))
        return self._scene.reset(describe.describe(self._space, self.frame, self.frame, self.affordances), self._whole)

    def step(self, action: Any, observation: Any, reward: float, terminated: bool, truncated: bool) -> ConceptGraph:
        before, self.frame = self.frame, self._see(observation)
        number = _numbered(action, self._actions)
        effects = effects_of(before, self.frame, reward, terminated)
        self.affordances.learn(before, number, effects, reward)
        if self.can_hold:
            self.routes.learn(before, number, self.frame)
            self._note_trials(before, number, effects)
        graph = describe.describe(self._space, self.frame, before, self.affordances)
        return self._scene.step(graph, action, self._whole)

    @property
    def can_hold(self) -> bool:
        """Whether a blend could be carried out."""
        return self.columns.may_have("held") and isinstance(self._actions, gym.spaces.Discrete)

    def _table_rows(self, space: gym.Space[Any]) -> int:
        listed = isinstance(space, gym.spaces.Sequence)
        shape = (_USUAL_OBJECTS, *(space.feature_space.shape or ())) if listed else space.shape or ()  # type: ignore[attr-defined]
        if len(shape) != 2:
            raise AigencError(
                f"Objects reads a table with a row for each object, not {space!r:.200}. Give it a function that "
                "finds the rows, as in Objects(lambda observation: observation['table'], what=[0])."
            )
        self.columns.check_table(shape[1])
        return shape[0]

    def _see(self, observation: Any) -> Frame:
        things = self.columns.read(observation if self._find is None else self._find(observation), self._most)
        self._whole = observation
        if self._table is not None:
            self._whole = np.zeros(self._table.shape)
            for row, thing in zip(self._whole, things, strict=False):
                row[:] = checked(observation[thing.row], row.shape, (thing.row,))
        agent = next((thing for thing in things if thing.row == self._agent_row), None)
        if agent is None and self._agent_row is not None:
            raise AigencError(
                f"There is no object in row {self._agent_row}. Keep the agent there, or change agent_row."
            )
        return Frame(self._tracker.follow([thing for thing in things if thing is not agent]), agent)

    def _note_trials(self, before: Frame, action: int, effects: dict[Any, list[Effect]]) -> None:
        """Away from touch, the action that does a thing depends on the place. So there a trial has minus its effect."""
        for thing in before.nearest_first() if before.hand else ():
            place, came = before.places[thing.id], effects.get(thing.id, [])
            tried = sorted(self.affordances.possible(place, action) & {Effect.JOIN, Effect.CHANGE})
            if not tried or Effect.TAKE in came:
                continue
            now = self.frame.by_id.get(thing.id)
            left = now.concept if now and not now.held else NO_CONCEPT
            in_hand = self.frame.in_hand if Effect.JOIN in came else before.in_hand
            worked = [effect for effect in tried if effect in came]
            for verb in [action] if place == TOUCHED else [-effect for effect in worked or tried]:
                self.trials.note(before.in_hand, thing.concept, verb, in_hand, left, 1.0)


class _Prefixed(Experience):
    """Keeps trials apart from those of other worlds in the memory, whose concepts cannot be blended with these."""

    def __init__(self, experience: Experience, prefix: str) -> None:
        self._experience, self._prefix = experience, prefix

    def __getitem__(self, name: str) -> Overlay:
        return self._experience[self._prefix + name]


def _numbered(action: Any, space: gym.Space[Any]) -> int:
    """A continuous action counts as its strongest component, and that one's direction."""
    if isinstance(space, gym.spaces.Discrete):
        return int(action)
    if isinstance(space, gym.spaces.Box):
        centre = (space.low + space.high) / 2 if space.is_bounded() else 0
        push = np.ravel(np.reshape(action, space.shape) - centre)
        strongest = int(np.abs(push).argmax())
        return 2 * strongest + int(push[strongest] < 0)
    return zlib.crc32(np.sign(gym.spaces.flatten(space, action)).astype(np.int8).tobytes())  # type: ignore[arg-type]
