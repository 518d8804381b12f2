"""A matcher by graph edit distance: the cheapest edits that turn one graph into the other.

Deleting or inserting a node costs 1, and an edge `EDGE_COST`. Replacing a node costs 2 * (1 - affinity), and nodes of
affinity 0 never replace each other. With `worst` the cost of deleting all of one graph and inserting all of the other,

    similarity = 1 - distance / worst
"""

from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from aigenc_wrappers import ConceptGraph, Match, Matcher, hookimpl
from aigenc_wrappers.matching import node_affinity

EDGE_COST = 0.5
_TINY = 1e-9

Edges = set[tuple[int, int, str]]
Partners = dict[int, int]


@hookimpl
def aigenc_matchers() -> dict[str, Callable[[], Matcher]]:
    return {"ged": EditDistanceMatcher}


class EditDistanceMatcher(Matcher):
    """Finds an edit path by linear assignment. On small graphs, networkx then searches for the cheapest.

    Args:
        exact_nodes: The distance is exact if neither graph has more nodes than this, and otherwise may be too large.
            The search takes exponential time. A timeout would bound it too, but would make runs unrepeatable.
    """

    def __init__(self, exact_nodes: int = 5) -> None:
        self.exact_nodes = exact_nodes

    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        if _order(b) < _order(a):  # so that ties break the same way in both directions
            similarity, coupling = self.match(b, a)
            return Match(similarity, coupling.T)
        edits = _Edits(a, b)
        partners, lower_bound = edits.assign()
        if max(len(a), len(b)) <= self.exact_nodes and edits.cost(partners) > lower_bound + _TINY:
            partners = edits.improve(partners)
        coupling = np.zeros((len(a), len(b)))
        coupling[list(partners), list(partners.values())] = 1
        return Match(1 - edits.cost(partners) / edits.worst if edits.worst else 1.0, coupling)


class _Edits:
    """The edit paths between two graphs. A path is given by the nodes that it keeps, and their partners."""

    def __init__(self, a: ConceptGraph, b: ConceptGraph) -> None:
        self.affinity = node_affinity(a, b)
        self.edges_a, self.edges_b = _edges(a), _edges(b)
        self.worst = len(a) + len(b) + EDGE_COST * (len(self.edges_a) + len(self.edges_b))

    def cost(self, partners: Partners) -> float:
        kept = sum((partners.get(tail), partners.get(head), kind) in self.edges_b for tail, head, kind in self.edges_a)
        return self.worst - 2 * (sum(self.affinity.item(pair) for pair in partners.items()) + EDGE_COST * kept)

    def assign(self) -> tuple[Partners, float]:
        """A good path, and a cost that none can beat: each pair is credited with every edge that it might keep."""
        n_a, n_b = self.affinity.shape
        savings = 2 * self.affinity
        degrees_a, degrees_b = _degrees(self.edges_a, n_a), _degrees(self.edges_b, n_b)
        for end in sorted(degrees_a.keys() & degrees_b.keys()):
            savings += EDGE_COST * np.minimum.outer(degrees_a[end], degrees_b[end])
        savings *= self.affinity > 0
        # Ties go to the diagonal, so that a symmetric graph is at distance 0 from itself.
        rows, columns = linear_sum_assignment(savings + _TINY * np.eye(n_a, n_b), maximize=True)
        partners = {i: j for i, j in zip(rows.tolist(), columns.tolist(), strict=True) if self.affinity[i, j] > 0}
        return partners, self.worst - savings[rows, columns].sum()

    def improve(self, partners: Partners) -> Partners:
        """The cheapest path. The given one prunes the search."""

        def replace_node(old: dict[str, Any], new: dict[str, Any]) -> float:
            affinity = self.affinity.item(old["index"], new["index"])
            return 2 * (1 - affinity) + replace_edges(old, new) if affinity else self.worst + 1

        def replace_edges(old: dict[str, Any], new: dict[str, Any]) -> float:
            return EDGE_COST * len(old["kinds"] ^ new["kinds"])

        def add_or_drop_node(node: dict[str, Any]) -> float:
            return 1 + add_or_drop_edges(node)

        def add_or_drop_edges(edge: dict[str, Any]) -> float:
            return EDGE_COST * len(edge["kinds"])

        n_a, n_b = self.affinity.shape
        for path, _, _ in nx.optimize_edit_paths(
            _digraph(self.edges_a, n_a),
            _digraph(self.edges_b, n_b),
            node_subst_cost=replace_node,
            node_del_cost=add_or_drop_node,
            node_ins_cost=add_or_drop_node,
            edge_subst_cost=replace_edges,
            edge_del_cost=add_or_drop_edges,
            edge_ins_cost=add_or_drop_edges,
            upper_bound=self.cost(partners) - _TINY,
        ):
            partners = {i: j for i, j in path if i is not None and j is not None}
        return partners


def _order(graph: ConceptGraph) -> tuple[Any, ...]:
    return len(graph), graph.features.tobytes(), graph.edges.tobytes(), graph.kinds


def _edges(graph: ConceptGraph) -> Edges:
    return {(tail, head, graph.kinds[kind]) for tail, head, kind in graph.edges.tolist()}


def _degrees(edges: Edges, n_nodes: int) -> dict[tuple[str, int], NDArray[np.float64]]:
    """Every node's degree, by kind and direction."""
    degrees = {(kind, end): np.zeros(n_nodes) for kind in {kind for _, _, kind in edges} for end in (0, 1)}
    for tail, head, kind in edges:
        degrees[kind, 0][tail] += 1
        degrees[kind, 1][head] += 1
    return degrees


def _digraph(edges: Edges, n_nodes: int) -> nx.DiGraph:
    """Parallel edges become one set of kinds, and self-loops a set on their node, which leaves less to search."""
    graph = nx.DiGraph()
    graph.add_nodes_from((node, {"index": node, "kinds": set()}) for node in range(n_nodes))
    for tail, head, kind in sorted(edges):
        if tail != head:
            graph.add_edge(tail, head)
        holder = graph.nodes[tail] if tail == head else graph.edges[tail, head]
        holder.setdefault("kinds", set()).add(kind)
    return graph
