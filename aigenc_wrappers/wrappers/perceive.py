"""The innermost wrapper: observations in, concept graphs out."""

import copy
import functools
import math
import textwrap
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers import registry
from aigenc_wrappers.concepts import PRIMITIVE, ConceptGraph, Experience, GraphSpace, Option, SceneShape
from aigenc_wrappers.concepts.choices import first_action
from aigenc_wrappers.concepts.recent import Recent
from aigenc_wrappers.errors import AigencError, RaisedOnArrival
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.change import Watch
from aigenc_wrappers.memory.container import STRAY_COPY
from aigenc_wrappers.perception import GridPerceiver, Objects, Perceiver, SpacesPerceiver, TilePerceiver
from aigenc_wrappers.wrappers.base import Agent, ConceptWrapper, Step, check_fraction
from aigenc_wrappers.wrappers.success import Judge, Success

DEFAULT_GAMMA = 0.99
MAX_PRIMITIVE_OPTIONS = 64
_ALWAYS_CONFORMING = (GridPerceiver, TilePerceiver, SpacesPerceiver)


class PerceiveConcepts(ConceptWrapper):
    """Turns every observation into a `ConceptGraph`, and learns what the things in it afford.

    Each step's info gains `primitive_steps`, and an episode's last gains `is_success`. Where it can forecast
    the env, each also gains `novelty`, and `changes`: how many changes of rules this env has noticed.

    Args:
        memory: Where what it learns is kept, and what the outer wrappers recall from. By default, a new one.
        perceiver: A `Perceiver` or its name. By default, the first built-in one that can read the env's spaces.
        gamma: The discount per primitive step, for remembered returns and for `make_model`.
        success: Judges an episode from (its return, whether it terminated, its last info). By default the env's own
            `info["is_success"]` decides, or else whether it ended on a prize or its return ranks high; see `Judge`.
        contexts: Whether to notice changes of rules, and re-link actions and affordances; see `Watch`.
    """

    stage = "PerceiveConcepts"

    def __init__(
        self,
        env: gym.Env[Any, Any],
        memory: Memory | None = None,
        *,
        perceiver: Perceiver | str | None = None,
        gamma: float = DEFAULT_GAMMA,
        success: Success | None = None,
        contexts: bool = True,
    ) -> None:
        chosen = memory is not None
        memory = memory.memory if isinstance(memory, _ByReference) else memory if chosen else Memory()
        if not isinstance(memory, Memory):
            raise AigencError(f"memory must be a Memory, not {memory!r}. Open a saved one with Memory.load(path).")
        if success is not None and not callable(success):
            raise AigencError("success must be a function of (episode_return, terminated, info).")
        check_fraction("gamma", gamma)
        super().__init__(
            env, memory=_ByReference(memory), perceiver=perceiver, gamma=gamma, success=success, contexts=contexts
        )
        eyes, self._label, self.graph_space = _choose_perceiver(perceiver, env)
        self.agent = Agent(memory, eyes, env.action_space, gamma, chosen, _name_of_world(self.graph_space, env))
        if contexts:
            has_aspects = eyes.aspects is not None
            self.agent.watch = Watch.of(env.action_space, self.graph_space.scene, has_aspects, self.agent.world)
        self.observation_space = self.graph_space
        self._success = success
        discrete = env.action_space if isinstance(env.action_space, gym.spaces.Discrete) else None
        self._first_action = first_action(env.action_space)
        n_options = int(discrete.n) if discrete is not None and discrete.n <= MAX_PRIMITIVE_OPTIONS else 0
        self.primitives = tuple(Option(PRIMITIVE, action) for action in range(n_options))
        self._experience: Experience | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        self.raw_observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None:
            self.agent.rng = np.random.default_rng([seed, 1])
        if self.memory.is_stray:
            info = info | {"aigenc_error": RaisedOnArrival(STRAY_COPY)}
        self._experience = None
        experience = self._new_experience()
        if watch := self.agent.watch:  # an evaluation's episodes are independent
            watch.begin(self.memory, experience, seed is not None and self.memory.is_frozen, self.agent.has_options)
        self._graph = graph = self._perceived(self.agent.perceiver.reset, self.raw_observation, experience)
        self._experience, self._judge = experience, Judge(self.agent, self._success)
        return graph.replace(options=self.primitives), info

    def _step(self, action: Any) -> Step:
        # Until the step has been taken in, the episode counts as abandoned, so an error leaves memory as it was.
        experience, self._experience = self._experience, None
        if experience is None:
            raise gym.error.ResetNeeded("No episode is running. Call reset() first, and after each episode ends.")
        watch = self.agent.watch
        linked = watch.links.outward(action) if watch else action
        self.raw_observation, reward, terminated, truncated, info = self._timed("env", self.env.step, linked)
        reward, terminated, truncated = float(reward), bool(terminated), bool(truncated)
        if not math.isfinite(reward):
            raise AigencError(f"The env sent the reward {reward}. Rewards must be finite: clip or replace it.")
        if self._first_action is not None:
            action = int(action) - self._first_action
        graph = self._perceived(self.agent.perceiver.step, action, self.raw_observation, reward, terminated, truncated)
        self._judge.note(reward)
        self.agent.counters["primitive_steps"] += 1
        info = info | {"primitive_steps": 1}
        if watch:
            graph, experience = self._watched(watch, action, graph, experience)
            # Nothing follows an ending, and `check_env` wants a one-step episode to end alike before and after it.
            novelty = 0.0 if terminated and self._judge.steps == 1 else watch.novelty
            info["novelty"], info["changes"] = novelty, watch.changes
            self.agent.counters["novelty"] += novelty  # type: ignore[assignment]
        if terminated or truncated:
            info["is_success"] = self._judge.verdict(terminated, info)
            self.agent.learn(experience.deltas())
            if watch and self.agent.learned is not None:
                self.agent.learned |= watch.lessons()
        else:
            self._experience = experience
        return graph.replace(options=self.primitives, rewards=(reward,)), reward, terminated, truncated, info

    def _new_experience(self) -> Experience:
        recent = functools.partial(self.memory.section, kind=Recent)
        return Experience(self.memory.tally, self.memory.fitted, not self.memory.is_frozen, recent)

    def _watched(
        self, watch: Watch, action: Any, graph: ConceptGraph, experience: Experience
    ) -> tuple[ConceptGraph, Experience]:
        eyes, revisions = self.agent.perceiver, watch.links.revisions
        for subject in watch.step(self._graph, action, graph, eyes.aspects):
            graph = self._perceived(eyes.revise, graph, subject)
        if watch.links.revisions != revisions and eyes.aspects is not None:
            # Its map and its counts rest on actions that were not what it was told.
            watch.follow(experience := self._new_experience())
            graph = self._perceived(eyes.reset, self.raw_observation, experience)
        self._graph = graph
        return graph, experience

    def _perceived(self, perceive: Callable[..., ConceptGraph], *arguments: Any) -> ConceptGraph:
        try:
            graph = perceive(*arguments)
            return graph if type(self.agent.perceiver) in _ALWAYS_CONFORMING else self.graph_space.conform(graph)
        except AigencError as error:
            raise AigencError(f"{self._label} made no valid graph. {error}") from error


