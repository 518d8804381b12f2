"""Completion: supplementing the present graph from the situations that match it (the paper's algorithm 3)."""

from abc import ABC, abstractmethod

import numpy as np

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
        options = []
        for option in graph.options:
            recollection = recollections.get(recall.key_of(graph, option))
            options.append(option if recollection is None else option._replace(recollection=recollection))
        return graph.replace(options=tuple(options))


class UnionCompleter(ReturnsCompleter):
    """Also adds the nodes and edges that the union of the matches has and the present graph lacks.

    Unmatched nodes with equal features become one recalled node. The most similar match's additions come first.
    """

    def complete(self, graph: ConceptGraph, recall: Recall) -> ConceptGraph:
        graph = super().complete(graph, recall)
        classes = recall.classes
        member = {situation_node: node for node, situation_node in enumerate(classes)}
        kind_index = {kind: index for index, kind in enumerate(graph.kinds)}
        present_edges = {(member[classes[a]], member[classes[b]], kind) for a, b, kind in graph.edges.tolist()}
        new_nodes: dict[bytes, int] = {}
        new_edges: dict[tuple[int, int, int], None] = {}
        for remembered, pairing in recall.neighbours:
            stored = remembered.situation.graph
            nodes = [
                member[pairing.partners[node][0]]
                if node in pairing.partners
                else new_nodes.setdefault(stored.features[node].tobytes(), len(graph) + len(new_nodes))
                for node in range(len(stored))
            ]
            kinds = [kind_index.get(kind) for kind in stored.kinds]
            for source, target, stored_kind in stored.edges.tolist():
                kind = kinds[stored_kind]
                if kind is not None and (edge := (nodes[source], nodes[target], kind)) not in present_edges:
                    new_edges[edge] = None
        features = np.frombuffer(b"".join(new_nodes), dtype=np.float32).reshape(len(new_nodes), graph.features.shape[1])
        return graph.with_recalled(features, list(new_edges))
