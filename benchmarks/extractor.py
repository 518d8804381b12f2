"""`GraphExtractor` against PyTorch Geometric, forward and backward: python benchmarks/extractor.py

The rival has the same weights and computes the same function, which is checked. Its `Batch` is collated outside the
timing, while ours unpacks the padded arrays and checks the memory's stamp inside it.
"""

import copy
import itertools
import time
from unittest import mock

import numpy as np
import torch
from random_graphs import layout_for, random_batch
from stats import ranged
from timing import column, main
from torch import nn

import aigenc_wrappers as aigenc

# On import, PyG 2.8 scripts two record classes that are not used here, with a function that torch 2.16 has dropped.
with mock.patch("torch.jit.script", lambda cls: cls, create=True):
    from torch_geometric.data import Batch, Data
    from torch_geometric.nn import GINEConv, global_max_pool, global_mean_pool
    from torch_geometric.utils import degree

ROWS = {
    f"{size:,} {graphs} graphs of {nodes} nodes": (size, nodes, graphs)
    for size, nodes, graphs in itertools.product((64, 1024), (8, 32, 128), ("full", "padded"))
}
_SECONDS, _LEAST_REPEATS = 0.4, 2


class Rival(nn.Module):
    """`GINEConv` passes the messages, and PyG pools. The dense layers around them are copies of ours."""

    def __init__(self, ours):
        super().__init__()
        self.layers = copy.deepcopy(ours)
        self.convolution = GINEConv(nn.Identity())

    def forward(self, batch):
        layers, size = self.layers, batch.num_graphs
        states = layers.node_input(batch.x).relu_()
        relations = layers.edge_type(batch.edge_kind) + layers.edge_input(batch.edge_attr)
        scales = degree(batch.edge_index[1], len(states)).clamp_(min=1).rsqrt_()[:, None]
        for message, update in zip(layers.messages, layers.updates, strict=True):
            received = self.convolution((message(states), None), batch.edge_index, relations, (len(states),) * 2)
            states = update(torch.cat([states, received * scales], dim=1)).add_(states).relu_()
        summary = [pool(states, batch.batch, size) for pool in (global_mean_pool, global_max_pool)]
        pooled = layers.pool(torch.cat(summary, dim=1)).relu_()

        targets = states.index_select(0, batch.target_index) * batch.has_target
        wholes = pooled[:, None].expand(-1, len(targets) // size, -1).flatten(0, 1)
        hidden = layers.slot_input(torch.cat([batch.slot_values, targets, wholes], dim=1))
        hidden = hidden.add_(layers.option_kind(batch.slot_kind)).add_(layers.option_action(batch.slot_action))
        slots = torch.cat([layers.slot_output(hidden.relu_()).tanh_(), batch.slot_values[:, :1]], dim=1)
        return torch.cat([pooled, slots.view(size, -1)], dim=1)


def collate(layout, observations):
    """Without the padding, and with each edge both ways. No slot may be empty."""
    names, graphs = ("nodes", "edges", "edge_features", "slot_links", "slot_values"), []
    for nodes, edges, features, links, values in zip(*(layout.read(observations, name) for name in names), strict=True):
        real = edges[:, 2] > 0
        (source, target, kind), links = edges[real].long().T, links.long()
        graph = Data(
            x=nodes[nodes[:, 0] > 0],
            edge_index=torch.stack([torch.cat([source, target]), torch.cat([target, source])]),
            edge_attr=features[real].repeat(2, 1),
            edge_kind=torch.cat([kind, kind + 2 * len(layout.graph.kinds) + 1]),
            slot_kind=links[:, 0],
            slot_action=links[:, 1],
            slot_values=values,
            target_index=(links[:, 2] - 1).clamp(min=0),
            has_target=(links[:, 2:] > 0).float(),
        )
        graphs.append(graph)
    return Batch.from_data_list(graphs)


def both_passes(network, inputs, gradient):
    network.zero_grad()
    start = time.process_time()
    output = network(inputs)
    output.backward(gradient)
    return time.process_time() - start, output


def measure(name, seed):
    """Each side's median milliseconds, from calls that alternate."""
    size, nodes, graphs = ROWS[name]
    torch.manual_seed(seed)
    layout = layout_for(nodes)
    observations = random_batch(layout, size, graphs == "padded", np.random.default_rng(seed))
    ours = aigenc.GraphExtractor(layout.space())
    sides = [(ours, observations), (Rival(ours), collate(layout, observations))]
    gradient = torch.randn(size, ours.features_dim)
    torch.testing.assert_close(*(both_passes(*side, gradient)[1] for side in sides), rtol=1e-4, atol=1e-4)
    gradients = [torch.cat([weight.grad.flatten() for weight in network.parameters()]) for network, _ in sides]
    assert torch.dist(*gradients) < 1e-2 * gradients[0].norm()  # rounding moves a few units across a ReLU's corner
    times = []
    while len(times) < _LEAST_REPEATS or np.sum(times) < _SECONDS:
        times.append([both_passes(*side, gradient)[0] for side in sides])
    return dict(zip(("ours", "pyg"), (1000 * np.median(times, axis=0)).round(2), strict=True))


def cells(runs):
    ours, rival = column(runs, "ours"), column(runs, "pyg")
    return f"{np.median(ours):,.1f}", f"{np.median(rival):,.1f}", ranged(rival / ours, spec=".1f")


if __name__ == "__main__":
    main("extractor", __doc__, ROWS, measure, ("batch", "ours, ms", "PyG, ms", "speed-up"), cells, page="gpu.md")
