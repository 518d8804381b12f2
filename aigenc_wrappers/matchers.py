"""The public `match`, and the choice of a matcher."""

import functools
from typing import Any

import numpy as np

from aigenc_wrappers import registry
from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matching import CompiledMatcher, Match, Matcher

TOLERANCE = 1e-4


def match(a: ConceptGraph, b: ConceptGraph, matcher: Matcher | str | None = None) -> Match:
    """How alike two graphs are, from 0 to 1, and a coupling of a's nodes (rows) with b's (columns).

    Args:
        matcher: A matcher or its name. By default, the compiled partial fused Gromov-Wasserstein solver.
    """
    if not isinstance(a, ConceptGraph) or not isinstance(b, ConceptGraph):
        raise AigencError("match takes two ConceptGraphs. Convert a networkx graph with ConceptGraph.from_networkx.")
    return choose_matcher(matcher).match(a, b)


def choose_matcher(choice: Matcher | str | None) -> Matcher:
    """The same choice gives an equal matcher, so that envs which share a memory share its cache of couplings."""
    return _named(choice) if choice is None or isinstance(choice, str | type) else _checked(choice)


def _checked(choice: Any) -> Matcher:
    matcher, label = registry.build("matcher", choice, Matcher)
    return matcher if type(matcher) is CompiledMatcher else CheckedMatcher(matcher, label)


_named = functools.cache(_checked)


class CheckedMatcher(Matcher):
    """Names a matcher that returns nonsense, before the nonsense reaches memory."""

    def __init__(self, matcher: Matcher, label: str) -> None:
        self._matcher, self._label = matcher, label

    @property
    def bounded(self) -> bool:  # type: ignore[override]
        return self._matcher.bounded

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CheckedMatcher) and other._matcher is self._matcher

    def __hash__(self) -> int:
        return id(self._matcher)

    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        result = self._matcher.match(a, b)
        try:  # The coupling is copied: recall caches it, and the matcher may reuse its array.
            similarity, coupling = float(result[0]), np.array(result[1], dtype=float)
        except TypeError, ValueError, LookupError:
            raise AigencError(f"{self._label} returned {result!r}. Return Match(similarity, coupling).") from None
        if not -TOLERANCE <= similarity <= 1 + TOLERANCE:
            raise AigencError(f"{self._label} returned the similarity {similarity}. Return a number from 0 to 1.")
        if coupling.shape != (len(a), len(b)):
            raise AigencError(
                f"{self._label} returned a coupling of shape {coupling.shape}. Return one of shape {(len(a), len(b))}."
            )
        sums = np.concatenate([coupling.sum(axis=0), coupling.sum(axis=1)])
        if not ((coupling >= -TOLERANCE).all() and (sums <= 1 + TOLERANCE).all()):
            raise AigencError(
                f"{self._label} returned a coupling with NaN, a negative entry or too much mass. "
                "Each row and column must sum to between 0 and 1."
            )
        return Match(min(max(similarity, 0.0), 1.0), coupling)
