"""The Gymnasium spaces between the wrappers: graphs go up, options come down."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts.graph import ConceptGraph
from aigenc_wrappers.concepts.option import PRIMITIVE, Option
from aigenc_wrappers.concepts.scene import SceneShape
from aigenc_wrappers.errors import AigencError

MAX_NODES = 512  # matching's memory grows with the square of this, and its time with the cube or more
MAX_EDGES = 16 * MAX_NODES
_LARGEST = float(np.finfo(np.float32).max)


class GraphSpace(gym.Space[ConceptGraph]):
    """The fixed widths of a perceiver's graphs.

    Args:
        feature_width, detail_width, edge_feature_width: The columns of the graph's arrays of those names.
        kinds: Every edge kind that may occur.
        bound: No value is larger in size. Up to a bound of 8, observations are packed in half precision.
        room: The nodes that `PackGraph` makes room for by default. Where this is given, it drops none of a graph's own.
    """

    # As defaults of the class, these hold for a space that was saved without them.
    room: int | None = None
    scene: SceneShape | None = None

    def __init__(
        self,
        feature_width: int,
        kinds: Sequence[str] = (),
        *,
        detail_width: int = 0,
        edge_feature_width: int = 0,
        bound: float = np.inf,
        room: int | None = None,
    ) -> None:
        super().__init__()
        self.room = room
        self.feature_width = feature_width
        self.kinds = tuple(kinds)
        self.detail_width = detail_width
        self.edge_feature_width = edge_feature_width
        self.bound = bound
        self.option_kinds: tuple[str, ...] = (PRIMITIVE,)

    def with_option_kinds(self, kinds: Sequence[str]) -> GraphSpace:
        space = copy.copy(self)
        space.option_kinds = tuple(dict.fromkeys((*self.option_kinds, *kinds)))
        return space

    def with_scene(self, scene: SceneShape) -> GraphSpace:
        space = copy.copy(self)
        space.scene, space.bound = scene, np.inf
        return space

    def conform(self, graph: ConceptGraph) -> ConceptGraph:
        """The graph with this space's numbering of edge kinds. Raises if it does not fit."""
        if not isinstance(graph, ConceptGraph):
            raise AigencError(f"Expected a ConceptGraph, not {type(graph).__name__}. Return ConceptGraph(features).")
        if len(graph) > MAX_NODES:
            raise AigencError(f"The graph has {len(graph)} nodes. Keep the {MAX_NODES} most relevant, or fewer.")
        scene = self.scene or SceneShape(0, 0, 0)
        if len(graph.scene) != scene.width or len(graph.images) != len(scene.images):
            raise AigencError("The graph's scene or images are not those of its GraphSpace. Have a Scene set both.")
        widths = {"features": self.feature_width, "details": self.detail_width}
        for name, width in (*widths.items(), ("edge_features", self.edge_feature_width)):
            table = getattr(graph, name)
            if table.shape[1] != width:
                if len(table):
                    raise AigencError(
                        f"The graph's {name} have {table.shape[1]} columns, but its GraphSpace declares {width}. "
                        "Make the two agree."
                    )
                graph = graph.replace(**{name: table.reshape(0, width)})
            elif table.size and not np.abs(table).max() <= min(self.bound, _LARGEST):
                raise AigencError(
                    f"The graph's {name} hold NaN or infinity, or pass the bound of {self.bound} that its GraphSpace "
                    "declares. Clip them, or raise the bound."
                )
        if graph.kinds == self.kinds:
            return graph
        if unknown := set(graph.kinds) - set(self.kinds):
            raise AigencError(f"The edge kinds {sorted(unknown)} are not declared. Add them to the GraphSpace's kinds.")
        edges = graph.edges.copy()
        edges[:, 2] = [self.kinds.index(graph.kinds[kind]) for kind in edges[:, 2]]
        return graph.replace(edges=edges, kinds=self.kinds)

    def contains(self, x: Any) -> bool:
        try:
            self.conform(x)
        except AigencError:
            return False
        return True

    def sample(self, mask: Any = None, probability: Any = None) -> ConceptGraph:
        rng, size = self.np_random, min(self.bound, 1.0)
        n_nodes, scene = int(rng.integers(0, 1 if self.room == 0 else 8)), self.scene or SceneShape(0, 0, 0)
        n_edges = n_nodes if self.kinds else 0
        return ConceptGraph(
            rng.uniform(-size, size, (n_nodes, self.feature_width)),
            rng.integers(0, (n_nodes, n_nodes, len(self.kinds)), (n_edges, 3)) if n_edges else (),
            self.kinds,
            details=rng.uniform(-size, size, (n_nodes, self.detail_width)),
            edge_features=rng.uniform(-size, size, (n_edges, self.edge_feature_width)),
            scene=rng.uniform(0, 1, scene.width),
            images=[np.zeros(shape, np.uint8 if is_bytes else np.float32) for shape, is_bytes in scene.images],
        )

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, GraphSpace) and repr(self) == repr(other)

    def __repr__(self) -> str:
        return (
            f"GraphSpace({self.feature_width}, {self.kinds}, detail_width={self.detail_width}, "
            f"edge_feature_width={self.edge_feature_width}, bound={self.bound}, option_kinds={self.option_kinds}, "
            f"room={self.room}, scene={self.scene})"
        )


class OptionSpace(gym.Space[Option]):
    """Any option that the last graph named. `sample` draws a primitive one, since those are always offered."""

    def __init__(self, n_actions: int) -> None:
        super().__init__()
        self.n_actions = n_actions

    def contains(self, x: Any) -> bool:
        return isinstance(x, Option) and x.action < self.n_actions

    def sample(self, mask: Any = None, probability: Any = None) -> Option:
        return Option(PRIMITIVE, int(self.np_random.integers(self.n_actions)))

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OptionSpace) and other.n_actions == self.n_actions

    def __repr__(self) -> str:
        return f"OptionSpace({self.n_actions})"
