"""Recall from stores that grow, evict and are too large to scan."""

import numpy as np
import pytest
from helpers import random_graph

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import Situation
from aigenc_wrappers.matchers import choose_matcher
from aigenc_wrappers.matching import CompiledMatcher, GraphStack, similarity_ceilings
from aigenc_wrappers.matching.batch import number_kinds
from aigenc_wrappers.matching.sieve import Sieve, Sifting
from aigenc_wrappers.memory import Recall, UnionCompleter, recall, shortlists
from aigenc_wrappers.memory.recall import SHORTLIST, Recaller
from aigenc_wrappers.memory.shortlists import SituationIndex
from aigenc_wrappers.memory.situations import SituationStore


def situations(seed, count, sizes=(1, 10)):
    rng = np.random.default_rng(seed)
    return [Situation.named(random_graph(rng, n, width=6, n_types=6)) for n in rng.integers(*sizes, count)]


def merge(store, additions):
    delta = SituationStore()
    for situation in additions:
        delta.entry(situation)
    store.merge(delta)
    return store


def answer(recaller, query, threshold):
    return [
        (id(remembered), pairing.similarity, pairing.coupling.tolist(), pairing.partners)
        for remembered, pairing in recaller.neighbours(query, threshold)
    ]


class Looping(aigenc.Matcher):
    bounded = True

    def match(self, a, b):
        return aigenc.match(a, b)


@pytest.mark.parametrize("large_store", [5_000, 95, 0], ids=["scanned", "both in turn", "sifted"])
def test_the_answer_depends_on_the_content_alone(monkeypatch, large_store):
    """A recaller that has lived through growth, evictions and returns agrees with a new one on a reordered store."""
    monkeypatch.setattr(recall, "LARGE_STORE", large_store)
    monkeypatch.setattr(aigenc.Matcher, "batch_size", 4)
    pool, rng, store = situations(0, 200), np.random.default_rng(0), SituationStore(capacity=100)
    recaller, n_found = Recaller(store, CompiledMatcher()), 0
    for _ in range(40):
        merge(store, [pool[index] for index in rng.integers(len(pool), size=7)])
        replica = SituationStore()
        replica.by_id = dict(sorted(store.by_id.items()))
        for query, threshold in (pool[0], 0.9), (pool[0], 0.3), (pool[1], 0.0), (pool[1], 0.6):
            found = answer(recaller, query, threshold)
            assert found == answer(Recaller(replica, choose_matcher(Looping)), query, threshold)
            n_found += len(found)
    assert store.evictions > 3
    assert n_found > 300


def test_a_shortlist_loses_an_entry_that_the_rising_sieve_no_longer_picks(monkeypatch):
    monkeypatch.setattr(recall, "LARGE_STORE", 0)
    monkeypatch.setattr(shortlists, "SIFTED_PER_PLACE", 1)
    monkeypatch.setattr(aigenc.Matcher, "batch_size", 3)
    store, pool = SituationStore(), situations(11, 120)
    recaller = Recaller(store, CompiledMatcher())
    for start in range(0, 115, 5):
        afresh = Recaller(merge(store, pool[start : start + 5]), CompiledMatcher())
        for query in pool[115:]:
            assert answer(recaller, query, 0.0) == answer(afresh, query, 0.0)


def test_a_small_store_gives_the_matches_of_the_highest_ceilings():
    stored, stack = situations(1, 150), GraphStack()
    store = merge(SituationStore(), stored)
    stack.extend(entry.situation.graph for entry in store.by_id.values())
    for query in situations(2, 5):
        highest = sorted(zip(-similarity_ceilings(query.graph, stack), store.by_id, strict=True))[:SHORTLIST]
        scored = [(-aigenc.match(query.graph, store.by_id[name].situation.graph)[0], name) for _, name in highest]
        found = Recaller(store, CompiledMatcher()).neighbours(query, 0.5)
        assert [n.remembered.situation.id for n in found] == [name for minus, name in sorted(scored) if -minus >= 0.5]


