"""The compiled loops. Each fills arrays that it is given, which keeps it quick to compile.

Indices are clamped where they are first read, so a random sample of the observation space stays in bounds. An array
may have more columns than a loop uses, and those that it uses are a multiple of `LANES`.
"""

import math

from aigenc_wrappers.matching.jit import Array, jit
from aigenc_wrappers.sb3.fused.lanes import LANES, filled, if_less, load, repeat, store

_DEPTH = 128  # terms summed at a time, so that their rows stay in the cache


@jit
def number_nodes(rows: Array, numbers: Array, places: Array, shares: Array) -> int:
    """Gives each real node a number, with -1 for padding, and its place in the padded batch. Returns their count."""
    count = 0
    for graph in range(rows.shape[0]):
        first = count
        for row in range(rows.shape[1]):
            numbers[graph, row] = -1
            if rows[graph, row, 0] > 0.5:
                numbers[graph, row], places[count] = count, graph * rows.shape[1] + row
                count += 1
        shares[graph] = 1 / max(count - first, 1)
    return count


@jit
def list_edges(padded: Array, numbers: Array, n_kinds: int, edges: Array, degrees: Array) -> int:
    """Lists each real edge as (source, target, kind, its place in the padded batch). Returns their count."""
    count, last = 0, numbers.shape[1] - 1
    for graph in range(padded.shape[0]):
        for row in range(padded.shape[1]):
            if padded[graph, row, 2] > 0:
                source = numbers[graph, min(max(padded[graph, row, 0], 0), last)]
                target = numbers[graph, min(max(padded[graph, row, 1], 0), last)]
                if source >= 0 and target >= 0:
                    edges[count, 0], edges[count, 1] = source, target
                    edges[count, 2] = min(padded[graph, row, 2], n_kinds - 1)
                    edges[count, 3] = graph * padded.shape[1] + row
                    degrees[source] += 1
                    degrees[target] += 1
                    count += 1
    return count


@jit
def resolve_links(links: Array, numbers: Array, n_kinds: int, n_actions: int, rows: Array) -> None:
    """For each slot, the rows of its kind, its action, its target (or -1) and its graph."""
    for graph in range(links.shape[0]):
        for slot in range(links.shape[1]):
            place, target = graph * links.shape[1] + slot, min(links[graph, slot, 2], numbers.shape[1])
            rows[0, place] = min(max(links[graph, slot, 0], 0), n_kinds - 1)
            rows[1, place] = min(max(links[graph, slot, 1], 0), n_actions - 1)
            rows[2, place] = numbers[graph, target - 1] if target > 0 else -1
            rows[3, place] = graph


@jit
def multiply(a: Array, transposed: bool, b: Array, bias: Array, residual: Array, floor: float, out: Array) -> None:
    """max(a @ b + bias + residual, floor), or the same with a.T. The bias is one row. It or the residual may be empty.

    It works on four rows at a time. Where fewer are left, it does the last one over again.
    """
    row_step, term_step = (1, a.shape[1]) if transposed else (a.shape[1], 1)
    last = len(out) - 1
    for first in range(0, len(b), _DEPTH):
        end, begun = min(first + _DEPTH, len(b)), out if first else residual
        least = filled(floor if end == len(b) else -math.inf)
        for r0 in range(0, len(out), 4):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            for i in range(0, min(b.shape[1], out.shape[1]), LANES):
                s0 = s1 = s2 = s3 = load(bias, 0, i) if len(bias) and not first else filled(0)
                if len(begun):
                    s0, s1 = s0 + load(begun, r0, i), s1 + load(begun, r1, i)
                    s2, s3 = s2 + load(begun, r2, i), s3 + load(begun, r3, i)
                for term in range(first, end):
                    factors, at = load(b, term, i), term * term_step
                    s0 = s0 + factors * repeat(a, 0, at + r0 * row_step)
                    s1 = s1 + factors * repeat(a, 0, at + r1 * row_step)
                    s2 = s2 + factors * repeat(a, 0, at + r2 * row_step)
                    s3 = s3 + factors * repeat(a, 0, at + r3 * row_step)
                store(out, r0, i, if_less(s0, least, least, s0))
                store(out, r1, i, if_less(s1, least, least, s1))
                store(out, r2, i, if_less(s2, least, least, s2))
                store(out, r3, i, if_less(s3, least, least, s3))


