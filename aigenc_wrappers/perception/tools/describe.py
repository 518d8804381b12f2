"""The graph: the ball, the goal, the tools, and the best placements, with action codes on the affordance edges."""

from collections.abc import Hashable, Sequence

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, GraphSpace
from aigenc_wrappers.perception.tools.imagination import Prospect
from aigenc_wrappers.perception.tools.view import CODE_WIDTH, FRAME_WIDTH, Frames, View

SORTS = "ball", "goal", "placed", "tool", "prospect"
"""A node's features say only which of these it is. So situations recur, and memory takes all prospects for one."""
KINDS = "can_deflect", "awaits"
MOST_PROSPECTS = 7
_EDGE_WIDTH = CODE_WIDTH + FRAME_WIDTH + 1  # the action code, the effect and the reward


def tool_space() -> GraphSpace:
    return GraphSpace(len(SORTS), KINDS, detail_width=FRAME_WIDTH, edge_feature_width=_EDGE_WIDTH)


def describe(
    view: View, codes: Frames, placed: Sequence[tuple[int, complex]], prospects: Sequence[Prospect], turn: int
) -> ConceptGraph:
    """The prospects are its last nodes. A tool's own effect is the mean change over its clips."""
    ids: list[tuple[Hashable, ...]] = [("ball",), ("goal",)]
    details = [view.flight[-1].tolist(), _at(view.goal)]
    edges, rows = [(1, 0, KINDS.index("awaits"))], [np.zeros(_EDGE_WIDTH)]
    effects = (view.clips[:, :, -1] - view.clips[:, :, 0]).mean(axis=1)

    def add(name: tuple[Hashable, ...], tool: int, centre: complex, effect: Frames, reward: float) -> None:
        edges.append((len(ids), 0, KINDS.index("can_deflect")))
        rows.append(np.concatenate([codes[tool], effect, [reward]]))
        ids.append(name)
        details.append(_at(centre))

    for number, (tool, centre) in enumerate(placed):
        add(("placed", number), tool, centre, effects[tool], 0)
    for tool, effect in enumerate(effects):
        add(("tool", tool), tool, 0, effect, 0)
    for tool, place, centre, effect, _, reward in prospects:
        add(("prospect", turn, tool, place), tool, centre, effect, reward)
    features = [[sort == name[0] for sort in SORTS] for name in ids]
    return ConceptGraph(features, edges, KINDS, details=details, edge_features=rows, ids=ids)


def _at(point: complex) -> list[float]:
    return [point.real, point.imag, 0, 0]
