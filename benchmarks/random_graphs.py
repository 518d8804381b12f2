"""Batches of packed observations with random graphs, in the widths that MiniGrid gives."""

from collections import Counter

import numpy as np
import torch

import aigenc_wrappers as aigenc
from aigenc_wrappers.packing import Layout, Packer

SPACE = aigenc.GraphSpace(27, tuple("abcdefgh"), detail_width=11, edge_feature_width=2, bound=1)
SPACE = SPACE.with_option_kinds(tuple("stuvwxyz"))
N_SLOTS, N_ACTIONS, EDGES_A_NODE = 8, 7, 2.25  # PackGraph's defaults
_DISTINCT = 64


def layout_for(max_nodes):
    return Layout(SPACE, max_nodes, int(EDGES_A_NODE * max_nodes), N_SLOTS, N_ACTIONS, has_options=True)


def random_batch(layout, size, padded, rng):
    """As SB3 hands it to an extractor. A padded graph has from one node to all that fit, and an edge for each."""
    packer = Packer(layout, Counter())
    observations = [_observation(packer, padded, rng) for _ in range(min(size, _DISTINCT))]
    rows = np.arange(size) % len(observations)
    return {key: torch.tensor(np.array([each[key] for each in observations])[rows]).float() for key in layout.fields}


def _observation(packer, padded, rng):
    n_nodes = int(rng.integers(1, packer.layout.max_nodes + 1)) if padded else packer.layout.max_nodes
    n_edges = n_nodes if padded else packer.layout.max_edges
    graph = aigenc.ConceptGraph(
        rng.random((n_nodes, SPACE.feature_width)),
        rng.integers(0, (n_nodes, n_nodes, len(SPACE.kinds)), (n_edges, 3)),
        SPACE.kinds,
        details=rng.random((n_nodes, SPACE.detail_width)),
        edge_features=rng.random((n_edges, SPACE.edge_feature_width)),
    )
    links = rng.integers((0, -1, -1), (len(SPACE.option_kinds), N_ACTIONS, n_nodes), (N_SLOTS, 3)).tolist()
    slots = [
        aigenc.Option(SPACE.option_kinds[kind], action, target, priority=-rng.random())
        for kind, action, target in links
    ]
    return packer.pack(graph, slots, (), bytes(6))
