"""One env's use of the step memories: it completes each graph from them, and gathers what an episode adds."""

from collections.abc import Collection
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph, Recollection, SceneShape
from aigenc_wrappers.concepts.option import NO_RECOLLECTION
from aigenc_wrappers.memory.steps.context import MAX_LAG, Episode, State, exact_key, state_at
from aigenc_wrappers.memory.steps.guide import Guide
from aigenc_wrappers.memory.steps.scenes import PER_EPISODE, SceneStore
from aigenc_wrappers.memory.steps.table import LOGGED_STEPS, Lesson, Table

if TYPE_CHECKING:
    from aigenc_wrappers.memory.container import Commit, Memory

_HIGHEST_GAMMA = 0.999  # without a discount, a loop that pays has no value


class Foresight:
    """An episode's first `LOGGED_STEPS` steps are remembered.

    Args:
        world: Names the env's spaces, so that envs with other spaces can share the memory.
    """

    def __init__(self, shape: SceneShape, n_actions: int, gamma: float, world: str) -> None:
        self._shape, self._n_actions, self._gamma = shape, n_actions, min(gamma, _HIGHEST_GAMMA)
        self._scenes_name, self._table_name = f"scenes of {world}", f"table of {world}"
        self._projection = None
        if shape.observed > shape.effect_width:  # RandomState's stream, unlike a Generator's, will never change
            signs = np.random.RandomState(0).randint(2, size=(shape.observed, shape.effect_width), dtype=np.int8)
            self._projection = 2 * signs.astype(np.float32) - 1

    def begin(self, memory: Memory, graph: ConceptGraph) -> None:
        self._capacity, self._store = memory.situations.capacity, memory.section(self._scenes_name, SceneStore)
        table = memory.section(self._table_name, Table)
        has_table = self._shape.is_whole and self._n_actions and not table.is_outgrown
        guide = Guide(table, self._n_actions, self._gamma, not memory.is_frozen, self._shape.has_parts)
        self._guide = guide if has_table else None
        self._scenes: list[NDArray[np.float32]] = []
        self._action_columns: list[NDArray[np.float32]] = []
        self._rewards: list[float] = []
        self._actions: list[int] = []
        self._keys: list[int] = []
        self._recent_keys: list[int] = []
        self._see(graph)

    def record(self, action: int, graph: ConceptGraph) -> None:
        """Note that `action`, which is used only if it is one of the graph's options, led to this graph."""
        reward, before = sum(graph.rewards), self._guide and self._state()
        if len(self._rewards) < LOGGED_STEPS:
            self._rewards.append(reward)
            self._actions.append(action)
            self._action_columns.append(graph.scene[len(graph.scene) - self._shape.action :].copy())
        self._see(graph)
        if self._guide and before:
            self._guide.note(before, action, reward, self._state())

    def complete(self, graph: ConceptGraph) -> ConceptGraph:
        """The graph with an outlook and with its actions' returns and priorities."""
        outlook, recollections = graph.outlook, None
        if self._guide:
            recollections = self._guide.recollections(self._state())
        if len(self._store):
            outlook, by_action = self._store.outlook(self._scene)
            if self._n_actions and recollections is None:
                recollections = [Recollection(tries / (1 + tries), mean) for tries, mean in by_action.T.tolist()]
        options = graph.options
        if recollections or self._guide:
            priorities = self._guide.priorities(self._state()) if self._guide else [0.0] * len(options)
            options = tuple(
                [
                    option.ranked(0, priority, _joined(option.recollection, recollections, option.action))
                    for option, priority in zip(options, priorities, strict=True)
                ]
            )
        return graph.replace(outlook=outlook, options=options)

    def lessons(self, terminated: bool, revised: Collection[int]) -> Commit:
        """`revised` has the keys of the observations whose rules have changed."""
        terminated, rewards = terminated and not self._is_cut_short, self._rewards
        # An episode that was stopped is taken to go on at its mean reward.
        rest = 0.0 if terminated else sum(rewards) / len(rewards) / (1 - self._gamma)
        returns = list(accumulate(reversed(rewards), lambda later, now: now + self._gamma * later, initial=rest))[::-1]
        steps = np.linspace(0, len(rewards) - 1, min(len(rewards), PER_EPISODE)).round().astype(int).tolist()
        scenes = np.array([self._scenes[step] for step in steps])
        arrays: dict[str, Any] = {
            "scenes": scenes,
            "actions": np.array([self._action_columns[step] for step in steps]),
            "effects": np.array([self._scenes[step + 1] for step in steps]) - scenes,
            "returns": np.array([returns[step] for step in steps]).clip(-1e30, 1e30).astype(np.float32),
        }
        lessons: Commit = {self._scenes_name: SceneStore(arrays, self._capacity)} if self._shape.observed else {}
        if self._guide:
            episode = Episode(np.array(self._keys, np.int64), np.array(self._actions), np.array(rewards), terminated)
            lessons[self._table_name] = Lesson(episode, self._n_actions, self._gamma, self._capacity, (*revised,))
        return lessons

    def _see(self, graph: ConceptGraph) -> None:
        observed = graph.scene[: self._shape.observed]
        self._scene = observed if self._projection is None else observed @ self._projection
        is_logged = len(self._scenes) <= len(self._rewards)
        self._is_cut_short = not is_logged
        if is_logged:
            self._scenes.append(self._scene)
        if (key := exact_key(graph.scene, self._shape) if self._guide else None) is None:
            self._guide = None
        else:
            if is_logged:
                self._keys.append(key)
            self._recent_keys.append(key)
            del self._recent_keys[1 : -MAX_LAG - 1]

    def _state(self) -> State:
        assert self._guide is not None
        return state_at(self._recent_keys, len(self._recent_keys) - 1, self._guide.table.context)


def _joined(of_objects: Recollection, of_scenes: list[Recollection] | None, action: int) -> Recollection:
    """The scene gives the return, if it knows one. Only matched objects can tell of usefulness and harm."""
    if of_scenes is None or not of_scenes[action].confidence:
        return of_objects
    if of_objects is NO_RECOLLECTION:
        return of_scenes[action]
    return Recollection(*of_scenes[action][:2], *of_objects[2:])
