"""A conditional probability tree: what one action does to one variable, by context."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.perception.variables.growing import LEAF, MAX_NODES, Array, grow

LEAST_CHANCE = 0.2
"""An effect that is rarer in its leaf is not expected: its real conditions are probably still unknown."""
_MOST_REVIEWED = 12

Context = tuple[tuple[int, int], ...]
"""Conditions that all hold. Each is a variable, and the values that it may have as the bits of a number."""


@dataclass(slots=True)
class Leaf:
    context: Context
    label: int
    """Its commonest effect, or 0 if nothing has ever happened in it."""
    chance: float
    """The share of tries that had that effect."""
    tries: float
    weights: list[float]
    """Of each label."""
    expected: int
    """The label, or 0 if it is too rare."""


class Tree:
    """Fitted to rows of states, each with a weight and a label, which is 0 if nothing happened."""

    def __init__(self, states: Array, labels: Array, weights: Array, sizes: Sequence[int]) -> None:
        self._sizes = sizes
        price = 1 + math.log(sum(size - (size == 2) for size in sizes))
        n_labels, labels = int(labels.max()) + 1, labels.astype(np.int64)

        def fit(among: frozenset[int]) -> _Fit:
            nodes, counts = np.zeros((MAX_NODES, 3), np.int64), np.zeros((MAX_NODES, n_labels))
            table = np.empty((len(among), max(sizes), n_labels))
            cost = grow(states, labels, weights, np.array(sorted(among), np.int64), nodes, counts, table, price)
            return _Fit(cost, frozenset(_tested(nodes, 0)), nodes, counts)

        worked = states[labels > 0] if labels.any() else states
        is_steady = (worked == worked[0]).all(axis=0)  # the variables that had one value at every effect
        suspects = partial(_suspects, (states != worked[0]) & is_steady, weights)
        steady = frozenset(np.flatnonzero(is_steady).tolist())
        _, _, nodes, counts = _best_fit(fit, suspects, frozenset(range(len(sizes))), steady)
        self.leaves: list[Leaf] = []
        self._root = self._branch(nodes, counts, 0, {})

    def _branch(self, nodes: Array, counts: Array, node: int, allowed: dict[int, int]) -> _Branch | Leaf:
        variable, value, child = nodes[node].tolist()
        if variable == LEAF:
            weights = counts[node].tolist()
            most = max(weights[1:], default=0.0)
            label = weights.index(most, 1) if most else 0
            context, chance = tuple(sorted(allowed.items())), most / sum(weights)
            expected = label if chance >= LEAST_CHANCE else 0
            self.leaves.append(Leaf(context, label, chance, sum(weights), weights, expected))
            return self.leaves[-1]
        values = allowed.get(variable, (1 << self._sizes[variable]) - 1)
        yes = self._branch(nodes, counts, child, allowed | {variable: 1 << value})
        no = self._branch(nodes, counts, child + 1, allowed | {variable: values & ~(1 << value)})
        return _Branch(variable, value, yes, no)

    def leaf(self, state: Sequence[int]) -> Leaf:
        node = self._root
        while isinstance(node, _Branch):
            node = node.yes if state[node.variable] == node.value else node.no
        return node

    def predict(self, states: Array) -> Array:
        """Each row's expected label."""
        labels = np.zeros(len(states), np.int64)
        for leaf in self.leaves:
            if leaf.expected:
                labels[conditions_met(leaf.context, states).all(axis=1)] = leaf.label
        return labels


@dataclass(slots=True)
class _Branch:
    variable: int
    value: int
    yes: _Branch | Leaf
    no: _Branch | Leaf


class _Fit(NamedTuple):
    cost: float
    parents: frozenset[int]
    nodes: Array
    counts: Array


def _best_fit(
    fit: Callable[[frozenset[int]], _Fit],
    suspects: Callable[[frozenset[int]], list[int]],
    variables: frozenset[int],
    steady: frozenset[int],
) -> _Fit:
    """Greedy splits fall on bystanders where one goes along with the true parents, or where those matter only jointly.

    So the tree is also grown on the `steady` variables alone, which hold every condition of a single context. The
    better is grown again on sets of variables that differ by one from those that it tests, while that helps.
    """
    tried = {variables, steady, frozenset()}
    best = min(map(fit, dict.fromkeys((variables, steady or variables))), key=lambda other: other.cost)
    pool = sorted(variables if len(variables) <= _MOST_REVIEWED else best.parents)
    while len(pool) <= _MOST_REVIEWED:
        changed = (best.parents ^ {variable} for variable in (*pool, *suspects(best.parents)))
        nearby = [among for among in dict.fromkeys((best.parents, *changed)) if among not in tried]
        tried.update(nearby)
        other = min(map(fit, nearby), key=lambda other: other.cost, default=best)
        if other.cost > best.cost - 1e-9:
            break
        best = other
    return best


def _suspects(differs: Array, weights: Array, parents: frozenset[int]) -> list[int]:
    """The steady variable that would explain most of the failures left. `differs` marks where each was otherwise."""
    left = ~differs[:, sorted(parents)].any(axis=1)
    explained = weights[left] @ differs[left]
    return [int(explained.argmax())] if explained.any() else []


def _tested(nodes: Array, node: int) -> set[int]:
    variable, _, child = nodes[node].tolist()
    return set() if variable == LEAF else {variable} | _tested(nodes, child) | _tested(nodes, child + 1)


def holds(context: Context, state: Sequence[int]) -> bool:
    return all(values >> state[variable] & 1 for variable, values in context)


def conditions_met(context: Context, states: Array) -> Array:
    """(rows, conditions) of booleans."""
    variables, values = np.array(context, np.int64).reshape(-1, 2).T
    return (values >> states[:, variables] & 1).astype(bool)
