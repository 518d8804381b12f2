"""What both built-in matchers promise, checked against brute force and against each other."""

import itertools
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matching import CompiledMatcher, GraphStack, PotMatcher, node_affinity, similarity_ceilings

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
both_matchers = pytest.mark.parametrize("match", [CompiledMatcher().match, PotMatcher().match], ids=["compiled", "pot"])
compiled_match = CompiledMatcher().match


def thing(kind, state=0, flags=()):
    features = np.zeros(16)
    features[kind], features[[10 + state, *(13 + flag for flag in flags)]] = 1.0, 0.7
    return features


@st.composite
def graphs(draw, max_nodes=8):
    """Look-alike nodes, self-loops, repeated and parallel edges, and kinds in any order."""
    features = draw(st.lists(st.builds(thing, st.integers(0, 2), st.integers(0, 1)), max_size=max_nodes))
    kinds = draw(st.lists(st.sampled_from(["on", "near", "opens"]), min_size=1, max_size=3))
    if not features:
        return ConceptGraph([])
    node = st.integers(0, len(features) - 1)
    edges = draw(st.lists(st.tuples(node, node, st.integers(0, len(kinds) - 1)), max_size=14))
    return ConceptGraph(features, edges, kinds)


def random_graph(rng, features, edges_per_node=2):
    n = len(features)
    return ConceptGraph(features, rng.integers(0, (n, n, 2), size=(edges_per_node * n, 3)), ("on", "near"))


def subgraph(graph, origins):
    """Node j of the result is node origins[j] of `graph`."""
    place = {origin: node for node, origin in enumerate(origins)}
    edges = [(place[i], place[k], kind) for i, k, kind in graph.edges if i in place and k in place]
    return ConceptGraph(graph.features[list(origins)], edges, graph.kinds)


def stack_of(stored):
    stack = GraphStack()
    stack.extend(stored)
    return stack


def objective(a, b, pairs):
    """The documented similarity of a one-to-one matching, from sets of named edges."""
    if len(a) + len(b) == 0:
        return 1.0
    edges_a, edges_b = ({(i, k, graph.kinds[kind]) for i, k, kind in graph.edges} for graph in (a, b))
    affinity, partner = node_affinity(a, b), dict(pairs)
    nodes = 2 * sum(affinity[pair] for pair in partner.items()) / (len(a) + len(b))
    if not edges_a | edges_b:
        return nodes
    kept = {(partner.get(i), partner.get(k), kind) for i, k, kind in edges_a} & edges_b
    return 0.7 * nodes + 0.3 * 2 * len(kept) / (len(edges_a) + len(edges_b))


def brute_force(a, b):
    choices = [[None, *np.flatnonzero(row)] for row in node_affinity(a, b)]
    matchings = ([(i, j) for i, j in enumerate(row) if j is not None] for row in itertools.product(*choices))
    return max(objective(a, b, pairs) for pairs in matchings if len({j for _, j in pairs}) == len(pairs))


@both_matchers
@seeded
@given(a=graphs(), b=graphs())
def test_matches_are_feasible_symmetric_repeatable_and_bounded(match, a, b):
    similarity, coupling = match(a, b)
    assert 0 <= similarity <= similarity_ceilings(a, stack_of([b]))[0] <= 1
    assert coupling.shape == (len(a), len(b))
    assert (coupling >= 0).all()
    assert all((coupling.sum(axis) <= 1 + 1e-9).all() for axis in (0, 1))
    assert not coupling[node_affinity(a, b) == 0].any()
    assert match(b, a).similarity == pytest.approx(similarity, abs=1e-9)
    np.testing.assert_array_equal(match(a, b).coupling, coupling)


@both_matchers
@seeded
@given(a=graphs(), b=graphs())
def test_the_similarity_is_the_objective_of_the_coupling(match, a, b):
    similarity, coupling = match(a, b)
    if np.isin(coupling, (0, 1)).all():
        assert similarity == pytest.approx(objective(a, b, np.argwhere(coupling)))
    else:
        assert isinstance(match.__self__, PotMatcher)


