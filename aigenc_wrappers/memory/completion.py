"""Completion: supplementing the present graph from the situations that match it (the paper's algorithm 3)."""

import functools
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.memory.recall import Recall
from aigenc_wrappers.memory.recollection import recollect


class Completer(ABC):
    """Decides what a recall adds to a graph."""

    @abstractmethod
    def complete(self, graph: ConceptGraph, recall: Recall) -> ConceptGraph:
        """The graph with more nodes and edges after its own, marked as recalled, or with options' recollections set."""


class ReturnsCompleter(Completer):
    """Carries remembered returns onto the options, and adds no node or edge."""

    def complete(self, graph: ConceptGraph, recall: Recall) -> ConceptGraph:
        recollections = recollect(recall.neighbours)
        options = [
            option.ranked(option.repeats, option.priority, recollection)
            if (recollection := recollections.get(recall.key_of(graph, option)))
            else option
            for option in graph.options
        ]
        return graph.replace(options=tuple(options))


class UnionCompleter(ReturnsCompleter):
    """Also adds the nodes and edges that the union of the matches has and the present graph lacks.

    Unmatched nodes with equal features become one recalled node. The most similar match's additions come first.
    """

    def complete(self, graph: ConceptGraph, recall: Recall) -> ConceptGraph:
        features, edges = _union(_RecallKey(recall, graph.kinds))
        # A situation's node stands for the last of the graph's nodes in its class.
        nodes = list(range(len(recall.situation.graph)))
        for node, situation_node in enumerate(recall.classes):
            nodes[situation_node] = node
        numbers = np.array([*nodes, *range(len(graph), len(graph) + len(features))], np.int32)
        edges = edges.copy()
        edges[:, :2] = numbers[edges[:, :2]]
        return super().complete(graph, recall).with_recalled(features, edges)


class _RecallKey:
    """A recall as a cache key. It keeps its neighbours alive, so that no others can take their ids."""

    def __init__(self, recall: Recall, kinds: tuple[str, ...]) -> None:
        self.present, self.neighbours, self.kinds = recall.situation.graph, tuple(recall.neighbours), kinds
        self._key = recall.situation.id, kinds, *map(id, self.neighbours)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _RecallKey) and self._key == other._key


@functools.lru_cache(maxsize=512)
def _union(matches: _RecallKey) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """The nodes and edges that the present situation lacks, the new nodes numbered after its own."""
    present = matches.present
    kind_index = {kind: index for index, kind in enumerate(matches.kinds)}
    edges = dict.fromkeys((a, b, kind_index[present.kinds[kind]]) for a, b, kind in present.edges.tolist())
    n_nodes, n_edges = len(present), len(edges)
    new_nodes: dict[bytes, int] = {}
    for remembered, pairing in matches.neighbours:
        stored, partners = remembered.situation.graph, pairing.partners
        nodes = [
            partners[node][0]
            if node in partners
            else new_nodes.setdefault(stored.features[node].tobytes(), n_nodes + len(new_nodes))
            for node in range(len(stored))
        ]
        kinds = [kind_index.get(kind) for kind in stored.kinds]
        for source, target, stored_kind in stored.edges.tolist():
            if (kind := kinds[stored_kind]) is not None:
                edges[nodes[source], nodes[target], kind] = None
    features = np.frombuffer(b"".join(new_nodes), np.float32).reshape(len(new_nodes), present.features.shape[1])
    return features, np.array(list(edges)[n_edges:], np.int32).reshape(-1, 3)
