import copy

import gymnasium as gym
import numpy as np
import pytest
from helpers import DOOR_KEY, KEY_CORRIDOR, UNLOCK_PICKUP, Rows, play, random_graph, taught_memory

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import abstract
from aigenc_wrappers.matching import CompiledMatcher
from aigenc_wrappers.memory import credit
from aigenc_wrappers.memory.recall import SHORTLIST, Recaller
from aigenc_wrappers.memory.situations import END, SituationStore
from aigenc_wrappers.memory.working import MEDOIDS


class Script(gym.Env):
    """Shows the given feature rows in turn, and pays `reward` at the end."""

    observation_space, action_space = gym.spaces.Discrete(10_000), gym.spaces.Discrete(2)

    def __init__(self, length, reward):
        self.length, self.reward = length, reward

    def reset(self, *, seed=None, options=None):
        self.time = 0
        return 0, {}

    def step(self, action):
        self.time += 1
        ended = self.time == self.length
        return self.time, self.reward * ended, ended, False, {}


def live_through(rows, memory=None, reward=1.0):
    memory = memory or aigenc.Memory()
    rows = [*rows, rows[-1]]
    perceiver = Rows(lambda time: aigenc.ConceptGraph([rows[time]]), aigenc.GraphSpace(len(rows[0])))
    play(aigenc.wrap(Script(len(rows) - 1, reward), memory, perceiver=perceiver, gamma=0.5))
    return memory


def stored(memory):
    return {tuple(entry.situation.graph.features[0].tolist()): entry for entry in memory.situations.by_id.values()}


def test_situations_are_joined_in_time_with_rewards_labels_and_returns():
    a, b, c = (1, 0, 0), (0, 1, 0), (0, 0, 1)
    entries = stored(live_through([c], live_through([a, b], reward=4), reward=0))
    assert entries[a].successors == {entries[b].situation.id: (1, 0)}
    assert entries[b].successors == {END: (1, 4)}
    assert [entries[row].successful for row in (a, b, c)] == [True, True, False]
    assert [entries[row].outcomes["primitive", 0, -1].returns for row in (a, b, c)] == [2, 4, 0]


def test_the_novelty_gate_keeps_out_duplicates_within_and_between_episodes():
    memory = live_through([(1, 0), (1, 0), (1.0001, 0), (0, 1)])
    live_through([(0, 1.0001), (1, 0)], memory)
    assert {row: entry.visits for row, entry in stored(memory).items()} == {(1, 0): 4, (0, 1): 2}


def test_a_long_episode_keeps_one_medoid_of_each_cluster():
    rows = [tuple(np.eye(MEDOIDS)[cluster] * size) for cluster in range(MEDOIDS) for size in (0.875, 1, 1.125)]
    entries = stored(live_through(rows))
    assert set(entries) == {tuple(row) for row in np.eye(MEDOIDS)}
    assert {entry.visits for entry in entries.values()} == {3}


def test_eviction_keeps_to_the_capacity_and_spares_successes_and_the_recent():
    memory, rows = aigenc.Memory(capacity=10), [tuple(row) for row in np.eye(14)]
    for episode, row in enumerate(rows):
        live_through([row], memory, reward=float(episode == 0))
        assert len(memory) <= 10
    assert {rows[0], rows[-1]} <= stored(memory).keys()
    assert rows[1] not in stored(memory)


def test_a_tiny_memory_still_runs_and_has_no_dangling_edges():
    store = taught_memory(KEY_CORRIDOR, episodes=4, capacity=8).situations
    assert store.evictions > 0
    assert {name for entry in store.by_id.values() for name in entry.successors} <= {END, *store.by_id}


def test_memory_changes_only_when_an_episode_ends_and_an_early_reset_drops_it():
    memory = aigenc.Memory()
    blank = memory.digest()
    env = aigenc.wrap(gym.make(KEY_CORRIDOR), memory)
    env.reset(seed=0)
    for _ in range(5):
        env.step(0)
    env.reset(seed=0)
    assert (memory.digest(), env.slots[0].kind) == (blank, "babble")
    play(env, seed=0)
    assert memory.digest() == taught_memory(KEY_CORRIDOR, episodes=1).digest() != blank


