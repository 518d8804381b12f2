import copy
from collections import Counter

import numpy as np
import pytest
import torch
from helpers import random_graph, relabelled

import aigenc_wrappers as aigenc
from aigenc_wrappers.packing import Layout, Packer

OPTIONS = [aigenc.Option("primitive", 0, 0), aigenc.Option("primitive", 1, 2), aigenc.Option("primitive", 1)]


def features(graph, slots=OPTIONS, max_nodes=8, flat=False):
    layout = Layout(aigenc.GraphSpace(3, ("a", "b")), max_nodes, 3 * max_nodes, 4, 2, has_options=True, flat=flat)
    torch.manual_seed(0)
    observation = Packer(layout, Counter()).pack(graph, slots, (), bytes(6))
    batch = as_batch([observation]) if not flat else torch.tensor(observation[None])
    return aigenc.GraphExtractor(layout.space())(batch)[0].detach()


def as_batch(observations):
    return {key: torch.tensor(np.array([each[key] for each in observations])).float() for key in observations[0]}


@pytest.mark.parametrize("seed", range(10))
def test_neither_node_order_nor_padding_nor_layout_matters(seed):
    rng = np.random.default_rng(seed)
    graph, order = random_graph(rng, 6), rng.permutation(6)
    moved = [option._replace(target=order.tolist().index(option.target)) for option in OPTIONS[:2]] + OPTIONS[2:]
    expected = features(graph)
    torch.testing.assert_close(features(relabelled(graph, order), moved), expected)
    torch.testing.assert_close(features(graph, max_nodes=40), expected)
    torch.testing.assert_close(features(graph, flat=True), expected)


def test_the_kind_the_direction_and_the_origin_of_an_edge_matter():
    bare = aigenc.ConceptGraph(np.eye(3), kinds=("a", "b"))
    graphs = [aigenc.ConceptGraph(np.eye(3), [edge], ("a", "b")) for edge in [(0, 1, 0), (0, 1, 1), (1, 0, 0)]]
    outputs = torch.stack([features(graph) for graph in [bare, *graphs, bare.with_recalled([], [(0, 1, 0)])]])
    assert torch.pdist(outputs).min() > 1e-3


def test_a_slots_embedding_follows_its_option():
    graph = random_graph(np.random.default_rng(0), 5)
    slots, swapped = (features(graph, order)[32:].view(4, -1) for order in (OPTIONS, OPTIONS[::-1]))
    torch.testing.assert_close(swapped[:3], slots[:3].flip(0))
    assert torch.pdist(slots).min() > 1e-3


def test_zeros_and_random_samples_give_finite_first_and_second_derivatives(trained):
    extractor = copy.deepcopy(trained.policy.features_extractor)
    space = copy.deepcopy(trained.observation_space)
    space.seed(0)
    zeros = {key: np.zeros(box.shape) for key, box in space.items()}
    for observations in ([zeros], [zeros, space.sample(), space.sample()]):
        weights = list(extractor.parameters())
        first = torch.autograd.grad(extractor(as_batch(observations)).square().sum(), weights, create_graph=True)
        second = torch.autograd.grad(sum(gradient.sum() for gradient in first), weights, allow_unused=True)
        assert all(gradient.isfinite().all() for gradient in (*first, *second) if gradient is not None)


def test_compiling_in_place_keeps_the_names_of_the_weights(trained):
    extractor = copy.deepcopy(trained.policy.features_extractor)
    extractor.compile(backend="eager")
    assert extractor.state_dict().keys() == trained.policy.features_extractor.state_dict().keys()
