"""The graphs that the built-in matchers accept."""

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.concepts.spaces import MAX_NODES
from aigenc_wrappers.errors import AigencError


def check_size(n_nodes: int) -> None:
    if n_nodes > MAX_NODES:
        raise AigencError(
            f"A graph has {n_nodes} nodes, but matching takes at most {MAX_NODES}. "
            "Keep only the most relevant nodes, or plug in a matcher of your own."
        )


def check_comparable(a: ConceptGraph, b: ConceptGraph) -> tuple[int, int]:
    """The shape of their coupling."""
    (nodes_a, width_a), (nodes_b, width_b) = a.features.shape, b.features.shape
    if nodes_a > MAX_NODES or nodes_b > MAX_NODES:
        check_size(max(nodes_a, nodes_b))
    if width_a != width_b and nodes_a and nodes_b:
        raise AigencError(
            f"The graphs' node features differ in width ({width_a} and {width_b}), so they cannot be compared. "
            "Make both graphs with the same perceiver, or pad the narrower features with zeros."
        )
    return nodes_a, nodes_b