def test_a_frozen_view_follows_its_memory_and_never_writes():
    memory = aigenc.Memory()
    view = memory.frozen()
    play(aigenc.wrap(gym.make(DOOR_KEY), memory), seed=0)
    digest = memory.digest()
    play(aigenc.wrap(gym.make(UNLOCK_PICKUP), view), seed=0)
    assert len(view) > 0
    assert view.digest() == memory.digest() == digest


def test_a_copy_learns_apart_under_the_same_lineage():
    memory = taught_memory()
    digest, twin = memory.digest(), copy.deepcopy(memory)
    play(aigenc.wrap(gym.make(DOOR_KEY), twin), seed=50)
    assert memory.digest() == digest != twin.digest()
    assert memory.lineage == twin.lineage != aigenc.Memory().lineage


@pytest.mark.parametrize("capacity", [0, -1, 2.5, "many"])
def test_a_bad_capacity_is_refused(capacity):
    with pytest.raises(aigenc.AigencError, match="capacity"):
        aigenc.Memory(capacity)


class Counting(CompiledMatcher):
    calls = 0

    def match(self, a, b):
        self.calls += 1
        return super().match(a, b)


@pytest.mark.parametrize("seed", range(5))
def test_recall_is_cached_pruned_and_the_same_as_from_scratch(seed):
    rng = np.random.default_rng(seed)
    store, matcher = SituationStore(capacity=120), Counting()
    recaller, query = Recaller(store, matcher), abstract(random_graph(rng, 5, width=4, n_types=4))[0]
    for _ in range(8):
        delta = SituationStore()
        for _ in range(20):
            delta.entry(abstract(random_graph(rng, int(rng.integers(1, 8)), width=4, n_types=4))[0])
        store.merge(delta)
        before = matcher.calls
        found = [(n.remembered.situation.id, n.pairing.similarity) for n in recaller.neighbours(query, 0.5)]
        assert matcher.calls - before <= SHORTLIST

        before = matcher.calls
        recaller.neighbours(query, 0.5)
        assert matcher.calls == before
        afresh = Recaller(store, CompiledMatcher()).neighbours(query, 0.5)
        assert found == [(n.remembered.situation.id, n.pairing.similarity) for n in afresh]
    best = max(aigenc.match(query.graph, entry.situation.graph).similarity for entry in store.by_id.values())
    assert found[0][1] == best
    assert min(similarity for _, similarity in found) >= 0.5


def transitions(*steps):
    """Each step is (the state after it, what it relied on); states are strings such as "door=shut hand=key"."""
    states = [dict(pair.encode().split(b"=") for pair in state.split()) for state, _ in steps]
    return [
        credit.Transition(before, after, step, relied_on.encode().split(), step == len(steps) - 2)
        for step, (before, after, (_, relied_on)) in enumerate(zip(states, states[1:], steps[1:], strict=False))
    ]


def test_credit_goes_to_the_causal_chain_and_not_to_detours():
    episode = transitions(
        ("hand=none door=shut lamp=off", ""),
        ("hand=key door=shut lamp=off", "hand"),  # 0: take the key
        ("hand=none door=shut lamp=off", "hand"),  # 1: drop it
        ("hand=none door=shut lamp=on", "lamp"),  # 2: fiddle with the lamp
        ("hand=key door=shut lamp=on", "hand"),  # 3: take it again
        ("hand=key door=open lamp=on goal=seen", "hand door"),  # 4: unlock
        ("hand=key door=open lamp=off goal=seen", "lamp"),  # 5: the lamp again
        ("hand=key door=open lamp=off goal=seen", "door goal"),  # 6: reach the goal
    )
    assert credit.contributors(episode) == {0, 4, 6}


def test_blame_goes_to_a_loss_or_to_the_fatal_step():
    episode = transitions(("box=a crate=a", ""), ("crate=a", "box"), ("key=a", "crate"), ("key=b", "key"))
    assert credit.culprit(episode, terminated=False) == 0  # opening the crate gave a key, so it was no loss
    assert credit.culprit(episode, terminated=True) == 2
    assert credit.culprit(episode[1:], terminated=False) is None
