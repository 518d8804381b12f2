"""The compiled search for the decision tree that describes some labels in the fewest nats."""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]

MAX_NODES = 127
LEAF = -1
# The prior: an action does nothing at all in most contexts, and in the few others it mostly works, and in one way.
_WORKS, _FAILS, _EACH_EFFECT, _NATS_PER_EFFECT = 4.0, 0.4, 1e-4, 7.0
_MOSTLY, _LEAST_GAIN, _FEW_VARIABLES = 0.6, 2.0, 4


@njit(cache=True)
def _leaf_cost(counts: Array) -> float:
    """Minus the log of the labels' marginal likelihood. Label 0 is that nothing happened."""
    effects, cost, kinds = 0.0, _NATS_PER_EFFECT, len(counts) - 1
    for label in range(1, len(counts)):
        effects += counts[label]
        cost -= math.lgamma(counts[label] + _EACH_EFFECT) - math.lgamma(_EACH_EFFECT)
    if effects == 0:
        return 0.0
    cost += math.lgamma(effects + kinds * _EACH_EFFECT) - math.lgamma(kinds * _EACH_EFFECT)
    cost -= math.lgamma(effects + _WORKS) + math.lgamma(counts[0] + _FAILS) + math.lgamma(_WORKS + _FAILS)
    return cost + math.lgamma(effects + counts[0] + _WORKS + _FAILS) + math.lgamma(_WORKS) + math.lgamma(_FAILS)


@njit(cache=True)
def _entropy(counts: Array, less: Array) -> tuple[float, float]:
    """Of the counts less some others: their entropy times their total, and that total."""
    nats, total = 0.0, 0.0
    for label in range(len(counts)):
        count = counts[label] - less[label]
        if count > 0:
            nats -= count * math.log(count)
            total += count
    return nats + total * math.log(max(total, 1.0)), total


@njit(cache=True)
def grow(
    states: Array, labels: Array, weights: Array, among: Array, nodes: Array, counts: Array, table: Array, price: float
) -> float:
    """Split greedily by entropy, then prune the splits that do not save their `price`. Returns the tree's cost.

    Args:
        states, labels, weights: (rows, variables), (rows,) and (rows,).
        among: The variables that may be tested.
        nodes: (MAX_NODES, 3), filled with each node's variable or LEAF, the value that it asks for, and its child for
            yes, which that for no follows.
        counts: (MAX_NODES, labels) of zeros, filled with each node's weights.
        table: (variables in `among`, values, labels), to work in.
    """
    node_of, none = np.zeros(len(labels), np.int64), np.zeros(counts.shape[1])
    costs = np.zeros(MAX_NODES)
    node, n_nodes = 0, 1
    while node < n_nodes:
        nodes[node, 0] = LEAF
        table.fill(0.0)
        for row in range(len(labels)):
            if node_of[row] == node:
                counts[node, labels[row]] += weights[row]
                for place in range(len(among)):
                    table[place, states[row, among[place]], labels[row]] += weights[row]
        costs[node] = _leaf_cost(counts[node])
        whole, total = _entropy(counts[node], none)
        # A rare effect may take several weak splits to corner. The rare failures of a usual one are mostly chance.
        best = -1e-9
        for label in range(1, counts.shape[1]):
            if counts[node, label] > _MOSTLY * total and len(among) > _FEW_VARIABLES:
                best = _LEAST_GAIN
        if whole > 1e-9 and n_nodes < MAX_NODES:
            for place in range(len(among)):
                for value in range(table.shape[1]):
                    yes, share = _entropy(table[place, value], none)
                    gain = whole - yes - _entropy(counts[node], table[place, value])[0]
                    effects = share - table[place, value, 0]
                    if gain > _LEAST_GAIN and (effects == 0 or effects == total - counts[node, 0]):
                        gain += _NATS_PER_EFFECT  # which is saved by leaving all the effects on one side
                    if 0 < share < total and gain > best + 1e-10:
                        best = gain
                        nodes[node, 0], nodes[node, 1], nodes[node, 2] = among[place], value, n_nodes
        if nodes[node, 0] != LEAF:
            for row in range(len(labels)):
                if node_of[row] == node:
                    node_of[row] = n_nodes + (states[row, nodes[node, 0]] != nodes[node, 1])
            n_nodes += 2
        node += 1
    for node in range(n_nodes - 1, -1, -1):
        if nodes[node, 0] != LEAF:
            split = price + costs[nodes[node, 2]] + costs[nodes[node, 2] + 1]
            if split < costs[node]:
                costs[node] = split
            else:
                nodes[node, 0] = LEAF
    return costs[0]
