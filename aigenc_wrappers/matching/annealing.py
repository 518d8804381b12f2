"""The objective of `matching.problem`, for one graph against many, in whole-tensor steps.

There are two starts: a greedy matching by promise, and one by a soft coupling that sharpens as it follows its own
gradient (graduated assignment). Partners are exchanged in both until none gains, and the better is kept.
Tables are (graphs, n, m), in float64, so that devices differ by far less than the noise that breaks ties.
"""

import torch
from torch import Tensor

STEPS = 16
_FIRST_SHARPNESS, _LAST_SHARPNESS = 5.0, 300.0  # As the exponent of a graph's most promising pair. exp(709) overflows.
_BALANCINGS = 3
_SYMMETRY_BREAK, _TIE_BREAK = 1e-3, 1e-9


def solve(node_gains: Tensor, edge_gain: Tensor, adjacency_a: Tensor, adjacency_b: Tensor) -> tuple[Tensor, Tensor]:
    """Each graph's similarity, and its coupling of zeros and ones.

    Args:
        node_gains: What each pair's features add. A pair with 0 is never matched.
        edge_gain: (graphs, 1, 1).
        adjacency_a, adjacency_b: (kinds, n, n) and (graphs, kinds, m, m).
    """
    problem = _Problem(node_gains, edge_gain, adjacency_a, adjacency_b)
    first, second = (problem.exchange(problem.greedy(scores)) for scores in (problem.promise, problem.anneal()))
    first_similarity, second_similarity = problem.similarity(first), problem.similarity(second)
    better = second_similarity > first_similarity + _TIE_BREAK
    return second_similarity.where(better, first_similarity), second.where(better[:, None, None], first)


def _layers(adjacency: Tensor) -> Tensor:
    """One for each kind and direction, without self-loops."""
    arrows = adjacency * (1 - torch.eye(adjacency.shape[-1], dtype=adjacency.dtype, device=adjacency.device))
    return torch.cat((arrows, arrows.mT), -3)


class _Problem:
    def __init__(self, node_gains: Tensor, edge_gain: Tensor, adjacency_a: Tensor, adjacency_b: Tensor) -> None:
        self.allowed, self.edge_gain = node_gains > 0, edge_gain
        self.layers_a, self.layers_b = _layers(adjacency_a), _layers(adjacency_b)
        loops = adjacency_a.diagonal(dim1=-2, dim2=-1).T @ adjacency_b.diagonal(dim1=-2, dim2=-1)
        self.gain = node_gains + edge_gain * loops
        shared = torch.minimum(self.layers_a.sum(-1)[:, :, None], self.layers_b.sum(-1)[:, :, None]).sum(1)
        self.promise = self.gain + 0.5 * edge_gain * shared
        # From 0 to 1, by the nodes' numbers alone. It favours equal numbers, so that a graph matches itself.
        i, j = (torch.arange(length, device=node_gains.device) for length in node_gains.shape[1:])
        scrambled = ((i[:, None] * 521 + j + 7) ** 3 % 10_007).double() / 10_007
        self.noise = scrambled.masked_fill(i[:, None] == j, 1.0)

    def support(self, coupling: Tensor) -> Tensor:
        """How many edges each pair would keep."""
        return torch.einsum("glik,gljk->gij", self.layers_a @ coupling[:, None], self.layers_b)

    def similarity(self, coupling: Tensor) -> Tensor:
        return (coupling * (self.gain + 0.5 * self.edge_gain * self.support(coupling))).sum((1, 2))

    def anneal(self) -> Tensor:
        """A coupling that is nearly one-to-one. Sinkhorn's balancing leaves each node a share for having no partner."""
        scale = self.promise.amax((1, 2), keepdim=True).clamp(min=_TIE_BREAK) + 0.5 * self.edge_gain
        growth = (_LAST_SHARPNESS / _FIRST_SHARPNESS) ** (1 / (STEPS - 1))
        scores, columns = self.gain, torch.ones_like(self.gain[:, :1])
        for step in range(STEPS):
            sharpness = _FIRST_SHARPNESS * growth**step
            exponent = sharpness * ((scores / scale).clamp(max=2.0) + _SYMMETRY_BREAK * self.noise)
            weights, columns = exponent.exp() * self.allowed, columns**growth
            for _ in range(_BALANCINGS):
                rows = 1 / (1 + (weights * columns).sum(2, keepdim=True))
                columns = 1 / (1 + (weights * rows).sum(1, keepdim=True))
            coupling = weights * rows * columns
            scores = self.gain + self.edge_gain * self.support(coupling)
        return coupling

    def greedy(self, scores: Tensor) -> Tensor:
        """Match every pair that is the best of both its row and its column, until no pair is left."""
        coupling, remaining = torch.zeros_like(scores), self.allowed
        scores = scores + _TIE_BREAK * self.noise
        while remaining.any():
            open_scores = scores.masked_fill(~remaining, -1.0)
            chosen = remaining & _best(open_scores, 1) & _best(open_scores, 2)
            coupling += chosen
            remaining = remaining & ~chosen.any(1, keepdim=True) & ~chosen.any(2, keepdim=True)
        return coupling

    def exchange(self, coupling: Tensor) -> Tensor:
        """Make each graph's best move of a node, whose old partner goes to whoever is displaced, until none gains."""
        while True:
            value = (self.gain + self.edge_gain * self.support(coupling)) * self.allowed
            held = value * coupling
            # At [i, j]: whether j's owner may take i's partner, and what that pair is worth.
            inherits, inherited = (coupling @ table.mT @ coupling for table in (self.allowed.double(), value))
            # Edges between the two movers: the old ones are taken off twice, the new ones not yet added.
            to_rival, from_old = self.layers_a @ coupling[:, None], coupling[:, None] @ self.layers_b
            before = (to_rival * from_old).sum(1)
            after = (to_rival * from_old.roll(from_old.shape[1] // 2, 1)).sum(1)
            change = value - held.sum(1, keepdim=True) - held.sum(2, keepdim=True) + inherited
            change = change + self.edge_gain * (before + inherits * after)

            gains = self.allowed & (coupling == 0) & (change > _TIE_BREAK)
            if not gains.any():
                return coupling
            ranked = (change + _TIE_BREAK * self.noise).masked_fill(~gains, -1.0)
            move = (gains & _best(ranked.flatten(1), 1).view_as(gains)).double()
            handed_on = (coupling @ move.mT @ coupling) * self.allowed
            coupling = coupling * (1 - move.sum(1, keepdim=True)) * (1 - move.sum(2, keepdim=True)) + move + handed_on


def _best(scores: Tensor, dim: int) -> Tensor:
    """Marks the first of the greatest along a dimension."""
    places = torch.arange(scores.shape[dim], device=scores.device).view(-1, *[1] * (scores.dim() - dim - 1))
    return places == scores.argmax(dim, keepdim=True)
