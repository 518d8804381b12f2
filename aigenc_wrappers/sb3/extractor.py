"""The graph network, as a Stable-Baselines3 features extractor."""

import math
from typing import Any, NamedTuple

import gymnasium as gym
import torch
from stable_baselines3.common.preprocessing import get_flattened_obs_dim
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from aigenc_wrappers.packing import Layout, layout_of
from aigenc_wrappers.packing.layout import SLOT_VALUES
from aigenc_wrappers.sb3.lineage import LineageGuard
from aigenc_wrappers.sb3.senses import ImageReader, SceneReader, Standardiser
from aigenc_wrappers.sb3.unpadding import Unpadded

_EMPTY_SLOT_PRIORITY = -3.0
_NODES_AT_ONCE = 8192  # on a CPU, larger tensors are mapped afresh for each operation
_RECALLED = slice(SLOT_VALUES.index("confidence"), SLOT_VALUES.index("harm") + 1)


class Packed(NamedTuple):
    """The fields that the graph layers read, each as (batch, rows, columns)."""

    nodes: Tensor
    edges: Tensor
    edge_features: Tensor
    slot_links: Tensor | None = None
    slot_values: Tensor | None = None


def extractor_work(layout: Layout, width: int = 32, rounds: int = 2, slot_width: int = 16) -> float:
    """About how many multiply-adds `GraphExtractor` spends on an observation with no padding."""
    images = layout.graph.scene.images if layout.graph.scene else ()
    work = sum(ImageReader.work(shape) for shape, _ in images)
    if layout.max_nodes:
        work += width * (math.prod(layout.fields["nodes"].shape) + 3 * width * rounds * layout.max_nodes)
        work += width * (math.prod(layout.fields["edge_features"].shape) + 2 * rounds * layout.max_edges)
    return work + (not layout.is_plain) * layout.n_slots * width * (2 * width + len(SLOT_VALUES) + slot_width)


