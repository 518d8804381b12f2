"""The items of Sequences and Graphs, as nodes. Their symbols say what they are, and their numbers are details."""

from collections.abc import Callable
from itertools import islice
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import iterate

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.concepts.spaces import MAX_EDGES, MAX_NODES
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.parts import Path, checked, name_of
from aigenc_wrappers.perception.spaces.columns import Columns, Row, Writer

KINDS = ("has", "link")
_HAS, _LINK = range(len(KINDS))
_ROOM_FOR_ONE = 128


class Things:
    """Give `collection` to the scene's `Columns`. What their writers then meet is gathered here, for `graph`."""

    def __init__(self) -> None:
        self._node_columns, self._edge_columns = Columns(self.collection), Columns(self.collection)
        self._n_collections = 0
        self.clear()

    def clear(self) -> None:
        self._nodes: list[Row] = []
        self._edges: list[tuple[tuple[int, int, int], Row]] = []

    def space(self) -> GraphSpace:
        nodes, edges = self._node_columns, self._edge_columns
        return GraphSpace(
            nodes.symbols,
            KINDS,
            detail_width=nodes.numbers,
            edge_feature_width=edges.symbols + edges.numbers,
            room=(0, _ROOM_FOR_ONE, MAX_NODES)[min(self._n_collections, 2)],
        )

    def graph(self) -> ConceptGraph:
        return ConceptGraph(
            [row.symbols for row in self._nodes],
            [edge for edge, _ in self._edges],
            KINDS,
            details=[row.numbers for row in self._nodes],
            edge_features=[np.concatenate([row.symbols, row.numbers]) for _, row in self._edges],
        )

    def collection(self, owner: Columns, space: gym.spaces.Sequence | gym.spaces.Graph, path: Path) -> Writer:
        self._n_collections += 1
        if isinstance(space, gym.spaces.Sequence):
            add = self._adder(owner, space.feature_space, path)
            batch = space.stacked_feature_space if space.stack else None

            def write(value: Any, row: Row) -> None:
                add(_items(batch, value, MAX_NODES - len(self._nodes), path), row)

            return write
        return self._graph_writer(owner, space, path)

    def _adder(self, owner: Columns, space: gym.Space[Any], path: Path) -> Callable[[list[Any], Row], list[int]]:
        """Makes a node of each item, and notes their number in the row that they belong to."""
        count = owner.take_numbers(1, path)
        origin, place = self._node_columns.take_symbols(1, path), self._node_columns.take_numbers(3, path)
        write = self._node_columns.writer(space, (*path, ...))

        def add(items: list[Any], parent: Row) -> list[int]:
            parent.numbers[count] = len(items)
            rows = [Row(self._node_columns, len(self._nodes) + i) for i in range(len(items))]
            nodes = list(range(len(self._nodes), len(self._nodes) + len(rows)))
            self._nodes += rows
            for i, (item, row) in enumerate(zip(items, rows, strict=True)):
                row.symbols[origin], row.numbers[place] = 1, (i, 1 / (1 + i), 1 / (len(items) - i))
                write(item, row)
                if parent.node is not None:
                    self._edges.append(((parent.node, nodes[i], _HAS), Row(self._edge_columns)))
            return nodes

        return add

    def _graph_writer(self, owner: Columns, space: gym.spaces.Graph, path: Path) -> Writer:
        add = self._adder(owner, space.node_space, (*path, "nodes"))
        edges = (*path, "edges")
        write_edge = None if space.edge_space is None else self._edge_columns.writer(space.edge_space, (*edges, ...))

        def write(value: Any, parent: Row) -> None:
            if not isinstance(value, tuple) or len(value) != len(gym.spaces.GraphInstance._fields):
                raise AigencError(f"{name_of(path)} is {value!r:.80}. Its space declares a GraphInstance: send one.")
            nodes = add(_items(space.batch_node_space, value[0], MAX_NODES - len(self._nodes), path), parent)
            links = _links(value[2], len(nodes), MAX_EDGES - len(self._edges), (*path, "edge_links"))
            rows = [Row(self._edge_columns, nodes[source]) for source, _ in links]
            self._edges += [((nodes[a], nodes[b], _LINK), row) for (a, b), row in zip(links, rows, strict=True)]
            if write_edge and links:
                items = _items(space.batch_edge_space, value[1], MAX_EDGES, edges)
                if len(items) != len(links):
                    raise AigencError(f"{name_of(path)} has {len(items)} edges but {len(links)} links. Send as many.")
                for item, row in zip(items, rows, strict=True):
                    write_edge(item, row)

        return write


def _items(batch: gym.Space[Any] | None, value: Any, most: int, path: Path) -> list[Any]:
    try:
        items = list(islice(value if batch is None else iterate(batch, value), most + 1))
    except TypeError, LookupError, ValueError:
        raise AigencError(f"{name_of(path)} is {value!r:.80}, but its space declares a series of items.") from None
    if len(items) > most:
        raise AigencError(_too_large(path))
    return items


def _links(value: Any, n_nodes: int, most: int, path: Path) -> list[list[int]]:
    if value is None or not len(value):
        return []
    if len(value) > most:
        raise AigencError(_too_large(path))
    links = checked(value, (len(value), 2), path)
    if links.dtype.kind not in "iu" or links.min() < 0 or links.max() >= n_nodes:
        raise AigencError(
            f"{name_of(path)} must hold the numbers of nodes, from 0 to {n_nodes - 1}. Correct the links."
        )
    return list(links.tolist())


def _too_large(path: Path) -> str:
    return (
        f"{name_of(path)} takes the observation past the limit of {MAX_NODES} items and {MAX_EDGES:,} edges. "
        "Keep the most relevant, with an observation wrapper under the stack."
    )
