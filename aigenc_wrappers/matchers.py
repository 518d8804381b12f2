"""The public `match`, and the choice of a matcher."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from aigenc_wrappers import registry
from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matching import CompiledMatcher, Match, Matcher
from aigenc_wrappers.matching.base import Matches

TOLERANCE = 1e-4
_DEFAULT = CompiledMatcher()


def match(a: ConceptGraph, b: ConceptGraph, matcher: Matcher | str | None = None) -> Match:
    """How alike two graphs are, from 0 to 1, and a coupling of a's nodes (rows) with b's (columns).

    Args:
        matcher: A matcher or its name. By default, the compiled partial fused Gromov-Wasserstein solver.
    """
    if not isinstance(a, ConceptGraph) or not isinstance(b, ConceptGraph):
        raise AigencError("match takes two ConceptGraphs. Convert a networkx graph with ConceptGraph.from_networkx.")
    return (_DEFAULT if matcher is None else choose_matcher(matcher)).match(a, b)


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
        self.batch_size = matcher.batch_size
        if not isinstance(self.batch_size, int) or self.batch_size < 1:
            raise AigencError(f"{label} has the batch_size {self.batch_size!r}. Give a whole number of at least 1.")

    @property
    def bounded(self) -> bool:  # type: ignore[override]
        return self._matcher.bounded

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CheckedMatcher) and other._matcher is self._matcher

    def __hash__(self) -> int:
        return id(self._matcher)

    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        return self._checked(a, b, self._matcher.match(a, b))

    def match_many(self, query: ConceptGraph, graphs: Sequence[ConceptGraph]) -> Sequence[Match]:
        if type(self._matcher).match_many in (Matcher.match_many, CompiledMatcher.match_many):
            return super().match_many(query, graphs)  # Each coupling is copied before the next call can overwrite it.
        returned = self._matcher.match_many(query, graphs)
        if isinstance(returned, Matches) and len(returned) == len(graphs):  # Only the built-in matchers make these.
            return returned
        results = list(returned) if isinstance(returned, Iterable) else []
        if len(results) != len(graphs):
            raise AigencError(
                f"{self._label} returned {len(results)} matches for {len(graphs)} graphs. "
                "Return one Match for each from match_many."
            )
        return [self._checked(query, graph, result) for graph, result in zip(graphs, results, strict=True)]

    def _checked(self, a: ConceptGraph, b: ConceptGraph, result: Any) -> Match:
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