class _ByReference:
    """Gymnasium deep-copies a wrapper's arguments, which would leave a rebuilt env with a memory of its own."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def __deepcopy__(self, memo: dict[int, Any]) -> _ByReference:
        return self


def _choose_perceiver(choice: Perceiver | str | None, env: gym.Env[Any, Any]) -> tuple[Perceiver, str, GraphSpace]:
    if isinstance(choice, Objects):  # it reads as a declaration, so people pass one to several envs
        choice = copy.deepcopy(choice)
    candidates = [part.factory for part in registry.defaults("perceiver")] if choice is None else [choice]
    first_look = functools.cache(lambda: env.reset()[0])
    for candidate in candidates:
        perceiver, label = registry.build("perceiver", candidate, Perceiver)
        space = perceiver.graph_space(env.observation_space, env.action_space)
        if isinstance(space, GraphSpace) and (choice is not None or perceiver.recognises(first_look)):
            return perceiver, label, space
    observations = textwrap.shorten(str(env.observation_space), 300, placeholder=" ...")
    raise AigencError(
        f"{label} does not support the observation space {observations} with the action space {env.action_space}. "
        "Choose another perceiver, or leave it out."
    )


def _name_of_world(space: GraphSpace, env: gym.Env[Any, Any]) -> str:
    """From sizes alone, since how a space prints may change with a library's version."""
    scene, actions = space.scene or SceneShape(0, 0, 0), env.action_space
    n_actions = gym.spaces.flatdim(actions) if actions.is_np_flattenable else 0
    sizes = (space.feature_width, space.detail_width, scene.symbols, scene.numbers, scene.action, n_actions)
    return "-".join(map(str, sizes))
