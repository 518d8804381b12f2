"""The concept graph: objects as nodes, relations and affordances as typed, directed edges."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aigenc_wrappers.concepts.option import Option
from aigenc_wrappers.errors import AigencError

if TYPE_CHECKING:
    import networkx as nx


class ConceptGraph:
    """One situation. Treat it as immutable: `replace` makes a changed copy that shares the other arrays.

    Args:
        features: (nodes, width). What each thing is. Matching and memory compare these.
        edges: (edges, 3) integers: source node, target node, index into `kinds`.
        kinds: The names of the edge kinds.
        details: (nodes, width). What the policy sees but matching ignores, such as positions.
        edge_features: (edges, width). The policy sees them; matching compares only an edge's kind.
        ids: A name for each node, which stays with the thing throughout an episode. By default, its index.
        scene: A vector of what belongs to no one node. The policy sees it whole.
        images: Arrays of (channels, height, width), for the policy's convolutional layers.

    Attributes:
        recalled, recalled_edges: Which nodes and edges came from memory.
        blended: Those of the recalled nodes that blending has invented.
        outlook: What followed in similar scenes, as `SceneShape.outlook_width` lists it. Empty if nothing is recalled.
        options: What can be done next.
        rewards: The reward at each primitive step since the last decision.
        relied_on: The ids of the things that those steps used, or None if the perceiver cannot tell.
        rules: Tells apart the versions of the present things' rules, if any has changed. Otherwise 0.
    """

    def __init__(
        self,
        features: ArrayLike,
        edges: ArrayLike = (),
        kinds: Sequence[str] = (),
        *,
        details: ArrayLike | None = None,
        edge_features: ArrayLike | None = None,
        ids: Sequence[Hashable] | None = None,
        scene: ArrayLike = (),
        images: Sequence[NDArray[Any]] = (),
    ) -> None:
        self.features = _table("features", features)
        self.kinds = tuple(kinds)
        self.edges = _edge_list(edges, len(self), len(self.kinds))
        self.details = _table("details", details, len(self))
        self.edge_features = _table("edge_features", edge_features, len(self.edges))
        self.ids: tuple[Hashable, ...] = tuple(range(len(self)) if ids is None else ids)
        if len(self.ids) != len(self) or len(set(self.ids)) != len(self):
            raise AigencError(f"The graph has {len(self)} nodes but its ids are {self.ids}. Give each node its own id.")
        has_scene = not isinstance(scene, tuple) or len(scene)
        self.scene = _table("scene", np.reshape(scene, (1, -1)))[0] if has_scene else np.zeros(0, np.float32)
        self.images = tuple(images)
        self.recalled: NDArray[np.bool_] = np.zeros(len(self), dtype=bool)
        self.recalled_edges: NDArray[np.bool_] = np.zeros(len(self.edges), dtype=bool)
        self.blended: tuple[int, ...] = ()
        self.outlook: NDArray[np.float32] = np.zeros(0, np.float32)
        self.options: tuple[Option, ...] = ()
        self.rewards: tuple[float, ...] = ()
        self.relied_on: tuple[Hashable, ...] | None = None
        self.rules = 0

    @classmethod
    def unchecked(
        cls, features: NDArray[np.float32], edges: NDArray[np.int32], kinds: tuple[str, ...], **others: Any
    ) -> ConceptGraph:
        """A graph of contiguous arrays that are known to be valid. It neither checks nor copies them."""
        n_nodes, n_edges = len(features), len(edges)
        if "details" not in others:
            others["details"] = np.zeros((n_nodes, 0), np.float32)
        if "edge_features" not in others:
            others["edge_features"] = np.zeros((n_edges, 0), np.float32)
        others.setdefault("ids", tuple(range(n_nodes)))
        origins = {"recalled": np.zeros(n_nodes, bool), "recalled_edges": np.zeros(n_edges, bool)}
        return _EMPTY.replace(features=features, edges=edges, kinds=kinds, **origins, **others)

    def replace(self, **changes: Any) -> ConceptGraph:
        """A copy with some attributes changed. They are not checked again, because this runs on every step."""
        graph = object.__new__(ConceptGraph)
        graph.__dict__ = self.__dict__ | changes
        return graph

    def with_recalled(self, features: ArrayLike, edges: ArrayLike) -> ConceptGraph:
        """A copy with nodes and edges from memory after its own. Their details and edge features are zero."""
        features, edges = np.asarray(features, np.float32), np.asarray(edges, np.int32)
        graph, n_nodes = self.replace(), len(self.features)
        if n_new := len(features):
            graph.features = np.concatenate((self.features, features))
            graph.details = _padded(self.details, n_new)
            graph.ids += tuple([("recalled", node) for node in range(n_nodes, n_nodes + n_new)])
            graph.recalled = _marked(self.recalled, n_new)
        if n_new := len(edges):
            graph.edges = np.concatenate((self.edges, edges))
            graph.edge_features = _padded(self.edge_features, n_new)
            graph.recalled_edges = _marked(self.recalled_edges, n_new)
        return graph

    def __len__(self) -> int:
        return len(self.features)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConceptGraph) and all(_equal(v, vars(other)[name]) for name, v in vars(self).items())

    def __repr__(self) -> str:
        return f"ConceptGraph({len(self)} nodes, {len(self.edges)} edges, {len(self.options)} options)"

    def to_networkx(self) -> nx.DiGraph:
        """The graph under its node ids. If two edges join the same nodes, the DiGraph is a MultiDiGraph."""
        import networkx as nx

        parallel = len(np.unique(self.edges[:, :2], axis=0)) < len(self.edges)
        graph = nx.MultiDiGraph() if parallel else nx.DiGraph()
        if len(self.scene) or self.images:
            graph.graph.update(scene=self.scene.copy(), images=self.images)
        for node, name in enumerate(self.ids):
            details = {"details": self.details[node].copy()} if self.details.shape[1] else {}
            origin = {"recalled": bool(self.recalled[node]), "blended": node in self.blended}
            graph.add_node(name, features=self.features[node].copy(), **origin, **details)
        for edge, (source, target, kind) in enumerate(self.edges.tolist()):
            features = {"features": self.edge_features[edge].copy()} if self.edge_features.shape[1] else {}
            recalled = bool(self.recalled_edges[edge])
            graph.add_edge(self.ids[source], self.ids[target], kind=self.kinds[kind], recalled=recalled, **features)
        return graph

    @classmethod
    def from_networkx(cls, graph: nx.Graph) -> ConceptGraph:
        """Read nodes that carry `features` and edges that carry `kind` and, optionally, `features`.

        Nodes keep their order. An undirected edge becomes two directed ones.
        """
        nodes = dict(graph.nodes(data=True))
        edges = list(graph.to_directed(as_view=True).edges(data=True))
        for name, data in nodes.items():
            if "features" not in data:
                raise AigencError(f"Node {name!r} has no 'features'. Add it as add_node(name, features=[...]).")
        for source, target, data in edges:
            if not isinstance(data.get("kind"), str):
                raise AigencError(f"Edge {source!r} -> {target!r} has no 'kind'. Add it as add_edge(a, b, kind='on').")
        index = {name: node for node, name in enumerate(nodes)}
        kinds = sorted({data["kind"] for *_, data in edges})
        return cls(
            [np.atleast_1d(data["features"]) for data in nodes.values()],
            [(index[source], index[target], kinds.index(data["kind"])) for source, target, data in edges],
            kinds,
            details=_optional_rows([data.get("details") for data in nodes.values()]),
            edge_features=_optional_rows([data.get("features") for *_, data in edges]),
            ids=list(nodes),
            scene=graph.graph.get("scene", ()),
            images=graph.graph.get("images", ()),
        ).replace(
            recalled=np.array([data.get("recalled", False) for data in nodes.values()], dtype=bool),
            blended=tuple(node for node, data in enumerate(nodes.values()) if data.get("blended")),
            recalled_edges=np.array([data.get("recalled", False) for *_, data in edges], dtype=bool),
        )


def _equal(mine: Any, theirs: Any) -> bool:
    if isinstance(mine, tuple) and mine and isinstance(mine[0], np.ndarray):
        return len(mine) == len(theirs) and all(map(np.array_equal, mine, theirs, strict=False))
    return np.array_equal(mine, theirs) if isinstance(mine, np.ndarray) else bool(mine == theirs)


def _padded(table: NDArray[np.float32], n_more: int) -> NDArray[np.float32]:
    return np.concatenate((table, np.zeros((n_more, table.shape[1]), np.float32)))


def _marked(flags: NDArray[np.bool_], n_more: int) -> NDArray[np.bool_]:
    return np.frombuffer(bytearray(flags) + b"\1" * n_more, bool)


def _optional_rows(rows: list[Any]) -> list[NDArray[Any]] | None:
    """Zeros stand in for the rows that are missing."""
    given = [row for row in rows if row is not None]
    return [np.zeros(np.size(given[0])) if row is None else np.atleast_1d(row) for row in rows] if given else None


def _table(name: str, values: ArrayLike | None, rows: int | None = None) -> NDArray[np.float32]:
    if values is None:
        return np.zeros((rows or 0, 0), dtype=np.float32)
    try:
        with np.errstate(over="ignore"):
            table = np.array(values, dtype=np.float32, order="C")
    except (TypeError, ValueError) as error:
        raise AigencError(f"The graph's {name} must be vectors of numbers, all of one length: {error}") from None
    if table.shape == (0,):
        table = table.reshape(0, 0)
    if table.ndim != 2 or rows not in (None, len(table)):
        expected = f"({'nodes' if rows is None else rows}, width)"
        raise AigencError(f"The graph's {name} have shape {table.shape}. Give them the shape {expected}.")
    if np.count_nonzero(np.isfinite(table)) < table.size:  # quicker than all()
        row = np.argwhere(~np.isfinite(table))[0, 0]
        raise AigencError(
            f"Row {row} of the graph's {name} holds NaN or an infinite value: {table[row]}. "
            "Replace or clip such values first, for example with np.nan_to_num."
        )
    return table


def _edge_list(edges: ArrayLike, n_nodes: int, n_kinds: int) -> NDArray[np.int32]:
    table = np.asarray(edges)
    if table.size == 0:
        return np.zeros((0, 3), dtype=np.int32)
    well_formed = table.ndim == 2 and table.shape[1] == 3 and table.dtype.kind in "iu"
    if not well_formed or np.count_nonzero((table < 0) | (table >= (n_nodes, n_nodes, n_kinds))):
        raise AigencError(
            "Each edge must be three integers (source, target, kind), "
            f"with nodes below {n_nodes} and kinds below {n_kinds}."
        )
    return np.array(table, dtype=np.int32, order="C")


_EMPTY = ConceptGraph(())