@jit
def relu_backward(gradient: Array, more: Array, out: Array, of_bias: Array) -> None:
    """Takes `gradient` + `more`, which may be empty, back through the ReLU that gave `out`."""
    zero = filled(0)
    for row in range(len(gradient)):
        for i in range(0, gradient.shape[1], LANES):
            value = load(gradient, row, i) + (load(more, row, i) if len(more) else zero)
            value = if_less(zero, load(out, row, i), value, zero)
            store(gradient, row, i, value)
            store(of_bias, 0, i, load(of_bias, 0, i) + value)


@jit
def send(
    edges: Array,
    features: Array,
    scales: Array,
    weights: Array,
    types: Array,
    sent: Array,
    received: Array,
    of_weights: Array,
    of_types: Array,
    of_sent: Array,
) -> None:
    """Adds each edge's two messages to the second half of their receivers' rows in `received`.

    Backward, the last three are not empty, and `received` is a gradient. To work a message out again is faster than to
    have kept it.
    """
    width, n_kinds, zero = sent.shape[1], len(types) // 2, filled(0)
    for edge in range(len(edges)):
        place = edges[edge, 3]
        for i in range(0, width, LANES):
            relation = of_relation = zero
            for column in range(len(weights)):
                relation = relation + repeat(features, place, column) * load(weights, column, i)
            for way in range(2):
                sender, receiver, kind = edges[edge, way], edges[edge, 1 - way], edges[edge, 2] + way * n_kinds
                message = load(sent, sender, i) + load(types, kind, i) + relation
                total, scale = load(received, receiver, width + i), filled(scales[receiver])
                if len(of_sent):
                    passed = if_less(zero, message, total * scale, zero)
                    store(of_sent, sender, i, load(of_sent, sender, i) + passed)
                    store(of_types, kind, i, load(of_types, kind, i) + passed)
                    of_relation = of_relation + passed
                else:
                    store(received, receiver, width + i, total + scale * if_less(message, zero, zero, message))
            for column in range(len(of_weights)):
                store(
                    of_weights, column, i, load(of_weights, column, i) + repeat(features, place, column) * of_relation
                )


@jit
def pool(graphs: Array, shares: Array, states: Array, pooled: Array, gradient: Array, of_states: Array) -> None:
    """Each graph's mean state and its greatest, side by side in `pooled`.

    Backward, the last two are not empty. The first node that has a maximum takes its gradient, which is cleared.
    """
    width, zero = states.shape[1], filled(0)
    for node in range(len(states)):
        graph = graphs[node]
        share = filled(shares[graph])
        for i in range(0, width, LANES):
            state, greatest = load(states, node, i), load(pooled, graph, width + i)
            if len(gradient):
                left = load(gradient, graph, width + i)
                taken = share * load(gradient, graph, i) + if_less(state, greatest, zero, left)
                store(of_states, node, i, load(of_states, node, i) + taken)
                store(gradient, graph, width + i, if_less(state, greatest, left, zero))
            else:
                store(pooled, graph, i, load(pooled, graph, i) + share * state)
                store(pooled, graph, width + i, if_less(state, greatest, greatest, state))


@jit
def look_up(table: Array, rows: Array, slots: Array, start: int, backward: bool) -> None:
    """Adds a row of the table to each slot, from column `start`, or backward, the slot to it. Row -1 is skipped."""
    for slot in range(len(rows)):
        row = rows[slot]
        for i in range(0, table.shape[1] if row >= 0 else 0, LANES):
            total = load(table, row, i) + load(slots, slot, start + i)
            if backward:
                store(table, row, i, total)
            else:
                store(slots, slot, start + i, total)
