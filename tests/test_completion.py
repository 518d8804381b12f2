import gymnasium as gym
import numpy as np
import pytest
from helpers import KEY_CORRIDOR, PICKUP, TOGGLE, UNLOCK_PICKUP, play, taught_memory
from minigrid.core.constants import OBJECT_TO_IDX

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import abstract
from aigenc_wrappers.matching import CompiledMatcher, PotMatcher
from aigenc_wrappers.memory import Recall, UnionCompleter
from aigenc_wrappers.memory.recall import Recaller
from aigenc_wrappers.memory.situations import Outcome, SituationStore

KEY, DOOR, BALL, BOX, LAMP = np.eye(5)
KINDS = ("opens", "hides")


def completed(graph, *remembered, threshold=0.4, matcher=CompiledMatcher):
    """`remembered` are (graph, the node on which action 3 paid, the return)."""
    store = SituationStore()
    for past, node, paid in remembered:
        situation, classes = abstract(past)
        store.entry(situation).add_outcome(("use", 3, classes[node]), Outcome(1, paid, 1, 1, paid, 0))
    situation, classes = abstract(graph)
    recall = Recall(situation, classes, Recaller(store, matcher()).neighbours(situation, threshold))
    options = tuple(aigenc.Option("use", 3, node) for node in range(len(graph)))
    return UnionCompleter().complete(graph.replace(options=options), recall)


@pytest.mark.parametrize("matcher", [CompiledMatcher, PotMatcher])
def test_the_union_of_the_matches_is_added_once_and_marked(matcher):
    present = aigenc.ConceptGraph([DOOR, LAMP], kinds=KINDS)
    with_key = aigenc.ConceptGraph([KEY, DOOR, LAMP], [(0, 1, 0)], KINDS)
    with_both = aigenc.ConceptGraph([BALL, LAMP, DOOR, KEY], [(3, 2, 0), (2, 0, 1)], KINDS)
    unrelated = aigenc.ConceptGraph([BOX], kinds=KINDS)

    graph = completed(present, (with_key, 0, 1), (with_both, 0, 1), (unrelated, 0, 1), matcher=matcher)

    assert np.array_equal(graph.features, [DOOR, LAMP, KEY, BALL])
    assert graph.recalled.tolist() == [False, False, True, True]
    assert sorted(graph.edges.tolist()) == [[0, 3, 1], [2, 0, 0]]
    assert graph.recalled_edges.all()


def test_nothing_below_the_threshold_is_recalled():
    present, past = aigenc.ConceptGraph([DOOR], kinds=KINDS), aigenc.ConceptGraph([DOOR, KEY], kinds=KINDS)
    assert len(completed(present, (past, 0, 1), threshold=0.66)) == 2
    assert len(completed(present, (past, 0, 1), threshold=0.67)) == 1  # the similarity is 2/3


def test_returns_follow_the_coupling_to_the_node_in_the_same_role():
    past = aigenc.ConceptGraph([KEY, KEY, DOOR], [(0, 2, 0)], KINDS)
    present = aigenc.ConceptGraph([DOOR, KEY, BALL, KEY], [(3, 0, 0)], KINDS)
    options = completed(present, (past, 0, 0.7)).options
    assert [option.recollection.mean_return for option in options] == pytest.approx([0, 0, 0, 0.7])


def test_memory_ranks_taking_the_box_first_and_destroying_it_last():
    memory = taught_memory(UNLOCK_PICKUP, episodes=12)
    careless = aigenc.CompleteFromMemory(aigenc.OfferOptions(aigenc.PerceiveConcepts(gym.make(UNLOCK_PICKUP), memory)))
    for seed in range(4):
        graph, done = careless.reset(seed=seed)[0], False
        while not done:
            on_box = [o for o in graph.options if o.target >= 0 and graph.features[o.target, OBJECT_TO_IDX["box"]]]
            best = max(graph.options, key=lambda o: (o in on_box and o.action == TOGGLE, o.priority))
            graph, _, *ends, _ = careless.step(best)
            done = any(ends)
    env = aigenc.wrap(gym.make(UNLOCK_PICKUP), memory.frozen())
    env.reset(seed=123)
    done = False
    while not done:
        graph, slots = env.graph, env.slots
        done = any(env.step(0)[2:4])
    assert slots[0].action == PICKUP
    assert graph.features[slots[0].target, OBJECT_TO_IDX["box"]] == 1
    destroying = next(o for o in graph.options if (o.action, o.target) == (TOGGLE, slots[0].target))
    assert destroying.recollection.harm > 0.5
    assert destroying.priority < slots[0].priority - 15


def test_recall_shortens_episodes():
    memory = taught_memory(KEY_CORRIDOR, episodes=8).frozen()
    with_recall, without = (aigenc.wrap(gym.make(KEY_CORRIDOR), memory, completion=on) for on in (True, False))
    returns = [np.mean([play(env, seed)[1] for seed in range(100, 120)]) for env in (with_recall, without)]
    assert returns[0] > 0.87 > returns[1]


def test_an_impasse_widens_recall_until_a_success():
    memory = taught_memory(KEY_CORRIDOR).frozen()
    env = aigenc.wrap(gym.make(KEY_CORRIDOR, max_steps=2), memory, threshold=1.0)
    blend, completion = env.env, env.env.env
    env.reset(seed=0)
    for _ in range(3):
        assert not blend.at_impasse
        play(env)
        assert all(neighbour.pairing.similarity == 1 for neighbour in completion.recall.neighbours)

    env.unwrapped.max_steps = 270
    env.reset()
    assert blend.at_impasse
    assert min(neighbour.pairing.similarity for neighbour in completion.recall.neighbours) < 1
    assert play(env)[0]["is_success"]
    assert not blend.at_impasse
