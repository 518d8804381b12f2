"""The learner's shortcuts, each against what it stands in for."""

import copy
import sys

import numpy as np
import pytest
import torch
from random_graphs import layout_for, random_batch
from stable_baselines3.common.distributions import CategoricalDistribution, kl_divergence

import aigenc_wrappers as aigenc
from aigenc_wrappers.adam import Adam
from aigenc_wrappers.sb3 import extractor
from aigenc_wrappers.sb3.distribution import QuickCategorical
from aigenc_wrappers.sb3.groups import Groups


@pytest.mark.parametrize("n_members", [0, 1, 9])
def test_groups_agree_with_torchs_indexing_to_the_second_derivative(n_members):
    of_member = np.random.default_rng(0).integers(3, size=n_members)
    groups, index = Groups(of_member, 4, torch.device("cpu")), torch.tensor(of_member)
    rows = torch.randn(4, 2, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True)

    def there_and_back(rows):
        return groups.total(groups.spread(rows).sin())

    torch.testing.assert_close(there_and_back(rows), torch.zeros_like(rows).index_add(0, index, rows[index].sin()))
    assert torch.autograd.gradcheck(there_and_back, rows)
    assert torch.autograd.gradgradcheck(there_and_back, rows)


def test_a_batch_gives_what_its_graphs_give_alone_even_with_wild_indices(monkeypatch):
    torch.manual_seed(0)
    layout = layout_for(8)
    network, batch = aigenc.GraphExtractor(layout.space()), random_batch(layout, 7, True, np.random.default_rng(0))
    batch["nodes"][3] = 0
    for key in ("edges", "slot_links"):
        batch[key][::2, ::4] = torch.tensor([-5, 1e9, torch.nan, 7])[:, None]
    whole = network(batch)
    assert whole.isfinite().all()
    assert network({key: field[:0] for key, field in batch.items()}).shape == (0, whole.shape[1])
    monkeypatch.setattr(extractor, "_NODES_AT_ONCE", 1)
    torch.testing.assert_close(network(batch), whole)


def test_the_quick_distribution_is_the_stock_one():
    logits, results = torch.randn(50, 6, generator=torch.Generator().manual_seed(0)), []
    logits[:, 2] = -torch.inf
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
    start = torch.nn.Linear(64, 32)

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
