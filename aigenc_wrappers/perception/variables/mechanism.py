"""What one action does: its evidence, and the trees that follow from that."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.perception.variables.growing import Array
from aigenc_wrappers.perception.variables.reading import State
from aigenc_wrappers.perception.variables.trees import Leaf, Tree

MAX_ROWS = 512
PAYOFF = -1
"""Stands among the variables for the reward and the ending, which have a tree too."""
_PAYOFF_FORMAT = struct.Struct("<d?")
_MOST_PAYOFFS = 8

Row = bytes
"""A state, the next state, the reward, and whether the episode terminated."""


def row_of(before: State, after: State, reward: float, terminated: bool) -> Row:
    return before + after + _PAYOFF_FORMAT.pack(reward + 0.0, terminated)


def row_width(n_variables: int) -> int:
    return 2 * n_variables + _PAYOFF_FORMAT.size


class Payoff(NamedTuple):
    reward: float
    ends: bool


class Prediction(NamedTuple):
    """What an action brings if it works."""

    state: State
    payoff: Payoff
    chance: float


class Evidence(NamedTuple):
    states: Array
    weights: Array
    labels: dict[int, Array]
    """For each variable that has ever changed, its rise modulo its size. For `PAYOFF`, a place in `payoffs`."""
    payoffs: list[Payoff]
    """The first is the commonest that does not end an episode."""


class Mechanism:
    """It never changes, so a memory and its episodes share it. A variable with no tree has never been changed by it.

    A tree's label is a rise modulo the variable's size, so that one leaf covers a toggle or a step along a line.
    """

    def __init__(self, sizes: tuple[int, ...], rows: dict[Row, int]) -> None:
        self.sizes, self.rows = sizes, rows
        self.tries = sum(rows.values())

    def __reduce__(self) -> tuple[type[Mechanism], tuple[object, ...]]:
        return Mechanism, (self.sizes, self.rows)

    def extended(self, rows: Iterable[Row]) -> Mechanism:
        counts = dict(self.rows)
        for row in rows:
            counts[row] = counts.get(row, 0) + 1
        longer = Mechanism(self.sizes, counts)
        return longer if len(counts) <= MAX_ROWS else longer._thinned()

    def _thinned(self) -> Mechanism:
        """Three quarters of the room. The commonest leaves lose rows from their middle, so rare cases stay."""
        groups = defaultdict(list)
        for row in self.rows:
            groups[tuple(id(tree.leaf(row)) for tree in self.trees.values())].append(row)
        from_an_end = {row: min(i, len(group) - 1 - i) for group in groups.values() for i, row in enumerate(group)}
        kept = set(sorted(self.rows, key=from_an_end.__getitem__)[: 3 * MAX_ROWS // 4])
        return Mechanism(self.sizes, {row: count for row, count in self.rows.items() if row in kept})

    @cached_property
    def evidence(self) -> Evidence:
        n = len(self.sizes)
        table = np.frombuffer(b"".join(self.rows), np.uint8).reshape(-1, row_width(n))
        states, after = table[:, :n].copy(), table[:, n : 2 * n]
        weights = np.fromiter(self.rows.values(), np.float64, len(table))
        labels = {
            variable: (after[:, variable].astype(np.int64) - states[:, variable]) % self.sizes[variable]
            for variable in np.flatnonzero((states != after).any(axis=0)).tolist()
        }
        kinds, payoffs = _payoffs(table[:, 2 * n : -1].copy().view("<f8")[:, 0], table[:, -1] > 0, weights)
        return Evidence(states, weights, labels | ({PAYOFF: kinds} if len(payoffs) > 1 else {}), payoffs)

    @cached_property
    def trees(self) -> dict[int, Tree]:
        states, weights, labels, _ = self.evidence
        return {variable: Tree(states, column, weights, self.sizes) for variable, column in labels.items()}

    @cached_property
    def effects(self) -> list[tuple[int, Leaf]]:
        """The leaves in which something has happened, each with its tree's variable."""
        return [(variable, leaf) for variable, tree in self.trees.items() for leaf in tree.leaves if leaf.label]

    @cached_property
    def tried_in(self) -> frozenset[State]:
        return frozenset(row[: len(self.sizes)] for row in self.rows)

    @cached_property
    def final(self) -> set[int]:
        """The variables that it has changed only as an episode ended."""
        _, _, labels, payoffs = self.evidence
        if PAYOFF not in labels:
            return set()
        goes_on = ~np.array([payoff.ends for payoff in payoffs])[labels[PAYOFF]]
        return {variable for variable, column in labels.items() if not column[goes_on].any()}

    @cached_property
    def unexplained(self) -> Array:
        """Which rows went neither as predicted nor as a plain failure, in which nothing happens."""
        states, _, labels, _ = self.evidence
        happened, differs = np.zeros((2, len(states)), bool)
        for variable, tree in self.trees.items():
            happened |= labels[variable] > 0
            differs |= labels[variable] != tree.predict(states)
        return happened & differs

    @cached_property
    def n_unexplained(self) -> int:
        return int(self.evidence.weights @ self.unexplained)

    def mean_reward(self, state: Sequence[int]) -> float:
        payoffs = self.evidence.payoffs
        if PAYOFF not in self.trees:
            return payoffs[0].reward
        leaf = self.trees[PAYOFF].leaf(state)
        return math.sumprod(leaf.weights, [payoff.reward for payoff in payoffs]) / leaf.tries

    def predict(self, state: Sequence[int]) -> Prediction:
        after, payoff, chance = bytearray(state), 0, 1.0
        for variable, tree in self.trees.items():
            leaf = tree.leaf(state)
            if leaf.expected:
                chance = min(chance, leaf.chance)
                if variable == PAYOFF:
                    payoff = leaf.label
                else:
                    after[variable] = (after[variable] + leaf.label) % self.sizes[variable]
        return Prediction(bytes(after), self.evidence.payoffs[payoff], chance)


def _payoffs(rewards: Array, ends: Array, weights: Array) -> tuple[Array, list[Payoff]]:
    """Each row's kind of payoff, and the kinds. Past a few distinct rewards, neighbouring ones share a kind."""
    if not ends.any() and (rewards == rewards[:1]).all():
        return ends, [Payoff(float(rewards[0]) if len(rewards) else 0.0, False)]
    distinct, ranks = np.unique(rewards, return_inverse=True)
    grades = ranks * _MOST_PAYOFFS // max(len(distinct), _MOST_PAYOFFS)
    if ends.any() and not ends.all():
        grades[ends] = _clusters(rewards[ends])  # a prize that varies, as with the time taken, is still one prize
    codes, kinds = np.unique(2 * grades + ends, return_inverse=True)
    totals, ending = np.bincount(kinds, weights), codes % 2 > 0
    payoffs = list(map(Payoff, (np.bincount(kinds, weights * rewards) / totals).tolist(), ending.tolist(), strict=True))
    if ending.all():
        return kinds + 1, [Payoff(0.0, False), *payoffs]
    usual = int(np.argmax(totals * ~ending))
    return (kinds - usual) % len(payoffs), payoffs[usual:] + payoffs[:usual]


def _clusters(rewards: Array) -> Array:
    """Each reward's group. Groups are parted by gaps that are wide beside the range of the rewards and 0."""
    distinct, ranks = np.unique(rewards, return_inverse=True)
    is_wide = np.diff(distinct, prepend=distinct[0]) > np.ptp([0.0, distinct[0], distinct[-1]]) / _MOST_PAYOFFS
    return is_wide.cumsum()[ranks]
