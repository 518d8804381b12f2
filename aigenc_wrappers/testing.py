"""Conformance checks for the authors of plugins. Each takes a part or its name, and raises `AigencError` on a fault.

They run the part under the real wrappers, which validate what it returns, and add what is too slow to check on every
step: that it repeats itself from the same seed, and that it leaves its inputs alone.
"""

import copy
from collections.abc import Callable
from itertools import product
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers import registry
from aigenc_wrappers.blending import Blender, ConceptualSpace
from aigenc_wrappers.blending.blenders import checked_blend
from aigenc_wrappers.concepts import PRIMITIVE, ConceptGraph
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matchers import TOLERANCE, CheckedMatcher
from aigenc_wrappers.matching import GraphStack, Matcher, similarity_ceilings
from aigenc_wrappers.memory import Completer, Memory
from aigenc_wrappers.options import OptionProvider
from aigenc_wrappers.perception import Perceiver
from aigenc_wrappers.wrappers import CompleteFromMemory, OfferOptions, PerceiveConcepts
from aigenc_wrappers.wrappers.base import ConceptWrapper, check_count

__all__ = ["check_blender", "check_completer", "check_matcher", "check_perceiver", "check_provider"]

_STEPS = 100
_MAX_STEPS = 100_000
_EPISODES = 4
_NODE_TABLES = ("features", "details", "ids", "recalled")
_EDGE_TABLES = ("edges", "edge_features", "recalled_edges")


def check_matcher(matcher: Matcher | str) -> None:
    """Match small graphs in every pairing, among them empty ones and ones with loops and parallel edges."""
    part, label = registry.build("matcher", matcher, Matcher)
    checked = CheckedMatcher(part, label)
    chain = ConceptGraph(np.eye(3), [(0, 1, 0), (1, 2, 1)], ["holds", "opens"])
    shuffled = ConceptGraph(np.eye(3)[[2, 0, 1]], [(2, 0, 0), (1, 2, 1)], ["opens", "holds"])
    lone = ConceptGraph([[1, 0, 0]])
    tangle = ConceptGraph(np.eye(3)[[0, 0, 1, 2]], [(0, 0, 0), (1, 2, 0), (1, 2, 1), (2, 1, 0)], ["holds", "by"])
    graphs = [chain, shuffled, lone, tangle, ConceptGraph(np.zeros((2, 3))), ConceptGraph(np.zeros((0, 3)))]

    for a, b in product(graphs, repeat=2):
        pair = f"{a} and {b}"
        first, second = (_on_copies(checked.match, (a, b), label, pair) for _ in range(2))
        if first.similarity != second.similarity or not np.array_equal(first.coupling, second.coupling):
            raise AigencError(f"{label} gave two answers for {pair}. Use no unseeded randomness and no timeout.")
        if a is b and len(a) and first.similarity < 1 - TOLERANCE:
            raise AigencError(f"{label} found {a} only {first.similarity:.3f} similar to itself. Return 1.")
        if part.bounded and first.similarity > _ceiling(a, b) + TOLERANCE:
            raise AigencError(f"{label} passed `similarity_ceilings` on {pair}. Set bounded = False.")

    similarity, coupling = checked.match(chain, shuffled)
    if not (coupling[[0, 1, 2], [1, 2, 0]] >= 0.5).all():
        raise AigencError(
            f"{label} did not pair a graph's nodes with those of a shuffled copy. "
            "Give partners a coupling of 0.5 or more, with a's nodes as rows and b's as columns."
        )
    if checked.match(chain, lone).similarity >= similarity:
        raise AigencError(f"{label} found a single node as similar to a graph as its copy is. Score the copy higher.")

    for query in graphs:
        batch = _on_copies(checked.match_many, (query, graphs), label, f"{query} and a batch, in match_many")
        for graph, (similarity, coupling) in zip(graphs, batch, strict=True):
            alone = checked.match(query, graph)
            if abs(similarity - alone.similarity) > TOLERANCE or (abs(coupling - alone.coupling) > TOLERANCE).any():
                raise AigencError(
                    f"{label} gave one answer from match and another from match_many for {query} and {graph}. "
                    "Return what match gives for each graph, in their order."
                )


def _on_copies[Result](method: Callable[..., Result], inputs: tuple[Any, ...], label: str, case: str) -> Result:
    """Call a matcher's method, which must neither fail nor change its inputs."""
    given = copy.deepcopy(inputs)
    try:
        result = method(*given)
    except AigencError:
        raise
    except Exception as error:
        raise AigencError(f"{label} failed on {case}: {type(error).__name__}: {error}") from error
    if given != inputs:
        raise AigencError(f"{label} changed the graphs that it was given. Work on copies of their arrays.")
    return result


def check_perceiver(perceiver: Perceiver | str, env: gym.Env[Any, Any], *, steps: int = _STEPS) -> None:
    """Perceive `steps` random steps of an env that is not yet wrapped, twice."""
    _, label = registry.build("perceiver", perceiver, Perceiver)
    graphs = _play_twice(label, _perceiving(env, perceiver, steps), steps)
    if not any(len(graph) for graph in graphs):
        raise AigencError(f"{label} saw no node in {steps} steps. Check it on an env with something to see.")


def check_provider(
    provider: OptionProvider | str,
    env: gym.Env[Any, Any],
    *,
    perceiver: Perceiver | str | None = None,
    steps: int = _STEPS,
) -> None:
    """Run `steps` of the provider's options, chosen at random, twice."""
    _, label = registry.build("provider", provider, OptionProvider)
    perceived = _Witness(_perceiving(env, perceiver, steps), label)
    graphs = _play_twice(label, OfferOptions(perceived, providers=[provider]), steps)
    perceived.check_untouched()
    if all(option.kind == PRIMITIVE for graph in graphs for option in graph.options):
        raise AigencError(f"{label} offered no option in {steps} steps. Check it on an env where it has one to offer.")