@seeded
@given(a=graphs(5), b=graphs(5))
def test_the_optimum_lies_between_the_match_and_the_ceiling(a, b):
    optimum = brute_force(a, b)
    assert compiled_match(a, b).similarity - 1e-9 <= optimum <= similarity_ceilings(a, stack_of([b]))[0] + 1e-9


@pytest.mark.parametrize(("n", "oracle"), [(5, brute_force), (12, lambda a, b: PotMatcher().match(a, b).similarity)])
def test_the_mean_distance_is_within_one_percent_of_the_oracle(n, oracle):
    rng = np.random.default_rng(0)
    pairs = [[random_graph(rng, np.eye(3)[rng.integers(3, size=n)]) for _ in "ab"] for _ in range(60)]
    ours = sum(1 - compiled_match(a, b).similarity for a, b in pairs)
    assert ours <= 1.01 * sum(1 - oracle(a, b) for a, b in pairs)


@both_matchers
@seeded
@given(graph=graphs(12), data=st.data())
def test_a_relabelled_copy_scores_one(match, graph, data):
    assert match(graph, subgraph(graph, data.draw(st.permutations(range(len(graph)))))).similarity == 1


SYMMETRIC_SHAPES = {
    "6-cycle": nx.cycle_graph(6, nx.DiGraph),
    "undirected cycle": nx.cycle_graph(20).to_directed(),
    "cycles of three lengths": nx.disjoint_union_all([nx.cycle_graph(n, nx.DiGraph) for n in (3, 3, 4, 6)]),
    "path": nx.path_graph(30, nx.DiGraph),
    "grid": nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 5)).to_directed(),
    "Petersen": nx.petersen_graph().to_directed(),
    "cubic": nx.random_regular_graph(3, 24, seed=0).to_directed(),
    "tree": nx.random_labeled_tree(32, seed=0).to_directed(),
}


@both_matchers
@pytest.mark.parametrize("value", [0.0, 1.0])
@pytest.mark.parametrize("shape", SYMMETRIC_SHAPES.values(), ids=SYMMETRIC_SHAPES)
def test_featureless_symmetric_graphs_match_their_copies(match, shape, value):
    graph = ConceptGraph(np.full((len(shape), 2), value), [(*edge, 0) for edge in shape.edges], ["next"])
    assert match(graph, graph).similarity == 1
    for seed in range(5):
        assert match(graph, subgraph(graph, np.random.default_rng(seed).permutation(len(graph)))).similarity == 1


@both_matchers
@pytest.mark.parametrize("n", [8, 16, 32])
@pytest.mark.parametrize(("distribution", "noise"), [("normal", 0.3), ("uniform", 0.1)])
def test_noisy_planted_permutations_are_recovered(match, n, distribution, noise):
    for rng in map(np.random.default_rng, range(5)):
        a, origins = random_graph(rng, getattr(rng, distribution)(size=(n, 8))), rng.permutation(n)
        b = subgraph(a, origins)
        b = ConceptGraph(b.features + noise * rng.normal(size=(n, 8)), b.edges, b.kinds)
        np.testing.assert_allclose(match(a, b).coupling, np.eye(n)[:, origins], atol=1e-9)


@both_matchers
@pytest.mark.parametrize("n_types", [1, 3, 10])
def test_a_planted_subgraph_is_found(match, n_types):
    for rng in map(np.random.default_rng, range(10)):
        whole, origins = (
            random_graph(rng, [thing(kind) for kind in rng.integers(n_types, size=14)]),
            rng.permutation(14),
        )
        part = subgraph(whole, origins[:8])
        assert match(part, whole).similarity == pytest.approx(objective(part, whole, enumerate(origins[:8])))


@both_matchers
def test_direction_and_kind_count_and_kinds_go_by_name(match):
    features = [thing(0), thing(1)]
    graph = ConceptGraph(features, [(0, 1, 0)], ["on", "near"])
    assert match(graph, ConceptGraph(features, [(0, 1, 1), (0, 1, 1)], ["opens", "on"])).similarity == 1
    assert match(graph, ConceptGraph(features, [(1, 0, 0)], ["on"])).similarity == pytest.approx(0.7)
    assert match(graph, ConceptGraph(features, [(0, 1, 0)], ["near"])).similarity == pytest.approx(0.7)


