"""The forward and backward passes, written out. `GraphExtractor` defines the function, and tests hold them to it.

In torch, a small batch spends most of its time on dispatching some hundred operations, and a large one on padding and
on a tensor for every edge. A name that starts with `of_` is a gradient.
"""

import functools
from collections.abc import Sequence

import numpy as np

from aigenc_wrappers.matching.jit import Array
from aigenc_wrappers.sb3.fused import loops

EMPTY_SLOT_PRIORITY = -3.0
_BLOCK_ROWS = 8192  # of nodes, taken at a time so that their layers stay in the cache
_NOTHING = np.empty((0, 0), np.float32)
_RELU, _LINEAR = 0.0, -np.inf


class Pass:
    """One batch. `backward` leaves what `forward` kept as it is, so it can be called again.

    Args:
        fields: Nodes, edges and edge features, and then any slot links and values, each as (batch, rows, columns).
        weights: Of the node input, edge types, edge input and pooling; then each round's message and update; then,
            with slots, the kinds, actions, slot input and slot output. A bias follows its matrix.
    """

    def __init__(self, fields: Sequence[Array], weights: list[Array]) -> None:
        size = max(_BLOCK_ROWS // fields[0].shape[1], 1)
        parts = [slice(first, first + size) for first in range(0, len(fields[0]), size)]
        self._blocks = [(part, _Block([field[part] for field in fields], weights)) for part in parts]

    def forward(self) -> Array:
        """The pooled graph, and then the slots."""
        outputs = [block.forward() for _, block in self._blocks]
        return np.concatenate(outputs) if len(outputs) > 1 else outputs[0]

    def backward(self, gradient: Array) -> list[Array]:
        """The gradient of each weight."""
        shares = [block.backward(gradient[part]) for part, block in self._blocks]
        return [functools.reduce(np.add, each) for each in zip(*shares, strict=True)]


class _Block:
    def __init__(self, fields: Sequence[Array], weights: list[Array]) -> None:
        has_slots = len(fields) > 3
        self._nodes = _Nodes(fields[0], fields[1], fields[2], weights[:-6] if has_slots else weights)
        self._slots = _Slots(fields[3], fields[4], weights[-6:], self._nodes.numbers) if has_slots else None

    def forward(self) -> Array:
        states, pooled = self._nodes.forward()
        return np.concatenate([pooled, self._slots.forward(states, pooled)] if self._slots else [pooled], axis=1)

    def backward(self, gradient: Array) -> list[Array]:
        of_states = _zeros(*self._nodes.layers[-1].shape)
        of_pooled, of_slots = gradient[:, : of_states.shape[1]].copy(), gradient[:, of_states.shape[1] :]
        later = self._slots.backward(of_slots, of_states, of_pooled) if self._slots else []
        return self._nodes.backward(of_states, of_pooled) + later


class _Nodes:
    """Message passing and pooling. A layer holds the states, and beside them what they receive in the next round."""

    def __init__(self, rows: Array, padded_edges: Array, features: Array, weights: list[Array]) -> None:
        self._input, self._input_bias, self._types, edge_input, self._pool, self._pool_bias = weights[:6]
        self._rounds = [weights[first : first + 4] for first in range(6, len(weights), 4)]
        rows, (batch, max_nodes, _) = np.ascontiguousarray(rows, np.float32), rows.shape
        self.numbers, places = np.empty((batch, max_nodes), np.int64), np.empty(batch * max_nodes, np.int64)
        self._shares = np.empty(batch, np.float32)
        places = places[: loops.number_nodes(rows, self.numbers, places, self._shares)]
        rows = rows.reshape(batch * max_nodes, self._input.shape[1])
        self._rows, self._graphs = rows if len(places) == len(rows) else rows.take(places, axis=0), places // max_nodes

        # The loops check no bounds, so reshaping makes sure that the fields agree in size.
        padded_edges = padded_edges.astype(np.int32, order="C").reshape(batch, features.shape[1], 3)
        edges, degrees = np.empty((padded_edges.size // 3, 4), np.int32), _zeros(len(places))
        count = loops.list_edges(padded_edges, self.numbers, len(self._types) // 2, edges, degrees)
        features = np.ascontiguousarray(features, np.float32).reshape(len(edges), edge_input.shape[1])
        self._wiring = edges[:count], features, 1 / np.sqrt(np.maximum(degrees, 1)), edge_input.T.copy()

    def forward(self) -> tuple[Array, Array]:
        width, n_nodes = len(self._input), len(self._rows)
        self.layers = layers = [_zeros(n_nodes, 2 * width) for _ in self._rounds] + [_empty(n_nodes, width)]
        self._sent: list[Array] = []
        _dense(self._rows, self._input, self._input_bias, _RELU, layers[0])
        for (message, message_bias, update, bias), layer, after in zip(self._rounds, layers, layers[1:], strict=False):
            self._sent.append(_dense(layer, message, message_bias, _LINEAR, _empty(n_nodes, width)))
            loops.send(*self._wiring, self._types, self._sent[-1], layer, _NOTHING, _NOTHING, _NOTHING)
            _dense(layer, update, bias, _RELU, after, residual=layer)
        self._summary = _zeros(len(self._shares), 2 * width)
        loops.pool(self._graphs, self._shares, layers[-1], self._summary, _NOTHING, _NOTHING)
        self._pooled = _dense(self._summary, self._pool, self._pool_bias, _RELU, _empty(len(self._shares), width))
        return layers[-1], self._pooled

    def backward(self, of_states: Array, of_pooled: Array) -> list[Array]:
        layers, (n_nodes, width) = self.layers, of_states.shape
        of_pool = _relu_backward(of_pooled, _NOTHING, self._pooled, self._summary)
        loops.pool(self._graphs, self._shares, layers[-1], self._summary, _product(of_pooled, self._pool), of_states)
        of_types, of_edge_input = _zeros(*self._types.shape), _zeros(*self._wiring[-1].shape)
        of_layer, of_rounds = _NOTHING, list[Array]()
        room, of_sent = _empty(n_nodes, 2 * width), _empty(n_nodes, width)
        for number in reversed(range(len(self._rounds))):
            (message, _, update, _), layer = self._rounds[number], layers[number]
            of_update = _relu_backward(of_states, of_layer, layers[number + 1], layer)
            of_layer, of_these = _product(of_states, update, room), _zeros(*of_types.shape)
            of_sent.fill(0)
            loops.send(*self._wiring, self._types, self._sent[number], of_layer, of_edge_input, of_these, of_sent)
            of_types += of_these
            # Every message has one type, and the bias.
            of_rounds[:0] = _of_matrix(of_sent, layer, width), of_these.sum(axis=0), *of_update
            loops.multiply(of_sent, False, message, _NOTHING, of_states, _LINEAR, of_states)
        of_input = _relu_backward(of_states, of_layer, layers[0], self._rows)
        return [*of_input, of_types, of_edge_input.T.copy(), *of_pool, *of_rounds]


class _Slots:
    def __init__(self, links: Array, values: Array, weights: list[Array], numbers: Array) -> None:
        self._kinds, self._actions, self._input, self._input_bias, self._output, self._output_bias = weights
        links = links.astype(np.int32, order="C").reshape(len(numbers), values.shape[1], 3)
        self._rows = np.empty((4, links.size // 3), np.int64)
        self._values = values.reshape(links.size // 3, values.shape[2])
        loops.resolve_links(links, numbers, len(self._kinds), len(self._actions), self._rows)
        self._unused = (self._rows[0] == 0).nonzero()[0]

    def forward(self, states: Array, pooled: Array) -> Array:
        (n_slots, n_values), width, self._pooled = self._values.shape, len(self._input), pooled
        self._inputs, self._hidden = inputs, hidden = _zeros(n_slots, n_values + width), _zeros(n_slots, width)
        inputs[:, :n_values] = self._values
        shared = _dense(pooled, self._input[:, -width:], self._input_bias, _LINEAR, _empty(*pooled.shape))
        self._look_up((self._kinds, self._actions, states, shared), hidden, inputs, n_values, backward=False)
        loops.multiply(inputs, False, self._input[:, :-width].T.copy(), _NOTHING, hidden, _RELU, hidden)
        sums = _dense(hidden, self._output, self._output_bias, _LINEAR, _empty(n_slots, len(self._output)))
        self._embeddings = np.tanh(sums, out=sums)
        slots = np.concatenate([self._embeddings, inputs[:, :1]], axis=1)
        if len(self._unused):
            slots[self._unused, :-1], slots[self._unused, -1] = 0, EMPTY_SLOT_PRIORITY
        return slots.reshape(len(pooled), -1)

    def backward(self, gradient: Array, of_states: Array, of_pooled: Array) -> list[Array]:
        """Adds to `of_states` and `of_pooled`."""
        of_sums = 1 - np.square(self._embeddings)
        of_sums *= gradient.reshape(len(of_sums), len(self._output) + 1)[:, :-1]
        of_sums[self._unused] = 0
        of_hidden = _product(of_sums, self._output)
        width, (of_own, of_bias) = len(self._input), _relu_backward(of_hidden, _NOTHING, self._hidden, self._inputs)
        of_kinds, of_actions, of_shared = (_zeros(*table.shape) for table in (self._kinds, self._actions, of_pooled))
        of_targets = _product(of_hidden, self._input[:, -2 * width : -width])
        self._look_up((of_kinds, of_actions, of_states, of_shared), of_hidden, of_targets, 0, backward=True)
        loops.multiply(of_shared, False, self._input[:, -width:].copy(), _NOTHING, of_pooled, _LINEAR, of_pooled)
        of_input = np.concatenate([of_own, _of_matrix(of_shared, self._pooled, width)], axis=1)
        of_output = _of_matrix(of_sums, self._hidden, width), np.einsum("ij->j", of_sums)
        return [of_kinds, of_actions, of_input, of_bias, *of_output]

    def _look_up(self, tables: Sequence[Array], hidden: Array, inputs: Array, start: int, backward: bool) -> None:
        """The kind, the action, the target and the pooled graph's part. Only the target has yet to be multiplied."""
        places = (hidden, 0), (hidden, 0), (inputs, start), (hidden, 0)
        for table, rows, (slots, column) in zip(tables, self._rows, places, strict=True):
            loops.look_up(np.ascontiguousarray(table), rows, slots, column, backward)


def _dense(inputs: Array, matrix: Array, bias: Array, floor: float, out: Array, residual: Array = _NOTHING) -> Array:
    loops.multiply(inputs, False, matrix.T.copy(), bias[None], residual, floor, out)
    return out


def _product(gradient: Array, matrix: Array, out: Array | None = None) -> Array:
    out = _empty(len(gradient), matrix.shape[1]) if out is None else out
    loops.multiply(gradient, False, np.ascontiguousarray(matrix), _NOTHING, _NOTHING, _LINEAR, out)
    return out


def _of_matrix(gradient: Array, inputs: Array, n_inputs: int) -> Array:
    out = _zeros(n_inputs, gradient.shape[1])
    loops.multiply(inputs, True, gradient, _NOTHING, _NOTHING, _LINEAR, out)
    return out.T.copy()


def _relu_backward(gradient: Array, more: Array, out: Array, inputs: Array) -> tuple[Array, Array]:
    """The gradients of a layer's matrix and bias. `gradient` becomes that of the layer's sum, before the ReLU."""
    of_bias = _zeros(1, gradient.shape[1])
    loops.relu_backward(gradient, more, out, of_bias)
    return _of_matrix(gradient, inputs, inputs.shape[1]), of_bias[0]


def _zeros(*shape: int) -> Array:
    return np.zeros(shape, np.float32)


def _empty(*shape: int) -> Array:
    return np.empty(shape, np.float32)
