"""The conformance checks pass the built-in parts, and name each kind of fault."""

from itertools import count

import gymnasium as gym
import minigrid  # noqa: F401
import numpy as np
import pytest

import aigenc_wrappers as aigenc
from aigenc_wrappers import ConceptGraph, Option, registry
from aigenc_wrappers.matching import CompiledMatcher
from aigenc_wrappers.testing import check_completer, check_matcher, check_perceiver, check_provider

_ticks = count()


def drifting():
    """A number that differs on every call."""
    return 1 / (2 + next(_ticks))


def scribble(graph):
    graph.features[:] += 0.125
    return graph


def cases(**faults):
    return pytest.mark.parametrize(("behave", "message"), faults.values(), ids=faults)


@pytest.fixture
def env():
    return gym.make("MiniGrid-DoorKey-5x5-v0")


@pytest.mark.parametrize("name", [part.name for part in registry.defaults("matcher")])
def test_built_in_matchers_pass(name):
    check_matcher(name)


@pytest.mark.parametrize("name", [part.name for part in registry.defaults("completer")])
def test_built_in_completers_pass(name, env):
    check_completer(name, env)


def test_the_grid_perceiver_and_provider_pass(env):
    check_perceiver("grid", env)
    check_provider("grid", env)


def test_the_goal_perceiver_passes():
    box = gym.spaces.Box(-np.inf, np.inf, (3,))
    space = gym.spaces.Dict(observation=box, achieved_goal=box, desired_goal=box)
    env = gym.wrappers.TransformObservation(gym.make("Pendulum-v1"), lambda state: dict.fromkeys(space, state), space)
    check_perceiver("goal", env)


@cases(
    nan=(lambda a, b, s, c: (np.nan, c), "similarity nan"),
    nan_coupling=(lambda a, b, s, c: (s, c * np.nan), "coupling with NaN"),
    too_much_mass=(lambda a, b, s, c: (s, 2 * c), "too much mass"),
    transposed=(lambda a, b, s, c: (s, c.T), "shape"),
    no_coupling=(lambda a, b, s, c: s, "Return Match"),
    no_empty_graphs=(lambda a, b, s, c: (s * len(b) / len(b), c), "0 nodes.*ZeroDivisionError"),
    mutating=(lambda a, b, s, c: (scribble(a) and s, c), "changed the graphs"),
    random=(lambda a, b, s, c: (s * drifting(), c), "two answers"),
    distance=(lambda a, b, s, c: (1 - s, c), "similar to itself"),
    false_bound=(lambda a, b, s, c: (s**0.5, c), "bounded = False"),
    by_position=(lambda a, b, s, c: (s, np.eye(*c.shape)), "shuffled copy"),
    blind_to_copies=(lambda a, b, s, c: (float(a == b), c), "Score the copy higher"),
)
def test_a_faulty_matcher_fails(behave, message):
    class Faulty(aigenc.Matcher):
        bounded = True

        def match(self, a, b):
            return behave(a, b, *aigenc.match(a, b))

    with pytest.raises(aigenc.AigencError, match=f"matcher Faulty.*{message}"):
        check_matcher(Faulty())


@cases(
    reordered=(lambda graphs, matches: [matches[1], matches[0], *matches[2:]], "another from match_many"),
    lower=(lambda graphs, matches: [(0.9 * s, c) for s, c in matches], "another from match_many"),
    short=(lambda graphs, matches: matches[1:], "5 matches for 6 graphs"),
    no_empty_graphs=(lambda graphs, matches: [1 / len(graph) for graph in graphs], "match_many: ZeroDivisionError"),
    mutating=(lambda graphs, matches: scribble(graphs[0]) and matches, "changed the graphs"),
)
def test_a_matcher_with_faulty_batches_fails(behave, message):
    class Faulty(CompiledMatcher):
        def match_many(self, query, graphs):
            return behave(graphs, list(super().match_many(query, graphs)))

    with pytest.raises(aigenc.AigencError, match=f"matcher Faulty.*{message}"):
        check_matcher(Faulty())


@cases(
    width=(lambda: ConceptGraph([[1, 1]]), "2 columns"),
    nan=(lambda: ConceptGraph([[np.nan]]), "NaN"),
    array=(lambda: np.ones((1, 1)), "Expected a ConceptGraph"),
    undeclared_kind=(lambda: ConceptGraph([[1]], [(0, 0, 0)], ["on"]), "not declared"),
    random=(lambda: ConceptGraph([[drifting()]]), "same seed"),
    blind=(lambda: ConceptGraph([]), "no node"),
)
def test_a_faulty_perceiver_fails(behave, message, env):
    class Faulty(aigenc.Perceiver):
        def graph_space(self, observation_space, action_space):
            return aigenc.GraphSpace(1)

        def perceive(self, observation):
            return behave()

    with pytest.raises(aigenc.AigencError, match=f"perceiver Faulty.*{message}"):
        check_perceiver(Faulty(), env, steps=12)


@cases(
    target=(lambda graph: ([Option("spin", target=len(graph))], [0]), "Faulty.*a target below"),
    nan=(lambda graph: ([Option("spin", priority=np.nan)], [0]), "Faulty.*NaN"),
    no_action=(lambda graph: ([Option("spin")], []), "Faulty yielded None"),
    bad_action=(lambda graph: ([Option("spin")], [99]), "Faulty.*99"),
    random=(lambda graph: ([Option("spin", priority=drifting())], [0]), "Faulty.*same seed"),
    mutating=(lambda graph: (graph.details.fill(0.125) or [Option("spin")], [0]), "Faulty.*changed a graph"),
    idle=(lambda graph: ([], [0]), "Faulty.*no option"),
)
def test_a_faulty_provider_fails(behave, message, env):
    class Faulty(aigenc.OptionProvider):
        kinds = ("spin",)

        def attach(self, perceiver, action_space):
            return True

        def offer(self, graph):
            return behave(graph)[0]

        def run(self, option, graph):
            return (action for action in behave(graph)[1])

    with pytest.raises(aigenc.AigencError, match=message):
        check_provider(Faulty(), env, steps=12)


def with_node(graph, value):
    return graph.with_recalled(np.full((1, graph.features.shape[1]), value), [])


@cases(
    nan=(lambda graph: with_node(graph, np.nan), "NaN"),
    dangling_edge=(lambda graph: graph.with_recalled([], [(0, 99, 0)]), "Each edge"),
    fewer_options=(lambda graph: graph.replace(options=graph.options[1:]), "which options"),
    random=(lambda graph: with_node(graph, drifting()), "same seed"),
    mutating=(lambda graph: graph.details.fill(0.125) or graph, "changed a graph"),
    altering=(lambda graph: graph.replace(features=graph.features / 2), "altered the present graph"),
    unmarked=(lambda graph: with_node(graph, 1).replace(recalled=np.zeros(len(graph) + 1, bool)), "did not mark"),
)
def test_a_faulty_completer_fails(behave, message, env):
    class Faulty(aigenc.Completer):
        def complete(self, graph, recall):
            return behave(graph)

    with pytest.raises(aigenc.AigencError, match=f"completer Faulty.*{message}"):
        check_completer(Faulty(), env, steps=24)


def test_a_check_explains_bad_arguments(env):
    with pytest.raises(aigenc.AigencError, match=r"gym\.make"):
        check_perceiver("grid", "MiniGrid-DoorKey-5x5-v0")
    with pytest.raises(aigenc.AigencError, match="steps"):
        check_perceiver("grid", env, steps=0)