@both_matchers
def test_more_kinds_than_fit_one_word_stay_apart(match):
    kinds = [f"kind {number:02}" for number in range(70)]
    single = [ConceptGraph(np.ones((2, 1)), [(0, 1, kind)], kinds) for kind in (0, 30, 31, 61, 62)]
    np.testing.assert_allclose([[match(a, b).similarity for a in single] for b in single], 0.7 + 0.3 * np.eye(5))


@both_matchers
def test_edgeless_graphs_compare_by_nodes_alone(match):
    a, b = ConceptGraph([thing(0), thing(1), thing(2)]), ConceptGraph([thing(1), thing(0)])
    assert match(a, b).similarity == pytest.approx(2 * 2 / (3 + 2))


@both_matchers
def test_empty_graphs(match):
    empty, one = ConceptGraph([]), ConceptGraph([[1, 2]])
    assert match(empty, ConceptGraph(np.zeros((0, 3)))).similarity == 1
    assert match(empty, one).similarity == match(one, empty).similarity == 0
    assert match(one, empty).coupling.shape == (1, 0)


@both_matchers
@pytest.mark.parametrize("stranger", [thing(9), np.full(16, 100.0)])
def test_a_foreign_node_stays_unmatched_however_well_its_edges_fit(match, stranger):
    leaves, spokes = [thing(kind) for kind in range(1, 6)], [(0, leaf, 0) for leaf in range(1, 6)]
    a, b = (ConceptGraph([hub, *leaves], spokes, ["near"]) for hub in (thing(0), stranger))
    np.testing.assert_allclose(match(a, b).coupling, np.diag([0, 1, 1, 1, 1, 1]))


def test_a_crowd_of_huge_strangers_does_not_blur_the_other_nodes():
    a, b = ConceptGraph([thing(0), thing(1)]), ConceptGraph([thing(0), thing(2), *np.full((3, 16), 100.0)])
    np.testing.assert_array_equal(node_affinity(a, b), [[1, 0, 0, 0, 0], [0, 0, 0, 0, 0]])


def test_types_part_nodes_while_states_and_flags_only_weaken_them():
    flag_sets = [flags for count in range(4) for flags in itertools.combinations(range(3), count)]
    doors, keys = (ConceptGraph([thing(kind, 0, flags) for flags in flag_sets]) for kind in (0, 1))
    open_doors = ConceptGraph([thing(0, 1, flags) for flags in flag_sets])
    assert not node_affinity(doors, keys).any()
    assert ((node_affinity(doors, open_doors) > 0) & (node_affinity(doors, open_doors) < 0.6)).all()
    # 1 - sqrt(2 * 0.7^4 / (2 + 2 * 0.7^4)) / 0.7
    assert node_affinity(ConceptGraph([thing(0)]), ConceptGraph([thing(0, 1)])) == pytest.approx(0.3714, abs=1e-4)


@both_matchers
@pytest.mark.parametrize("scale", [2.0**-120, 2.0**125])
def test_the_scale_of_the_features_does_not_matter(match, scale):
    rng = np.random.default_rng(0)
    a, b = (random_graph(rng, rng.integers(1, 4, size=(6, 3))) for _ in "ab")
    scaled = [ConceptGraph(graph.features * scale, graph.edges, graph.kinds) for graph in (a, b)]
    assert match(*scaled).similarity == pytest.approx(match(a, b).similarity)
    assert match(scaled[0], a).similarity == 0


@pytest.mark.parametrize("compare", [compiled_match, PotMatcher().match, node_affinity])
def test_graphs_that_cannot_be_compared_are_refused(compare):
    with pytest.raises(AigencError, match=r"width \(2 and 3\).*same perceiver"):
        compare(ConceptGraph([[1, 2]]), ConceptGraph([[1, 2, 3]]))
    with pytest.raises(AigencError, match=r"513 nodes.*at most 512"):
        compare(ConceptGraph([[1]]), ConceptGraph(np.ones((513, 1))))


@both_matchers
def test_an_edge_left_dangling_by_replace_is_refused(match):
    graph = ConceptGraph(np.eye(3), [(0, 2, 0)], ["on"])
    with pytest.raises(AigencError, match="edge names a node"):
        match(graph, graph.replace(features=graph.features[:2]))


