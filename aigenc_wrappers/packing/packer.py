"""Fitting a graph and its options into a layout, least relevant parts last."""

import math
import operator
import struct
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import NO_TARGET, ConceptGraph, Option
from aigenc_wrappers.concepts.spaces import MAX_EDGES, MAX_NODES
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.packing.layout import NODE_FLAGS, PRIORITY_UNIT, SLOT_BOUND, Layout
from aigenc_wrappers.packing.stamp import stamp

_PRIORITY = operator.attrgetter("priority")
_TEN = np.float32(10)


class Packer:
    """Counts whatever it has to drop in `dropped`."""

    def __init__(self, layout: Layout, dropped: Counter[str]) -> None:
        self.layout = layout
        self._dropped, self._stamp_unit = dropped, layout.fields["lineage"].dtype(layout.stamp_unit)
        self._rows = [(name, math.prod(field.shape), np.dtype(field.dtype)) for name, field in layout.fields.items()]
        self._lineage: bytes | None = None
        self._kind_number = {kind: number for number, kind in enumerate(layout.graph.option_kinds, start=1)}

    def fill_slots(self, options: Sequence[Option], rng: np.random.Generator) -> list[Option]:
        """The best options first. If they overflow, the last slot is drawn from the rest, so none is out of reach."""
        if not self.layout.has_options:
            return list(options)
        ranked = sorted(options, key=_PRIORITY, reverse=True)
        last = self.layout.n_slots - 1
        if len(ranked) > last + 1:
            self._dropped["dropped_options"] += len(ranked) - last - 1
            ranked[last:] = [ranked[last + int(rng.random() * (len(ranked) - last))]]
        return ranked

    def pack(
        self, graph: ConceptGraph, slots: Sequence[Option], rewards: Sequence[float], lineage: bytes | None
    ) -> Any:
        """A new observation: SB3 keeps the last one of an episode, so arrays cannot be reused."""
        arrays = {name: np.zeros(size, dtype) for name, size, dtype in self._rows}
        kept = self._write_graph(arrays, graph, slots) if len(graph.features) else None
        if slots:
            best = max(map(_PRIORITY, slots))
            _write(arrays["slot_values"], [value for option in slots for value in _slot_values(option, best)])
        if slots and "slot_links" in arrays:
            links: list[float] = []
            for kind, action, target, *_ in slots:
                node = target if kept is None or target == NO_TARGET else kept.item(target)
                links += self._kind_number[kind], action + 1, node + 1
            _write(arrays["slot_links"], links)
        if "last_option" in arrays:
            arrays["last_option"][: 1 + len(rewards)] = len(rewards), *rewards
        if "scene" in arrays:
            width = len(graph.scene)
            arrays["scene"][:width] = graph.scene
            if len(graph.outlook):
                arrays["scene"][width : width + len(graph.outlook)] = np.arcsinh(graph.outlook) / _TEN
            for number, image in enumerate(graph.images):
                name = f"image{number}"
                arrays[name].reshape(self.layout.fields[name].shape)[:] = image
        if lineage is not None:
            if lineage != self._lineage:
                self._lineage, self._stamp = lineage, stamp(lineage) * self._stamp_unit
            arrays["lineage"] = self._stamp.copy()
        return self.layout.join(arrays)

    def _write_graph(
        self, arrays: dict[str, NDArray[Any]], graph: ConceptGraph, slots: Sequence[Option]
    ) -> NDArray[np.int64] | None:
        nodes, edges, kept = self._fit(graph, slots)
        self._write_nodes(arrays["nodes"].reshape(self.layout.max_nodes, -1), graph, nodes)
        table = graph.edges[edges]
        rows = arrays["edges"][: table.size].reshape(-1, 3)
        rows[:, :2] = table[:, :2] if kept is None else kept[table[:, :2]]
        rows[:, 2] = table[:, 2] + np.where(graph.recalled_edges[edges], 1 + len(graph.kinds), 1)
        features = arrays["edge_features"].reshape(self.layout.max_edges, -1)
        features[: len(table), : graph.edge_features.shape[1]] = graph.edge_features[edges]
        return kept

    def _fit(self, graph: ConceptGraph, slots: Sequence[Option]) -> tuple[Any, Any, NDArray[np.int64] | None]:
        """Indices of the nodes and edges that fit, and each node's new number (-1 if dropped) if any has changed."""
        max_nodes, max_edges = self.layout.max_nodes, self.layout.max_edges
        if len(graph) <= max_nodes and len(graph.edges) <= max_edges:
            return slice(None), slice(None), None
        if self.layout.graph.room is not None:
            self._require_room(graph)
        nodes = np.array(_by_relevance(graph, slots)[:max_nodes])
        kept = np.full(len(graph), -1)
        kept[nodes] = np.arange(len(nodes))
        sources, targets = kept[graph.edges[:, 0]], kept[graph.edges[:, 1]]
        order = np.lexsort((np.maximum(sources, targets), graph.recalled_edges))
        edges = order[np.minimum(sources, targets)[order] >= 0][:max_edges]
        self._dropped["dropped_nodes"] += len(graph) - len(nodes)
        self._dropped["dropped_edges"] += len(graph.edges) - len(edges)
        return nodes, edges, kept

    def _require_room(self, graph: ConceptGraph) -> None:
        max_nodes, max_edges = self.layout.max_nodes, self.layout.max_edges
        own_nodes, own_edges = np.count_nonzero(~graph.recalled), np.count_nonzero(~graph.recalled_edges)
        if own_nodes > max_nodes or own_edges > max_edges:
            raise AigencError(
                f"This observation has {own_nodes} nodes and {own_edges} edges, and there is room for {max_nodes} and "
                f"{max_edges}. Raise wrap's max_nodes or max_edges, to at most {MAX_NODES} and {MAX_EDGES}."
            )

    @staticmethod
    def _write_nodes(out: NDArray[Any], graph: ConceptGraph, nodes: Any) -> None:
        features = graph.features[nodes]
        rows, details_start = out[: len(features)], len(NODE_FLAGS) + features.shape[1]
        rows[:, 0], rows[:, 1] = 1, graph.recalled[nodes]
        if graph.blended:
            rows[np.isin(np.arange(len(graph))[nodes], graph.blended), 1] = -1
        rows[:, len(NODE_FLAGS) : details_start] = features
        rows[:, details_start:] = graph.details[nodes]


def _by_relevance(graph: ConceptGraph, slots: Sequence[Option]) -> list[int]:
    """The slots' targets, blends, other present nodes, the best connected first, then the recalled ones in order."""
    degree = np.bincount(graph.edges[~graph.recalled_edges, :2].ravel(), minlength=len(graph))
    others = np.lexsort((-degree, graph.recalled)).tolist()
    targets = [option.target for option in slots if option.target != NO_TARGET]
    return list(dict.fromkeys([*targets, *graph.blended, *others]))


def _write(row: NDArray[Any], values: list[float]) -> None:
    """For a short list, this takes a fraction of NumPy's time."""
    struct.pack_into(f"{len(values)}{row.dtype.char}", row.data, 0, *values)


def _slot_values(option: Option, best_priority: float) -> Sequence[float]:
    confidence, mean_return, usefulness, harm = option.recollection
    values = (
        (option.priority - best_priority) / PRIORITY_UNIT,
        math.log1p(option.steps) / 2,
        option.untried,
        math.log1p(option.repeats),
        confidence,
        math.asinh(mean_return),
        usefulness,
        harm,
        option.wanted,
    )
    if math.hypot(*values) <= SLOT_BOUND:
        return values
    return [min(max(value, -SLOT_BOUND), SLOT_BOUND) for value in values]
