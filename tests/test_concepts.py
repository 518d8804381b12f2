import networkx as nx
import numpy as np
import pytest
from helpers import random_graph, relabelled

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import Experience, Tally, abstract


def test_networkx_round_trip_keeps_order_names_kinds_and_features():
    source = nx.DiGraph()
    source.add_node("key", features=[1, 0])
    source.add_node("door", features=[0, 1])
    source.add_edge("key", "door", kind="opens", features=[0.5])
    source.add_edge("door", "key", kind="near")

    graph = aigenc.ConceptGraph.from_networkx(source)
    back = graph.to_networkx()

    assert graph.features.tolist() == [[1, 0], [0, 1]]
    assert list(back) == ["key", "door"]
    assert {edge: data["kind"] for edge, data in back.edges.items()} == {
        ("key", "door"): "opens",
        ("door", "key"): "near",
    }
    assert back.edges["key", "door"]["features"] == [0.5]
    assert aigenc.ConceptGraph.from_networkx(back) == graph


def test_parallel_edges_and_recalled_marks_survive_networkx():
    graph = aigenc.ConceptGraph([[1], [2]], [(0, 1, 0), (0, 1, 1)], ["a", "b"]).with_recalled([[3]], [(1, 2, 0)])
    back = aigenc.ConceptGraph.from_networkx(graph.to_networkx())
    assert back == graph
    assert back.recalled.tolist() == back.recalled_edges.tolist() == [False, False, True]


def test_an_empty_graph_is_ordinary():
    empty = aigenc.ConceptGraph.from_networkx(nx.DiGraph())
    assert len(empty) == len(empty.to_networkx()) == len(abstract(empty)[0].graph) == 0
    assert empty in aigenc.GraphSpace(4)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (([[np.nan]],), "NaN"),
        (([[np.inf]],), "infinite"),
        (([[1e300]],), "infinite"),
        (([[1], [1, 2]],), "one length"),
        (([1, 2],), "shape"),
        (([[1]], [(0, 1, 0)], ["a"]), "nodes below 1"),
        (([[1]], [(0, 0, 1)], ["a"]), "kinds below 1"),
    ],
)
def test_a_bad_graph_is_refused(arguments, named):
    with pytest.raises(aigenc.AigencError, match=named):
        aigenc.ConceptGraph(*arguments)


def test_networkx_without_features_or_kinds_is_refused():
    graph = nx.DiGraph([(0, 1)])
    with pytest.raises(aigenc.AigencError, match="features"):
        aigenc.ConceptGraph.from_networkx(graph)
    nx.set_node_attributes(graph, [1.0], "features")
    with pytest.raises(aigenc.AigencError, match="kind"):
        aigenc.ConceptGraph.from_networkx(graph)


@pytest.mark.parametrize("seed", range(30))
def test_a_situation_does_not_depend_on_node_order(seed):
    rng = np.random.default_rng(seed)
    graph = random_graph(rng, int(rng.integers(1, 10)), n_types=2)
    order = rng.permutation(len(graph))
    (situation, classes), (other, other_classes) = abstract(graph), abstract(relabelled(graph, order))
    assert situation.id == other.id
    assert [classes[node] for node in order] == list(other_classes)
    assert np.array_equal(situation.graph.features[list(classes)], graph.features)


def test_a_situation_merges_only_nodes_that_nothing_tells_apart():
    key, door = [1, 0], [0, 1]
    situation, classes = abstract(aigenc.ConceptGraph([key, door, door, door], [(0, 1, 0)], ["opens"]))
    assert len(situation.graph) == 3
    assert classes[2] == classes[3] != classes[1]
    assert abstract(aigenc.ConceptGraph([key, door, door], [(1, 0, 0)], ["opens"]))[0].id != situation.id


def test_an_overlay_reads_both_layers_and_writes_only_its_own():
    base = Tally()
    base.add([0], (1,), weight=2)  # a list will do for a cause
    experience = Experience(lambda name: base)
    experience["motion"].add((0,), (2,), weight=2)
    assert experience["motion"].verdict((0,)) is None
    experience["motion"].add((0,), (2,), reward=5)
    assert experience["motion"].verdict((0,)) == (2,)
    assert base.counts == {(0,): {(1,): (2, 0)}}

    base.merge(experience.deltas()["motion"])
    assert base.counts == {(0,): {(1,): (2, 0), (2,): (3, 5)}}
