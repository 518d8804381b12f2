"""The compiled passes against the torch layers that define `GraphExtractor`, and the other shortcuts of the learner."""

import copy
import dataclasses
import pickle
import sys

import numpy as np
import pytest
import torch
from random_graphs import SPACE, layout_for, random_batch
from stable_baselines3.common.distributions import CategoricalDistribution, kl_divergence
from torch import nn
from torch.nn.utils import parametrizations, prune

import aigenc_wrappers as aigenc
from aigenc_wrappers.adam import Adam
from aigenc_wrappers.concepts import SceneShape
from aigenc_wrappers.sb3.distribution import QuickCategorical
from aigenc_wrappers.sb3.fused import passes

LAYOUT = layout_for(9)
BATCH = random_batch(LAYOUT, 35, True, np.random.default_rng(0))  # more nodes than a product sums at a time
BESIDE_A_SCENE = dataclasses.replace(LAYOUT, graph=SPACE.with_scene(SceneShape(0, 2, 0)))


def built(layout=LAYOUT, **settings):
    torch.manual_seed(0)
    return aigenc.GraphExtractor(layout.space(), **settings)


def in_torch(extractor):
    twin = copy.deepcopy(extractor)
    twin.fused = False
    return twin


def derivatives(extractor, batch):
    """The output, its gradient, and the product with the Hessian that TRPO takes."""
    output, weights = extractor(batch), [weight for weight in extractor.parameters() if weight.requires_grad]
    loss = (output * torch.linspace(-1, 1, output.numel()).view_as(output)).sin().mean()
    first = torch.autograd.grad(loss, weights, retain_graph=True, materialize_grads=True)
    again = torch.autograd.grad(loss, weights, create_graph=True, materialize_grads=True)
    second = torch.autograd.grad(sum(part.sum() for part in again), weights, materialize_grads=True)
    return output, *first, *again, *second


def assert_agrees(extractor, batch, fused=True):
    twin = in_torch(extractor)
    found = derivatives(extractor, batch)
    torch.testing.assert_close(found, derivatives(twin, batch), rtol=1e-3, atol=2e-6)
    assert (type(extractor._graph(batch).grad_fn).__name__ == "_StepBackward") == fused


@pytest.mark.parametrize("settings", [{}, {"width": 16, "rounds": 0}, {"width": 80, "rounds": 3, "slot_width": 32}])
def test_the_passes_give_the_layers_values_and_derivatives(settings):
    assert_agrees(built(**settings), BATCH)


def test_they_agree_on_a_batch_that_is_taken_in_blocks(monkeypatch):
    monkeypatch.setattr(passes, "_BLOCK_ROWS", 100)
    assert_agrees(built(), BATCH)


@pytest.mark.parametrize("cleared", [("edges",), ("slot_links",), tuple(BATCH)])
@pytest.mark.parametrize("graphs", [slice(None), slice(None, None, 2)])
def test_they_agree_without_edges_or_slots_or_anything(cleared, graphs):
    batch = copy.deepcopy(BATCH)
    for key in cleared:
        batch[key][graphs] = 0
    assert_agrees(built(), batch)


def test_they_agree_on_equal_nodes_on_the_flat_layout_and_with_no_room_for_slots():
    equal = {"nodes": torch.ones_like(BATCH["nodes"]), "edges": 0 * BATCH["edges"]}
    assert_agrees(built(), BATCH | equal)
    assert_agrees(built(dataclasses.replace(LAYOUT, flat=True)), torch.cat(list(BATCH.values()), dim=1))
    no_slots = {key: BATCH[key][:, :0] for key in ("slot_links", "slot_values")}
    assert_agrees(built(dataclasses.replace(LAYOUT, n_slots=0, has_options=False)), BATCH | no_slots)


@pytest.mark.parametrize("has_options", [True, False])
def test_they_agree_beside_a_scene(has_options):
    layout = dataclasses.replace(BESIDE_A_SCENE, has_options=has_options, n_actions=LAYOUT.n_slots)
    assert_agrees(built(layout), BATCH | {"scene": torch.ones(35, *layout.fields["scene"].shape)})


@pytest.mark.parametrize(
    "change",
    [
        lambda extractor: extractor.pool.register_forward_hook(lambda layer, inputs, output: 2 * output),
        lambda extractor: setattr(extractor, "pool", nn.Linear(64, 32, bias=False)),
        lambda extractor: parametrizations.weight_norm(extractor.updates[0]),
    ],
)
def test_a_layer_that_was_changed_runs_in_torch(change):
    extractor = built()
    change(extractor)
    assert_agrees(extractor, BATCH, fused=False)


def test_so_do_odd_widths_double_precision_pruned_layers_and_gradients_for_the_observations():
    assert_agrees(built(width=20), BATCH, fused=False)
    assert built().double()({key: field.double() for key, field in BATCH.items()}).dtype == torch.float64
    pruned, nodes = built(), BATCH["nodes"].clone().requires_grad_()
    prune.l1_unstructured(pruned.slot_output, "weight", amount=1.0)
    assert pruned(BATCH)[:, 32:48].std(dim=0).max() < 1e-6
    built()(BATCH | {"nodes": nodes}).sum().backward()
    assert nodes.grad.any()


@pytest.mark.parametrize("duplicate", [lambda x: x, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_the_passes_follow_weights_that_change_move_or_are_frozen(duplicate):
    extractor = built()
    extractor(BATCH)
    extractor = duplicate(extractor)
    extractor.pool.weight.data.mul_(2)
    assert_agrees(extractor, BATCH)
    extractor.node_input.weight.data = -extractor.node_input.weight.data
    extractor.edge_type.requires_grad_(False)
    assert_agrees(extractor, BATCH)


@pytest.mark.parametrize("index", [-1e6, 1e6])
def test_indices_out_of_range_are_clamped(index):
    batch = random_batch(LAYOUT, 2, False, np.random.default_rng(0))
    for key in ("edges", "slot_links"):
        batch[key][:, ::2] = index
    assert_agrees(built(), batch)


def test_the_quick_distribution_is_the_stock_one():
    logits, results = torch.randn(50, 6, generator=torch.Generator().manual_seed(0)), []
    for kind in (CategoricalDistribution, QuickCategorical):
        torch.manual_seed(0)
        one, other = (kind(6).proba_distribution(each) for each in (logits, logits.flip(0)))
        drawn = one.sample()
        log_probs = one.log_prob(drawn.float()), one.log_prob(drawn[:, None])
        results.append([drawn, *log_probs, one.mode(), one.entropy(), kl_divergence(one, other)])
    torch.testing.assert_close(*results)
    with pytest.raises(RuntimeError, match="nan"):
        QuickCategorical(6).proba_distribution(logits * torch.nan).sample()


def test_our_adam_takes_torchs_steps_and_never_asks_for_the_compiler(monkeypatch):
    start = built().pool

    def trained(kind):
        layer = copy.deepcopy(start)
        optimizer = kind(layer.parameters(), lr=0.01)
        for _ in range(3):
            optimizer.zero_grad()
            layer(torch.ones(64)).square().sum().backward()
            optimizer.step()
            optimizer.load_state_dict(optimizer.state_dict())
        return layer.state_dict()

    expected = trained(torch.optim.Adam)
    monkeypatch.delattr(torch, "_dynamo")
    monkeypatch.setitem(sys.modules, "torch._dynamo", None)
    torch.testing.assert_close(trained(Adam), expected)
