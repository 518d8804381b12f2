"""A matcher for long shortlists, which solves them all at once in torch, on a GPU or the CPU."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.devices import find_device
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matching import annealing
from aigenc_wrappers.matching.affinity import TINY, UNMATCHED_COST
from aigenc_wrappers.matching.base import Match, Matcher, Matches
from aigenc_wrappers.matching.batch import Batch, batch_of, number_batch_kinds
from aigenc_wrappers.matching.jit import Array
from aigenc_wrappers.matching.limits import check_comparable
from aigenc_wrappers.matching.problem import reported, term_weights
from aigenc_wrappers.matching.wiring import DANGLING_EDGE

_MOST_ENTRIES = 1 << 24  # In one tensor, which is then 128 MB. A longer list is solved in parts.
_FEATURES_AT_ONCE = 8
_DIGITS = 12  # The last digits of a sum depend on the device, and on the other graphs' sizes.


def work_of_a_match(query: ConceptGraph, n_nodes: int) -> int:
    """About how many multiply-adds it takes to match the query with a graph of this size."""
    n, width = query.features.shape
    return int(n * n_nodes * (width + annealing.STEPS * 2 * len(query.kinds) * (n + n_nodes)))


class TorchMatcher(Matcher):
    """Maximises the objective in `matching.problem` over one-to-one matchings, as `matching.annealing` describes.

    Args:
        device: Where torch runs. With "auto", each call goes to a CUDA GPU if there is one and the work is large.
        batch_size: How many candidates one recall from a large memory matches.
    """

    bounded = True

    def __init__(self, device: str = "auto", batch_size: int = 512) -> None:
        find_device(device)
        self.device, self.batch_size = device, batch_size

    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        return self.match_many(a, [b])[0]

    def match_many(self, query: ConceptGraph, graphs: Sequence[ConceptGraph]) -> Sequence[Match]:
        sizes = np.array([check_comparable(query, graph)[1] for graph in graphs], np.int64)
        n, starts = len(query), sizes.cumsum() - sizes
        similarities, couplings = np.zeros(len(graphs)), np.zeros((n, sizes.sum()))
        affinities = np.zeros(sizes.sum())
        rows = np.flatnonzero(sizes * n)
        if len(rows):
            m, n_layers, width = int(sizes.max()), 2 * len(query.kinds), query.features.shape[1]
            device = find_device(self.device, work=len(rows) * work_of_a_match(query, m))
            at_once = max(_MOST_ENTRIES // (max(n, m) ** 2 * max(n_layers, _FEATURES_AT_ONCE) + m * width), 1)
            for some in np.array_split(rows, -(-len(rows) // at_once)):
                part = [graphs[row] for row in some.tolist()]
                similarities[some], coupling, affinity = _solve(query, part, device)
                graph, node = np.nonzero(np.arange(coupling.shape[2]) < sizes[some, None])
                columns = starts[some][graph] + node
                couplings[:, columns], affinities[columns] = coupling[graph, :, node].T, affinity[graph, node]
        rounded = list(map(reported, similarities.round(_DIGITS).tolist(), n + sizes, strict=True))
        partners = couplings.argmax(axis=0) if n else affinities
        return Matches(rounded, couplings, np.array((partners, affinities)), sizes)


def _solve(query: ConceptGraph, graphs: list[ConceptGraph], device: torch.device) -> tuple[Array, Array, Array]:
    """The similarities, the couplings (graphs, n, m) and each node's affinity to its partner. No graph is empty."""
    kinds, n_kinds = number_batch_kinds(query, graphs)
    one, many = batch_of([query]), batch_of(graphs)
    edges_a, edges_b = _distinct_edges(one, kinds[:1], n_kinds), _distinct_edges(many, kinds[1:], n_kinds)
    used = np.unique(edges_a[:, 3])  # No edge of another kind can be kept.
    n_nodes, n_edges = len(query) + many.sizes[0], len(edges_a) + np.bincount(edges_b[:, 0], minlength=len(graphs))
    weights = list(map(term_weights, n_nodes.tolist(), n_edges.tolist(), strict=True))
    node_gain, edge_gain = torch.tensor(weights, dtype=torch.float64, device=device).T[..., None, None]

    affinity = _affinities(*_features(one, device), *_features(many, device))
    adjacency_a, adjacency_b = _adjacency(one, edges_a, used, device), _adjacency(many, edges_b, used, device)
    similarities, couplings = annealing.solve(node_gain * affinity, edge_gain, adjacency_a[0], adjacency_b)
    return similarities.cpu().numpy(), couplings.cpu().numpy(), (couplings * affinity).sum(1).cpu().numpy()