def test_a_large_store_finds_95_percent_of_the_exhaustive_top_five(monkeypatch):
    monkeypatch.setattr(recall, "LARGE_STORE", 1_000)
    store = merge(SituationStore(), situations(3, 3_000, (4, 10)))
    graphs, recaller = [entry.situation.graph for entry in store.by_id.values()], Recaller(store, CompiledMatcher())
    hits = 0
    for query in situations(4, 12, (4, 10)):
        fifth = sorted(CompiledMatcher().match_many(query.graph, graphs).similarities)[-5]
        found = recaller.neighbours(query, 0.0)
        assert len(found) == SHORTLIST
        hits += sum(neighbour.pairing.similarity >= fifth for neighbour in found[:5])
    assert hits >= 0.95 * 5 * 12


@pytest.mark.parametrize("sizes", [(4, 10), (30, 70)])
def test_the_sieve_picks_few_graphs_and_among_them_a_copy(sizes):
    graphs, stack = [situation.graph for situation in situations(5, 200, sizes)], GraphStack()
    stack.extend([*graphs, aigenc.ConceptGraph([]), aigenc.ConceptGraph([[1.0]])])
    sieve = Sieve(stack)
    for row in range(10):
        picked = sieve.pick(graphs[row], Sifting(20))[0].tolist()
        assert row in picked
        assert 20 <= len(picked) < 50
    assert sieve.pick(aigenc.ConceptGraph([[1.0]]), Sifting(20))[0].tolist() == [201]
    assert not len(sieve.pick(aigenc.ConceptGraph(np.full((3, 6), -9)), Sifting(20))[0])
    assert not len(sieve.pick(aigenc.ConceptGraph(np.zeros((0, 6))), Sifting(20))[0])


def test_the_index_stays_bounded_and_is_seldom_rebuilt(monkeypatch):
    added = []
    monkeypatch.setattr(GraphStack, "_add", lambda _, graphs: added.extend(graphs))
    store, pool = SituationStore(capacity=100), situations(6, 1_000, (4, 10))
    index = SituationIndex(store)
    for start in range(0, len(pool), 5):
        merge(store, pool[start : start + 5])
        index.catch_up()
        assert len(store) <= len(index) <= 1.5 * store.capacity
    assert len(pool) / 2 < len(added) < 3 * len(pool) < store.evictions * len(store)


def test_a_stored_graph_that_cannot_be_matched_is_refused_every_time():
    wide = Situation.named(aigenc.ConceptGraph(np.ones((513, 1))))
    recaller = Recaller(merge(SituationStore(), [wide, *situations(7, 3)]), CompiledMatcher())
    for _ in range(2):
        with pytest.raises(aigenc.AigencError, match="513 nodes"):
            recaller.neighbours(situations(8, 1)[0], 0.5)


def test_recall_uses_and_checks_a_plugins_own_batches():
    class Batched(Looping):
        def __init__(self, spoil):
            self.spoil = spoil

        def match_many(self, query, graphs):
            return self.spoil(super().match_many(query, graphs))

    store, query = merge(SituationStore(), situations(9, 30)), situations(10, 1)[0]
    expected = answer(Recaller(store, CompiledMatcher()), query, 0.0)
    assert answer(Recaller(store, choose_matcher(Batched(iter))), query, 0.0) == expected
    for spoil, message in [
        (lambda matches: matches[1:], "15 matches for 16 graphs"),
        (lambda matches: [(2.0, coupling) for _, coupling in matches], "similarity 2.0"),
    ]:
        with pytest.raises(aigenc.AigencError, match=f"Batched returned.*{message}"):
            Recaller(store, choose_matcher(Batched(spoil))).neighbours(query, 0.0)


def test_a_long_batch_leaves_no_table_in_the_cache():
    query, *graphs = (situation.graph for situation in situations(12, 100))
    number_kinds.cache_clear()
    CompiledMatcher().match_many(query, graphs)
    assert number_kinds.cache_info().currsize == 0


def test_a_completion_follows_a_list_of_neighbours_that_its_caller_changes():
    present, *stored = (Situation.named(aigenc.ConceptGraph(np.eye(3)[nodes])) for nodes in ([0], [0, 1], [0, 2]))
    chosen, added = [], []
    for neighbour in Recaller(merge(SituationStore(), stored), CompiledMatcher()).neighbours(present, 0.0):
        chosen[:] = [neighbour]
        added.append(UnionCompleter().complete(present.graph, Recall(present, (0,), chosen)).features[1].argmax())
    assert sorted(added) == [1, 2]
