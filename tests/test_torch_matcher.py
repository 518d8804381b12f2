"""The batched matcher in torch, against the compiled one."""

import numpy as np
import pytest
import torch

import aigenc_wrappers as aigenc
from aigenc_wrappers.matching import CompiledMatcher, batched, node_affinity
from aigenc_wrappers.matching.batched import TorchMatcher
from aigenc_wrappers.testing import check_matcher


def shortlist(seed, length):
    """A query and graphs of 1 to 12 nodes, with look-alikes, self-loops, repeated edges and kinds in any order."""
    rng, graphs = np.random.default_rng(seed), []
    for n in (9, *rng.integers(1, 13, length)):
        features = np.eye(10)[rng.choice([0, 4, 9], n)] * rng.choice([0.75, 1], (n, 1))
        kinds = rng.permutation(["on", "near", "opens"])[:2].tolist()
        graphs.append(aigenc.ConceptGraph(features, rng.integers(0, (n, n, 2), (2 * n, 3)), kinds))
    return graphs[0], graphs[1:]


def similarities(matches):
    return np.array([match.similarity for match in matches])


def test_it_keeps_the_contract_under_its_name():
    check_matcher("torch")


def test_it_scores_its_couplings_by_the_objective_and_comes_within_one_percent_of_the_compiled_matcher():
    query, graphs = shortlist(0, 60)
    matches, compiled = (matcher.match_many(query, graphs) for matcher in (TorchMatcher("cpu"), CompiledMatcher()))
    assert (1 - similarities(matches)).sum() <= 1.01 * (1 - similarities(compiled)).sum()
    for index, (graph, (similarity, coupling)) in enumerate(zip(graphs, matches, strict=True)):
        partner, affinity = dict(np.argwhere(coupling).tolist()), node_affinity(query, graph)
        assert len(set(partner.values())) == len(partner) == coupling.sum()
        ours, theirs = ({(i, k, g.kinds[kind]) for i, k, kind in g.edges.tolist()} for g in (query, graph))
        kept = len({(partner.get(i), partner.get(k), kind) for i, k, kind in ours} & theirs)
        nodes = 2 * (coupling * affinity).sum() / sum(coupling.shape)
        assert similarity == pytest.approx(0.7 * nodes + 0.3 * 2 * kept / (len(ours) + len(theirs)))
        assert matches.partners(index) == {j: (i, pytest.approx(affinity[i, j])) for i, j in partner.items()}


def test_a_match_does_not_depend_on_the_rest_of_its_batch(monkeypatch):
    query, graphs = shortlist(1, 8)
    graphs.insert(3, aigenc.ConceptGraph([]))
    together = list(TorchMatcher("cpu").match_many(query, graphs))
    monkeypatch.setattr(batched, "_MOST_ENTRIES", 1)
    np.testing.assert_equal(list(TorchMatcher("cpu").match_many(query, graphs)), together)


def test_bad_input_is_refused():
    graph = aigenc.ConceptGraph(np.eye(3), [(0, 2, 0)], ["on"])
    with pytest.raises(aigenc.AigencError, match="device nonesuch"):
        TorchMatcher("nonesuch")
    with pytest.raises(aigenc.AigencError, match="batch_size 0"):
        aigenc.match(graph, graph, TorchMatcher(batch_size=0))
    with pytest.raises(aigenc.AigencError, match="width"):
        TorchMatcher().match_many(graph, [graph, aigenc.ConceptGraph([[1]])])
    with pytest.raises(aigenc.AigencError, match="edge names a node"):
        TorchMatcher().match(graph, graph.replace(features=graph.features[:2]))


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_cuda_agrees_with_the_cpu():
    query, graphs = shortlist(2, 512)
    for asked in query, aigenc.ConceptGraph(query.features):
        cpu, cuda = (TorchMatcher(device).match_many(asked, graphs) for device in ("cpu", "cuda"))
        np.testing.assert_allclose(similarities(cuda), similarities(cpu), atol=1e-9)
        np.testing.assert_equal([match.coupling for match in cuda], [match.coupling for match in cpu])