@seeded
@given(n=st.integers(1, 20), m=st.integers(1, 20), seed=st.integers(0, 1000), tied=st.booleans())
def test_without_edges_the_match_is_the_best_assignment(n, m, seed, tied):
    rng = np.random.default_rng(seed)
    a, b = (ConceptGraph(rng.normal(1, size=(size, 2)).round(0 if tied else 9)) for size in (n, m))
    affinity = node_affinity(a, b)
    optimum = 2 * affinity[linear_sum_assignment(affinity, maximize=True)].sum() / (n + m)
    assert compiled_match(a, b).similarity == pytest.approx(optimum)
    assert similarity_ceilings(a, stack_of([b]))[0] == pytest.approx(optimum)


@pytest.mark.parametrize("n", [63, 64, 65, 130])
def test_graphs_wider_than_a_word_of_bits_are_matched_by_their_edges_too(n):
    rng = np.random.default_rng(n)
    a, b = (random_graph(rng, np.eye(4)[rng.integers(4, size=size)]) for size in (n, n + 3))
    similarity, coupling = compiled_match(a, b)
    assert similarity == pytest.approx(objective(a, b, np.argwhere(coupling)))
    assert similarity > objective(a, b, np.argwhere(compiled_match(*(ConceptGraph(g.features) for g in (a, b)))[1]))
    assert compiled_match(a, subgraph(a, rng.permutation(n))).similarity == 1


@seeded
@given(query=graphs(12), shortlist=st.lists(graphs(12), max_size=5))
def test_a_batch_gives_what_single_matches_give(query, shortlist):
    matches = CompiledMatcher().match_many(query, shortlist)
    assert len(matches) == len(shortlist)
    np.testing.assert_equal(list(matches), [compiled_match(query, graph) for graph in shortlist])
    np.testing.assert_equal(list(matches[::-1]), list(matches)[::-1])


def test_a_batch_refuses_what_single_matches_refuse():
    graph, many = ConceptGraph(np.eye(3), [(0, 2, 0)], ["on"]), CompiledMatcher().match_many
    for bad, message in [
        (ConceptGraph([[1, 2]]), "width"),
        (ConceptGraph(np.ones((513, 3))), "513 nodes"),
        (graph.replace(features=graph.features[:2]), "edge names a node"),
        (graph.replace(kinds=()), "edge names a node or a kind"),
    ]:
        for query, shortlist in (graph, [graph, bad]), (bad, [graph]):
            with pytest.raises(AigencError, match=message):
                many(query, shortlist)


@seeded
@given(query=graphs(), stored=st.lists(graphs(), max_size=6), start=st.integers(0, 7))
def test_a_ceiling_does_not_depend_on_the_rest_of_the_stack(query, stored, start):
    stack, alone = stack_of(stored), [similarity_ceilings(query, stack_of([graph]))[0] for graph in stored]
    assert len(stack) == len(stored)
    assert similarity_ceilings(query, stack, start).tolist() == alone[start:]
    assert similarity_ceilings(query, stack_of(stored[::-1])).tolist() == alone[::-1]


def test_ceilings_hold_for_continuous_features():
    rng = np.random.default_rng(0)
    stored = [random_graph(rng, rng.normal(1, size=(n, 3))) for n in rng.integers(1, 20, size=30)]
    stack = stack_of(stored)
    for query in stored:
        assert (
            similarity_ceilings(query, stack) >= [compiled_match(query, graph).similarity for graph in stored]
        ).all()


def test_ceilings_see_types_edges_and_widths():
    features = [thing(0), thing(1)]
    query, backwards = (ConceptGraph(features, [edge], ["on"]) for edge in [(0, 1, 0), (1, 0, 0)])
    stack = stack_of([query, backwards, ConceptGraph([thing(2)]), ConceptGraph([[1.0]]), ConceptGraph([])])
    assert similarity_ceilings(query, stack) == pytest.approx([1, 0.7, 0, 0, 0])
    assert similarity_ceilings(ConceptGraph([]), stack).tolist() == [0, 0, 0, 0, 1]


def test_importing_the_matchers_imports_neither_pot_nor_torch():
    script = "import sys, aigenc_wrappers.matching; sys.exit('ot' in sys.modules or 'torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
