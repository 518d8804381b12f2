"""A batch of padded graphs as one graph with no padding. Its indices are worked out on the CPU, whatever the device.

Indices are clamped, and an edge to a missing node is left out, so any sample of the observation space passes.
"""

import numpy as np
from torch import Tensor

from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.sb3.groups import Groups, on_device


class Unpadded:
    """An empty graph keeps one node, whose `share` and `weight` are 0.

    Attributes:
        node_rows, edge_rows: Where each node and each message lies among the batch's rows. An edge sends two messages.
        graphs: Of the nodes.
        senders, receivers, kinds: Of the messages. Those against an edge's direction have the kinds from `n_kinds` on.
        scales: For each node, one over the root of its number of messages.
        share, weight: For each graph, one over its number of nodes, and 1.
    """

    def __init__(self, nodes: Tensor, edges: Tensor, n_kinds: int) -> None:
        self._device = device = nodes.device
        self._numbers, rows, graphs, counts = _number_nodes(_as_array(nodes[..., 0]))
        *messages, scales = _list_messages(_as_array(edges), self._numbers, len(rows), n_kinds)
        self.node_rows, self.edge_rows = on_device(rows, device), on_device(messages[0], device)
        self.graphs = Groups(graphs, len(nodes), device)
        self.senders, self.receivers = (Groups(ends, len(rows), device) for ends in messages[1:3])
        self.kinds = Groups(messages[3], 2 * n_kinds, device)
        self.scales, self.share, self.weight = (on_device(column, device) for column in (scales, *counts))

    def slots(self, links: Tensor, n_kinds: int, n_actions: int) -> tuple[Groups, Groups, Groups, Tensor]:
        """The slots by kind, by action and by target, and whether each has a target."""
        *columns, has_target = _read_slots(_as_array(links), self._numbers, n_kinds, n_actions)
        kinds, actions, targets = (
            Groups(column, n, self._device)
            for column, n in zip(columns, (n_kinds, n_actions, len(self.node_rows)), strict=True)
        )
        return kinds, actions, targets, on_device(has_target, self._device)


def _as_array(field: Tensor) -> Array:
    return np.ascontiguousarray(field.numpy(force=True), np.float32)


@jit
def _clamped(value: float, size: int) -> int:
    return int(min(value, size - 1)) if value > 0 else 0


@jit
def _number_nodes(flags: Array) -> tuple[Array, Array, Array, Array]:
    batch, room = flags.shape
    numbers, counts = np.empty((batch, room), np.int64), np.zeros((2, batch, 1), np.float32)
    rows, graphs, n = np.empty(batch * room, np.int64), np.empty(batch * room, np.int64), 0
    for graph in range(batch):
        first = n
        for node in range(room):
            numbers[graph, node] = n if flags[graph, node] > 0.5 else -1
            if flags[graph, node] > 0.5:
                rows[n], graphs[n], n = graph * room + node, graph, n + 1
        if n == first:
            rows[n], graphs[n], n = graph * room, graph, n + 1
        else:
            counts[0, graph, 0], counts[1, graph, 0] = 1 / (n - first), 1
    return numbers, rows[:n], graphs[:n], counts


@jit
def _list_messages(edges: Array, numbers: Array, n_nodes: int, n_kinds: int) -> tuple[Array, ...]:
    batch, room, _ = edges.shape
    table, scales, n = np.empty((4, 2 * batch * room), np.int64), np.zeros((n_nodes, 1), np.float32), 0
    for graph in range(batch):
        for edge in range(room):
            source = numbers[graph, _clamped(edges[graph, edge, 0], numbers.shape[1])]
            target = numbers[graph, _clamped(edges[graph, edge, 1], numbers.shape[1])]
            kind = _clamped(edges[graph, edge, 2], n_kinds)
            if edges[graph, edge, 2] >= 1 and source >= 0 and target >= 0:
                for _ in range(2):
                    table[0, n], table[1, n], table[2, n], table[3, n] = graph * room + edge, source, target, kind
                    scales[target, 0] += 1
                    source, target, kind, n = target, source, kind + n_kinds, n + 1
    for node in range(n_nodes):
        scales[node, 0] = 1 / np.sqrt(max(scales[node, 0], 1))
    return table[0, :n], table[1, :n], table[2, :n], table[3, :n], scales


@jit
def _read_slots(links: Array, numbers: Array, n_kinds: int, n_actions: int) -> tuple[Array, ...]:
    batch, room, _ = links.shape
    table, has_target = np.empty((3, batch * room), np.int64), np.empty((batch * room, 1), np.float32)
    for graph in range(batch):
        for slot in range(room):
            n, target = graph * room + slot, numbers[graph, _clamped(links[graph, slot, 2] - 1.0, numbers.shape[1])]
            table[0, n] = _clamped(links[graph, slot, 0], n_kinds)
            table[1, n], table[2, n] = _clamped(links[graph, slot, 1], n_actions), max(target, 0)
            has_target[n, 0] = links[graph, slot, 2] >= 1 and target >= 0
    return table[0], table[1], table[2], has_target
