"""Stand-ins for parts of the stack."""

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import aigenc_wrappers as aigenc
from aigenc_wrappers.concepts import PRIMITIVE
from aigenc_wrappers.memory import UnionCompleter
from aigenc_wrappers.wrappers.pack import DEFAULT_SLOTS


class Blindfold(gym.ObservationWrapper):
    """Goes under PackGraph. Takes away what memory says of each option, and every priority, and shuffles them."""

    def __init__(self, env, seed):
        super().__init__(env)
        self.rng = np.random.default_rng(seed)

    def observation(self, graph):
        options = [graph.options[i] for i in self.rng.permutation(len(graph.options))]
        options.sort(key=lambda option: option.kind == PRIMITIVE)  # these stay the first to overflow
        sure = DEFAULT_SLOTS - 1
        slots = self.rng.permutation(min(len(options), sure)).tolist() + list(range(sure, len(options)))
        blank = {"priority": 0.0, "wanted": False, "recollection": aigenc.Recollection()}
        return graph.replace(options=tuple(options[i]._replace(**blank) for i in slots))


class RecallNothing(aigenc.Completer):
    """Leaves only working memory: what this episode has already done."""

    def complete(self, graph, recall):
        return graph


class ShuffledRecall(UnionCompleter):
    """Deals the recollections at random among the options, primitive ones aside."""

    def __init__(self, seed):
        super().__init__()
        self.rng = np.random.default_rng(seed)

    def complete(self, graph, recall):
        graph = super().complete(graph, recall)
        options = list(graph.options)
        places = [i for i, option in enumerate(options) if option.kind != PRIMITIVE]
        for place, source in zip(places, self.rng.permutation(places), strict=True):
            options[place] = options[place]._replace(recollection=graph.options[source].recollection)
        return graph.replace(options=tuple(options))


class MlpExtractor(aigenc.GraphExtractor):
    """An MLP over all nodes and one-hot edges takes the place of message passing. The rest is unchanged."""

    def __init__(self, observation_space, hidden=64):
        super().__init__(observation_space)
        del self.messages, self.updates, self.edge_type, self.edge_input
        fields, max_nodes = self.layout.fields, self.layout.max_nodes
        self._sizes = (max_nodes, max_nodes, self._n_edge_types)
        edge_width = sum(self._sizes) + fields["edge_features"].shape[1]
        inputs = max_nodes * fields["nodes"].shape[1] + self.layout.max_edges * edge_width
        self.mix = nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, max_nodes * self.width))

    def _mix(self, states, packed, batch):
        edges = packed.edges.long()
        columns = [nn.functional.one_hot(edges[..., i], size) for i, size in enumerate(self._sizes)]
        edge_rows = torch.cat([*columns, packed.edge_features], dim=2) * (edges[..., 2:] > 0)
        mixed = self.mix(torch.cat([packed.nodes.flatten(1), edge_rows.flatten(1)], dim=1))
        return (states + mixed.view(-1, self.width)[batch.node_rows]).relu()