def check_completer(
    completer: Completer | str,
    env: gym.Env[Any, Any],
    *,
    perceiver: Perceiver | str | None = None,
    steps: int = _STEPS,
) -> None:
    """Complete `steps` graphs from a memory of the random episodes before them, twice."""
    _, label = registry.build("completer", completer, Completer)
    offered = _Witness(OfferOptions(_perceiving(env, perceiver, steps)), label)
    stack = CompleteFromMemory(offered, completer=completer, threshold=0)
    graphs = _play_twice(label, stack, steps)
    offered.check_untouched()
    if not stack.agent.counters["recalls_with_a_match"]:
        raise AigencError(f"{label} was never called, because nothing was recalled. Give the check more steps.")
    for present, completed in zip(offered.copies[: len(graphs)], graphs, strict=True):
        own = {name: getattr(completed, name)[: len(getattr(present, name))] for name in _NODE_TABLES + _EDGE_TABLES}
        marked = completed.recalled[len(present) :].all() and completed.recalled_edges[len(present.edges) :].all()
        if completed.replace(**own, options=present.options) != present or not marked:
            raise AigencError(
                f"{label} altered the present graph, or did not mark its additions. Add with graph.with_recalled."
            )


def check_blender(blender: Blender | str) -> None:
    """Blend every pair of six concepts, and one pair alone, in a space with a join and in one with none, twice."""
    part, label = registry.build("blender", blender, Blender)
    features = np.array([[*shape, *colour] for shape in np.eye(2) for colour in np.eye(3)])
    for joins in ([(0, 4, 1)], []):
        space = ConceptualSpace.fit(features, features, [2, 3], joins)
        parents = space.latents[np.transpose(list(product(range(len(features)), repeat=2)))]
        answers = []
        for given in (parents.copy(), parents.copy()):
            same_again = ConceptualSpace(space.arrays)  # so that it is fitted anew
            answers.append(checked_blend(part, label, same_again, *given).copy())
            checked_blend(part, label, same_again, *given[:, :1])
            if not np.array_equal(given, parents):
                raise AigencError(f"{label} changed the parents that it was given. Work on copies of them.")
        if not np.array_equal(answers[0], answers[1]):
            raise AigencError(f"{label} gave two answers for the same parents. Seed any randomness in fit.")


class _Witness(gym.Wrapper[Any, Any, Any, Any]):
    """Stands under the part that is being checked, and sees what it is given and what it does."""

    def __init__(self, env: gym.Env[Any, Any], label: str) -> None:
        super().__init__(env)
        self._label = label
        self._given: list[ConceptGraph] = []
        self.copies: list[ConceptGraph] = []

    def reset(self, **kwargs: Any) -> Any:
        return self._note(self.env.reset(**kwargs))

    def step(self, action: Any) -> Any:
        if not self.action_space.contains(action):
            raise AigencError(f"{self._label} took the action {action!r}, which is not in {self.action_space}.")
        return self._note(self.env.step(action))

    def check_untouched(self) -> None:
        if self._given != self.copies:
            raise AigencError(f"{self._label} changed a graph that it was given. Make a copy with graph.replace.")

    def _note(self, result: tuple[Any, ...]) -> tuple[Any, ...]:
        self._given.append(result[0])
        self.copies.append(copy.deepcopy(result[0]))
        return result


def _ceiling(a: ConceptGraph, b: ConceptGraph) -> float:
    stack = GraphStack()
    stack.append(b)
    return float(similarity_ceilings(a, stack)[0])


def _perceiving(env: gym.Env[Any, Any], perceiver: Perceiver | str | None, steps: int) -> PerceiveConcepts:
    check_count("steps", steps, _EPISODES, _MAX_STEPS)
    if isinstance(env, gym.Env):  # or else PerceiveConcepts explains the mistake
        env = gym.wrappers.TimeLimit(env, steps // _EPISODES)  # memory learns only when an episode ends
    return PerceiveConcepts(env, perceiver=perceiver)


def _play_twice(label: str, stack: ConceptWrapper, steps: int) -> list[ConceptGraph]:
    graphs = _play(stack, steps)
    for graph in graphs:
        try:  # `replace` and `with_recalled` skip the constructor's checks
            tables: dict[str, Any] = {"details": graph.details, "edge_features": graph.edge_features}
            ConceptGraph(graph.features, graph.edges, graph.kinds, ids=graph.ids, **tables)
        except AigencError as error:
            raise AigencError(f"{label} made no valid graph. {error}") from error
    if _play(stack, steps) != graphs:
        raise AigencError(
            f"{label} gave different results from the same seed, unless the env itself did. "
            "Clear its state in reset, and use no unseeded randomness."
        )
    return graphs


def _play(stack: ConceptWrapper, steps: int) -> list[ConceptGraph]:
    """Every graph of a seeded random run from an empty memory. It takes a provider's option whenever there is one."""
    stack.agent.memory = Memory()
    rng = np.random.default_rng(0)
    actions = copy.deepcopy(stack.action_space)  # some envs make a new, unseeded one on every reset
    actions.seed(0)
    graphs = [stack.reset(seed=0)[0]]
    for _ in range(steps):
        offered = [option for option in graphs[-1].options if option.kind != PRIMITIVE]
        action = offered[rng.integers(len(offered))] if offered else actions.sample()
        graph, _, terminated, truncated, _ = stack.step(action)
        graphs.append(graph)
        if terminated or truncated:
            graphs.append(stack.reset()[0])
    return graphs
