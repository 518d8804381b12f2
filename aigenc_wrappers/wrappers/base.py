"""What the five wrappers share: their order, their timing, and one env's memory and counters."""

import inspect
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.memory.change import Watch
from aigenc_wrappers.memory.container import Commit
from aigenc_wrappers.perception import Perceiver

ORDER = ("PerceiveConcepts", "OfferOptions", "CompleteFromMemory", "BlendConcepts", "PackGraph")
COMMITS = "aigenc_commits"
"""The key in `info` under which a worker sends the owner what an episode added to memory."""

ENDED_ABOVE = (
    "A wrapper above the stack, such as TimeLimit, ends episodes where memory cannot see it, so memory would learn "
    "nothing from them. Move it under the stack: aigenc.wrap(TimeLimit(env, n)), where n counts primitive steps."
)
# rl-zoo3 puts a subclass in its place, which a user's earlier import of the original would not be an instance of.
_TIME_LIMIT = next(kind for kind in gym.wrappers.TimeLimit.__mro__ if kind.__module__.startswith("gymnasium."))

Step = tuple[Any, float, bool, bool, dict[str, Any]]


@dataclass
class Agent:
    """The state that one env's wrappers have in common."""

    memory: Memory
    perceiver: Perceiver
    primitive_actions: gym.Space[Any]
    gamma: float
    memory_was_chosen: bool
    """False if `PerceiveConcepts` made the memory itself, in which case a vector env may swap it for a common one."""
    world: str
    """Names the env's spaces, for the parts of memory that envs with other spaces cannot share."""
    watch: Watch | None = None
    has_options: bool = False
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    """Apart from the env's own, so that wrapping an env does not change its episodes."""
    counters: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=dict)
    """Time spent in each wrapper's steps, and in the env's, without what lies under it."""
    timed: float = 0.0
    learned: Commit | None = None
    """During a step, what the wrappers have for memory if the step ends an episode."""

    def learn(self, deltas: Commit) -> None:
        """An episode in which actions were re-linked teaches nothing, since some were not what they seemed."""
        assert self.learned is not None
        if not (self.watch and self.watch.has_relinked):
            self.learned |= deltas


class ConceptWrapper(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    stage: ClassVar[str]
    agent: Agent

    def __init__(self, env: gym.Env[Any, Any], **settings: Any) -> None:
        if not isinstance(env, gym.Env):
            raise AigencError(
                f"{self.stage} wraps one Gymnasium env, not a {type(env).__name__}. Pass gym.make(id), "
                "or build several with aigenc_wrappers.sb3.make_vec_env(id, n_envs)."
            )
        gym.utils.RecordConstructorArgs.__init__(self, **settings)
        gym.Wrapper.__init__(self, env)
        self.settings: dict[str, Any] = self._saved_kwargs
        inner = outermost(env)
        self.layers: tuple[ConceptWrapper, ...] = (*inner.layers, self) if inner else (self,)
        _check_order([layer.stage for layer in self.layers])
        if inner:
            if not isinstance(env.observation_space, GraphSpace):
                raise AigencError(
                    f"A wrapper between {inner.stage} and {self.stage} replaces the graph with something else. "
                    "Move it under PerceiveConcepts."
                )
            self.agent, self.graph_space = inner.agent, env.observation_space

    @property
    def memory(self) -> Memory:
        return self.agent.memory

    @property
    def gamma(self) -> float:
        return self.agent.gamma

    def step(self, action: Any) -> Step:
        agent = self.agent
        first_step = not agent.counters["primitive_steps"]
        if first_step and not agent.memory.is_frozen and caller("step", _TIME_LIMIT):
            raise AigencError(ENDED_ABOVE)
        if agent.learned is not None:
            return self._timed(self.stage, self._step, action)
        # The outermost wrapper commits, once, so an error in any wrapper leaves memory as it was.
        agent.learned = {}
        try:
            *result, info = self._timed(self.stage, self._step, action)
            agent.memory.commit(agent.learned)
        finally:
            agent.learned = None
        if commits := agent.memory.take_outbox():
            info = info | {COMMITS: commits}
        return *result, info  # type: ignore[return-value]

    def _step(self, action: Any) -> Step:
        raise NotImplementedError

    def _timed(self, name: str, step: Any, action: Any) -> Step:
        agent = self.agent
        start, timed_before = time.perf_counter(), agent.timed
        result: Step = step(action)
        own = time.perf_counter() - start - (agent.timed - timed_before)
        agent.seconds[name] = agent.seconds.get(name, 0.0) + own
        agent.timed += own
        return result


def caller(method: str, kind: type[Any]) -> Any:
    """The nearest object of this kind whose `method` is running, or None.

    An env has no link to the wrappers above it, nor a buffer or a network to its model, so only the call stack knows.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == method and isinstance(owner := frame.f_locals.get("self"), kind):
            return owner
    return None


def require_episode(graph: ConceptGraph | None) -> ConceptGraph:
    if graph is None:
        raise gym.error.ResetNeeded("No episode is running. Call reset() before step(), and after an episode ends.")
    return graph


def check_fraction(name: str, value: float) -> None:
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise AigencError(f"{name} must be a number from 0 to 1, not {value!r}.")


def check_count(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise AigencError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")


def outermost(env: gym.Env[Any, Any]) -> ConceptWrapper | None:
    while isinstance(env, gym.Wrapper) and not isinstance(env, ConceptWrapper):
        env = env.env
    return env if isinstance(env, ConceptWrapper) else None


def _check_order(stages: list[str]) -> None:
    *inner, new = stages
    if not inner and new != ORDER[0]:
        problem = f"{new} needs PerceiveConcepts under it"
    elif new in inner:
        problem = f"This env is already wrapped in {new}"
    elif inner and ORDER.index(new) < ORDER.index(inner[-1]):
        problem = f"{new} cannot go on top of {inner[-1]}"
    else:
        return
    raise AigencError(f"{problem}. Stack each once, innermost first: {', '.join(ORDER)}. Or call aigenc.wrap(env).")
