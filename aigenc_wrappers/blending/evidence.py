"""From the agent's trials to a conceptual space."""

import numpy as np

from aigenc_wrappers.blending.space import MAX_CONCEPTS, ConceptualSpace
from aigenc_wrappers.concepts import Fitted
from aigenc_wrappers.concepts.trials import Use
from aigenc_wrappers.options import Workbench

_LEAST_TOOLS = 2
_GROWTH = np.array([1.03, 1.5, 1.5])  # of the uses, the joins and the concepts, before it is worth fitting again


def tool_uses(bench: Workbench) -> list[Use]:
    """The uses in which the tool was needed."""
    return [use for use in bench.trials.uses() if not any(bench.affordances(use.target))]


def refit(bench: Workbench, space: ConceptualSpace | None) -> Fitted | None:
    """A new space, if there is enough to blend, and enough has been learned since the last.

    A concept's affordances are what bare hands can do with it, and then the mean look of what it has worked on.
    """
    uses, joins = tool_uses(bench), bench.trials.joins()
    concepts, tools = bench.trials.concepts(), {use.tool for use in uses}
    counts = np.array([len(uses), len(joins), len(concepts)])
    if space is not None and space.domains != list(bench.domains):  # it is of another sort of world
        space = None
    known = space is not None and (counts <= _GROWTH * space.arrays["counts"]).all()
    if known or len(tools) < _LEAST_TOOLS:
        return None
    row_of = {concept: row for row, concept in enumerate(sorted(concepts, key=lambda c: c not in tools)[:MAX_CONCEPTS])}
    features = np.array([bench.features(concept) for concept in row_of])
    worked_on = np.full_like(features, np.nan)
    for tool in tools & row_of.keys():
        worked_on[row_of[tool]] = np.mean([bench.features(use.target) for use in uses if use.tool == tool], axis=0)
    affordances = np.hstack([[bench.affordances(concept) for concept in row_of], worked_on])
    triples = [(join.held, join.faced, join.product) for join in joins]
    rows = [[row_of[concept] for concept in triple] for triple in triples if row_of.keys() >= set(triple)]
    return Fitted({**ConceptualSpace.fit(features, affordances, bench.domains, rows).arrays, "counts": counts})