class GraphExtractor(BaseFeaturesExtractor):
    """Message passing over typed edges, both ways. Neither the order of the nodes nor padding changes its output.

    The features are the pooled graph (`width`), a goal env's own keys, the scene, each image's encoding, and then for
    each slot its embedding (`slot_width`) followed by its priority in units of `PRIORITY_UNIT` log-odds. Beside a
    scene, the env's own actions have no embedding, and a graph that can have no node is left out.

    Args:
        width: The size of a node's state.
        rounds: How many times messages are passed.
        slot_width: The size of a slot's embedding.
    """

    def __init__(self, observation_space: gym.Space[Any], width: int = 32, rounds: int = 2, slot_width: int = 16):
        layout = layout_of(observation_space)
        shape, n_slots = layout.graph.scene, layout.n_actions if layout.is_plain else layout.n_slots
        scene = shape and SceneReader(shape, len(SLOT_VALUES[_RECALLED]) * n_slots * layout.is_plain)
        images = [ImageReader(*image) for image in shape.images] if shape else []
        widths = [get_flattened_obs_dim(space) for _, space in layout.goals]
        widths += [width * bool(layout.max_nodes), scene.width if scene else 0, *(image.width for image in images)]
        slot_width = 0 if layout.is_plain else slot_width
        super().__init__(observation_space, sum(widths) + n_slots * (slot_width + 1))
        self.layout, self.width, self.slot_width = layout, width, slot_width
        self.guard, self.scene, self.images = LineageGuard(), scene, nn.ModuleList(images)
        if layout.max_nodes:
            self._build_graph_layers(rounds)

    def _build_graph_layers(self, rounds: int) -> None:
        layout, width = self.layout, self.width
        self._n_details = layout.graph.detail_width if layout.graph.scene else 0
        self.details = Standardiser(self._n_details) if self._n_details else None
        self._n_edge_types = 2 * len(layout.graph.kinds) + 1
        self.node_input = nn.Linear(layout.fields["nodes"].shape[1], width)
        self.edge_type = nn.Embedding(2 * self._n_edge_types, width)
        self.edge_input = nn.Linear(layout.fields["edge_features"].shape[1], width, bias=False)
        self.messages = nn.ModuleList(nn.Linear(width, width) for _ in range(rounds))
        self.updates = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(rounds))
        self.pool = nn.Linear(2 * width, width)
        if layout.is_plain:
            nn.init.normal_(self.edge_type.weight, std=0.5)
            return
        self.option_kind = nn.Embedding(len(layout.graph.option_kinds) + 1, width)
        self.option_action = nn.Embedding(layout.n_actions + 1, width)
        self.slot_input = nn.Linear(2 * width + len(SLOT_VALUES), width)
        self.slot_output = nn.Linear(width, self.slot_width)
        for embedding in (self.edge_type, self.option_kind, self.option_action):
            nn.init.normal_(embedding.weight, std=0.5)

    def forward(self, observations: Any) -> Tensor:
        layout = self.layout
        self.guard(layout.read(observations, "lineage"), layout.stamp_unit)
        features = [observations[key].flatten(1) for key, _ in layout.goals]
        actions = layout.read(observations, "slot_values") if layout.is_plain and layout.n_actions else None
        if self.scene is not None:
            scene = layout.read(observations, "scene")
            if actions is not None:
                scene = torch.cat([scene, actions[..., _RECALLED].flatten(1)], dim=1)
            features.append(self.scene(scene))
        features += [reader(layout.read(observations, f"image{i}")) for i, reader in enumerate(self.images)]
        if actions is not None:
            features.append(actions[..., 0])
        if layout.max_nodes:
            graph = self._graph(observations)
            features = [graph[:, : self.width], *features, graph[:, self.width :]] if features else [graph]
        return torch.cat(features, dim=1) if len(features) > 1 else features[0]

    def _graph(self, observations: Any) -> Tensor:
        """The pooled graph, and then the slots."""
        layout = self.layout
        fields = [layout.read(observations, name) for name in Packed._fields[: 3 if layout.is_plain else 5]]
        if layout.graph.scene is not None:
            fields[0], fields[2] = self._trimmed_and_scaled(fields[0]), fields[2].asinh()
        at_once = max(_NODES_AT_ONCE // fields[0].shape[1], 1)
        if not fields[0].is_cpu or len(fields[0]) <= at_once:
            return self._embed(Packed(*fields))
        blocks = zip(*(field.split(at_once) for field in fields), strict=True)
        return torch.cat([self._embed(Packed(*block)) for block in blocks])

    def _embed(self, packed: Packed) -> Tensor:
        batch = Unpadded(packed.nodes, packed.edges, self._n_edge_types)
        states = self.node_input(packed.nodes.flatten(0, 1).index_select(0, batch.node_rows)).relu_()
        states = self._mix(states, packed, batch)
        summary = batch.graphs.total(states) * batch.share, batch.graphs.maximum(states) * batch.weight
        pooled = self.pool(torch.cat(summary, dim=1)).relu_()
        if packed.slot_links is None or packed.slot_values is None:
            return pooled
        slots = self._slots(packed.slot_links, packed.slot_values, states, pooled, batch)
        return torch.cat([pooled, slots.flatten(1)], dim=1)

    def _mix(self, states: Tensor, packed: Packed, batch: Unpadded) -> Tensor:
        """The nodes' states once they have heard from their neighbours."""
        features = packed.edge_features.flatten(0, 1).index_select(0, batch.edge_rows)
        relations = batch.kinds.spread(self.edge_type.weight).add_(self.edge_input(features))
        for message, update in zip(self.messages, self.updates, strict=True):
            sent = batch.senders.spread(message(states)).add_(relations).relu_()
            received = batch.receivers.total(sent).mul_(batch.scales)
            states = update(torch.cat([states, received], dim=1)).add_(states).relu_()
        return states

    def _trimmed_and_scaled(self, rows: Tensor) -> Tensor:
        """Beside a scene there is far more room than is used, and the details are in the env's own units."""
        rows = rows[:, : max(int((rows[..., 0] > 0.5).sum(dim=1).max()), 1)]
        if self.details is None:
            return rows
        own = (rows[..., 0] > 0.5) & (rows[..., 1] == 0)
        details = torch.zeros_like(rows[..., -self._n_details :])
        details[own] = self.details(rows[..., -self._n_details :][own])
        return torch.cat([rows[..., : -self._n_details], details], dim=2)

    def _slots(self, links: Tensor, values: Tensor, states: Tensor, pooled: Tensor, batch: Unpadded) -> Tensor:
        sizes = self.option_kind.num_embeddings, self.option_action.num_embeddings
        kinds, actions, targets, has_target = batch.slots(links, *sizes)
        targeted = targets.spread(states).mul_(has_target).view(*values.shape[:2], self.width)
        hidden = self.slot_input(torch.cat([values, targeted, pooled[:, None].expand_as(targeted)], 2).flatten(0, 1))
        hidden.add_(kinds.spread(self.option_kind.weight)).add_(actions.spread(self.option_action.weight))
        embeddings = self.slot_output(hidden.relu_()).tanh_().view(*values.shape[:2], self.slot_width)
        filled = links[..., :1] >= 1
        return torch.cat([embeddings * filled, torch.where(filled, values[..., :1], _EMPTY_SLOT_PRIORITY)], dim=2)
