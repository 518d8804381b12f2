"""The arrays of a packed observation. The observation space carries this description to whatever reads them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from aigenc_wrappers.concepts import MAX_OPTION_STEPS, GraphSpace
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.packing.stamp import STAMP_BYTES

NODE_FLAGS = ("present", "origin")
SLOT_VALUES = ("priority", "steps", "untried", "repeats", "confidence", "mean_return", "usefulness", "harm", "wanted")
PRIORITY_UNIT = 8.0
"""A slot's priority is stored in this many log-odds, relative to the best slot's."""
SLOT_BOUND = 8.0
_HALF_PRECISION_BOUND = 8.0


class Field(NamedTuple):
    shape: tuple[int, ...]
    dtype: type[Any]
    low: float
    high: float


@dataclass(frozen=True)
class Layout:
    """Every array is sent as one row. Real entries come first, and padding is all zeros.

    nodes: `NODE_FLAGS`, features, details. The origin is 1 if recalled and -1 if blended.
    edges: source, target, and 1 + kind, plus the number of kinds if recalled.
    slot_links: 1 + the option's kind, 1 + its action, 1 + its target node.
    slot_values: `SLOT_VALUES`.
    last_option: how many primitive steps led to this observation, then the reward at each.
    lineage: the stamp of the memory.
    scene: the graph's scene, then a tenth of the asinh of its outlook.
    image0, image1 and so on: channels first.

    With a scene, an array that could hold nothing is left out, since each costs time on every step.
    """

    graph: GraphSpace
    max_nodes: int
    max_edges: int
    n_slots: int
    n_actions: int
    has_options: bool
    """Whether the slots hold ranked options. If not, slot i is the env's own action i, or there are none."""
    goals: tuple[tuple[str, gym.Space[Any]], ...] = ()
    """A goal env's own keys, which are passed through."""
    flat: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether the policy reads a scene and takes the env's own actions, much as it would unwrapped."""
        return self.graph.scene is not None and not self.has_options

    @property
    def stamp_unit(self) -> float:
        """Beside a scene the stamp is too faint to disturb a stock extractor, which takes it for an input."""
        return 1 if self.graph.scene is None else 2.0**-16

    @cached_property
    def real(self) -> type[Any]:
        return np.float16 if self.graph.bound <= _HALF_PRECISION_BOUND else np.float32

    @cached_property
    def fields(self) -> dict[str, Field]:
        graph, bound, real = self.graph, max(self.graph.bound, 1.0), self.real
        node_width = len(NODE_FLAGS) + graph.feature_width + graph.detail_width
        largest_index = max(self.max_nodes, 2 * len(graph.kinds), len(graph.option_kinds), self.n_actions)
        index: type[Any] = np.uint8 if largest_index < 256 else np.int16
        largest_reward = float(np.finfo(real if self.flat else np.float32).max) / 2
        fields = {
            "nodes": Field((self.max_nodes, node_width), real, -bound, bound),
            "edges": Field((self.max_edges, 3), index, 0, largest_index),
            "edge_features": Field((self.max_edges, max(graph.edge_feature_width, 1)), real, -bound, bound),
            "slot_links": Field((self.n_slots, 3), index, 0, largest_index),
            "slot_values": Field((self.n_slots, len(SLOT_VALUES)), real, -SLOT_BOUND, SLOT_BOUND),
            "last_option": Field((1 + MAX_OPTION_STEPS,), np.float32, -largest_reward, largest_reward),
            "lineage": Field((STAMP_BYTES,), np.uint8, 0, 255),
        }
        if graph.scene is None:
            return fields
        fields["lineage"] = Field((STAMP_BYTES,), np.float32, 0, 255 * self.stamp_unit)
        fields["scene"] = Field((graph.scene.width + graph.scene.outlook_width,), np.float32, -np.inf, np.inf)
        for number, (shape, is_bytes) in enumerate(graph.scene.images):
            fields[f"image{number}"] = Field(shape, np.uint8, 0, 255) if is_bytes else Field(shape, real, -bound, bound)
        unused = ["nodes", "edges", "edge_features"] * (not self.max_nodes)
        if not self.has_options:
            unused += ["slot_links", "last_option", *["slot_values"] * (not self.n_actions)]
        return {name: field for name, field in fields.items() if name not in unused}

    @cached_property
    def _columns(self) -> dict[str, slice]:
        ends = np.cumsum([math.prod(field.shape) for field in self.fields.values()]).tolist()
        return {name: slice(start, end) for name, start, end in zip(self.fields, [0, *ends], ends, strict=False)}

    def space(self) -> gym.Space[Any]:
        boxes = {
            name: gym.spaces.Box(low, high, (math.prod(shape),), dtype)
            for name, (shape, dtype, low, high) in self.fields.items()
        }
        space: gym.Space[Any]
        if self.flat:
            low, high = np.concatenate([(box.low, box.high) for box in boxes.values()], axis=1).astype(self.real)
            space = gym.spaces.Box(low, high, dtype=self.real)
        else:
            space = gym.spaces.Dict({**boxes, **dict(self.goals)})
        vars(space)["aigenc_layout"] = self
        return space

    def join(self, arrays: Mapping[str, Any]) -> Any:
        """An observation from each field's row, or a batch from batches of them."""
        if not self.flat:
            return arrays
        rows = [
            arrays[name].clip(low, high) if name == "last_option" else arrays[name]
            for name, (_, _, low, high) in self.fields.items()
        ]
        return np.concatenate(rows, axis=-1, dtype=self.real)

    def read(self, observations: Any, name: str) -> Any:
        """One field of an observation or of a batch of them, as NumPy or torch, in its own shape."""
        rows = observations[..., self._columns[name]] if self.flat else observations[name]
        return rows.reshape(*rows.shape[:-1], *self.fields[name].shape)


def layout_of(space: gym.Space[Any]) -> Layout:
    layout = getattr(space, "aigenc_layout", None)
    if isinstance(layout, Layout):
        return layout
    if isinstance(space, GraphSpace):
        raise AigencError("This env still sends graphs, not arrays. Put PackGraph outermost, or use aigenc.wrap(env).")
    raise AigencError(
        "These observations did not come straight from PackGraph. Wrap the env with aigenc.wrap(env), and remove "
        "whatever reshapes them afterwards, such as VecFrameStack or FlattenObservation: the graph already holds "
        "what has left the view, and wrap(env, layout='flat') gives one Box."
    )
