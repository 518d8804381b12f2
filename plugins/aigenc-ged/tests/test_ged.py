from itertools import permutations

import gymnasium as gym
import minigrid  # noqa: F401
import networkx as nx
import numpy as np
import pytest
from aigenc_ged import EditDistanceMatcher

import aigenc_wrappers as aigenc
from aigenc_wrappers.sb3 import evaluate, make_model
from aigenc_wrappers.testing import check_matcher


def random_graph(rng, n_nodes):
    """Two types of node, of affinity 0, and edges that may loop or run in parallel."""
    edges = rng.integers(0, (n_nodes, n_nodes, 2), (2 * n_nodes, 3))
    return aigenc.ConceptGraph(np.eye(2)[(rng.random(n_nodes) < 0.2).astype(int)], edges, ["on", "by"])


def by_brute_force(a, b):
    edges_a, edges_b = ({tuple(edge) for edge in graph.edges.tolist()} for graph in (a, b))
    distances = []
    for order in permutations(range(len(b)), len(a)):
        kept = {i: j for i, j in enumerate(order) if (a.features[i] == b.features[j]).all()}
        moved = {(kept.get(tail, -1 - tail), kept.get(head, -1 - head), kind) for tail, head, kind in edges_a}
        distances.append(len(a) + len(b) - 2 * len(kept) + 0.5 * len(moved ^ edges_b))
    return 1 - min(distances) / (len(a) + len(b) + 0.5 * (len(edges_a) + len(edges_b)))


def test_it_conforms():
    check_matcher("ged")


def test_a_missing_node_and_its_edge_are_the_whole_distance():
    room = aigenc.ConceptGraph(np.eye(3), [(0, 1, 0), (1, 2, 0)], ["opens"])
    part = aigenc.ConceptGraph(np.eye(3)[[1, 0]], [(1, 0, 0)], ["opens"])
    similarity, coupling = aigenc.match(room, part, "ged")
    assert similarity == pytest.approx(1 - (1 + 0.5) / (5 + 3 * 0.5))
    assert coupling.tolist() == [[0, 1], [1, 0], [0, 0]]


def test_small_graphs_get_the_exact_distance_where_assignment_alone_falls_short():
    rng, shortfalls = np.random.default_rng(0), []
    for _ in range(40):
        a, b = random_graph(rng, rng.integers(3, 6)), random_graph(rng, 5)
        exact = by_brute_force(a, b)
        assert aigenc.match(a, b, "ged").similarity == pytest.approx(exact)
        shortfalls.append(exact - EditDistanceMatcher(exact_nodes=0).match(a, b).similarity)
    assert min(shortfalls) > -1e-9
    assert max(shortfalls) > 0.05


def test_large_graphs_are_matched_symmetrically_and_never_searched(monkeypatch):
    monkeypatch.delattr(nx, "optimize_edit_paths")
    rng = np.random.default_rng(0)
    for n_nodes in (6, 40, 512):
        a, b = random_graph(rng, n_nodes), random_graph(rng, n_nodes)
        there, back = aigenc.match(a, b, "ged"), aigenc.match(b, a, "ged")
        assert there.similarity == back.similarity < 1
        assert np.array_equal(there.coupling, back.coupling.T)
        assert aigenc.match(a, a, "ged").similarity == 1


def test_ppo_trains_with_it_and_solves_door_key():
    memory = aigenc.Memory()
    env = aigenc.wrap(gym.make("MiniGrid-DoorKey-5x5-v0"), memory, matcher="ged")
    model = make_model("ppo", env, seed=0).learn(512)
    assert len(memory) > 0
    assert evaluate(model, "MiniGrid-DoorKey-5x5-v0", 10).success_rate >= 0.9