def _distinct_edges(batch: Batch, kinds: Array, n_kinds: int) -> Array:
    """Rows of graph, source, target and the kind's number."""
    nodes, graph = batch.sizes[0], np.repeat(np.arange(len(kinds)), batch.sizes[1])
    limits = np.column_stack((nodes, nodes, (kinds >= 0).sum(axis=1)))[graph]
    if ((batch.edges < 0) | (batch.edges >= limits)).any():
        raise AigencError(DANGLING_EDGE)
    shape = len(kinds), nodes.max(), nodes.max(), max(n_kinds, 1)
    keys = np.ravel_multi_index((graph, batch.edges[:, 0], batch.edges[:, 1], kinds[graph, batch.edges[:, 2]]), shape)
    return np.column_stack(np.unravel_index(np.unique(keys), shape))


def _adjacency(batch: Batch, edges: Array, kinds: Array, device: torch.device) -> Tensor:
    """(graphs, kinds, nodes, nodes), for these kinds only, which are sorted."""
    graph, source, target, kind = edges[np.isin(edges[:, 3], kinds)].T
    places = torch.as_tensor(np.array((graph, kinds.searchsorted(kind), source, target)), device=device)
    m = int(batch.sizes[0].max())
    adjacency = torch.zeros((batch.sizes.shape[1], len(kinds), m, m), dtype=torch.float64, device=device)
    adjacency[places.unbind()] = 1.0
    return adjacency


def _features(batch: Batch, device: torch.device) -> tuple[Tensor, Tensor]:
    """(graphs, nodes, width), padded with zeros; and which nodes are real."""
    real = np.arange(batch.sizes[0].max()) < batch.sizes[0, :, None]
    features = np.zeros((*real.shape, batch.features.shape[1]), np.float32)
    features[real] = batch.features
    return torch.as_tensor(features, device=device).double(), torch.as_tensor(real, device=device)


def _affinities(features_a: Tensor, real_a: Tensor, features_b: Tensor, real_b: Tensor) -> Tensor:
    """`matching.affinity`, for (graphs, n, m). It is 0 in the padding."""
    (sizes_a, median_a), (sizes_b, median_b) = _sizes(features_a, real_a), _sizes(features_b, real_b)
    floor = torch.minimum(median_a, median_b)
    scale = sizes_a.maximum(floor)[:, :, None] + sizes_b.maximum(floor)[:, None] + TINY
    distance = torch.zeros_like(scale)
    for a, b in zip(features_a.split(_FEATURES_AT_ONCE, -1), features_b.split(_FEATURES_AT_ONCE, -1), strict=True):
        distance += (a[:, :, None] - b[:, None]).square_().square_().sum(-1)
    return (1 - (distance / scale).sqrt() * (1 / UNMATCHED_COST)).clamp(min=0) * real_b[:, None]


def _sizes(features: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Each node's, and each graph's lower median."""
    sizes = features.square().square().sum(-1)
    middle = (real.sum(1, keepdim=True) - 1) // 2
    return sizes, sizes.masked_fill(~real, torch.inf).sort(1).values.gather(1, middle)
