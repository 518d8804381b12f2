"""What a matcher is, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph


class Match(NamedTuple):
    """How alike two graphs are, and which node answers to which.

    Attributes:
        similarity: From 0 (nothing in common) to 1 (the same graph).
        coupling: (len(a), len(b)), in node order. Each row and column sums to at most 1; zeros mean no partner.
    """

    similarity: float
    coupling: NDArray[np.float64]


class Matches(Sequence[Match]):
    """One query's one-to-one matches with several graphs, which are kept side by side until one is asked for.

    Args:
        couplings: (the query's nodes, all the graphs' nodes).
        partners: For each of the graphs' nodes, its partner in one row, and their affinity, or 0, in the next.
        sizes: Each graph's number of nodes.
    """

    def __init__(
        self, similarities: list[float], couplings: NDArray[np.float64], partners: NDArray[Any], sizes: NDArray[Any]
    ) -> None:
        self.similarities, self._couplings, self._partners = similarities, couplings, partners
        self._starts: list[int] = [0, *accumulate(sizes.tolist())]
        self._pairs: list[tuple[int, float]] | None = None

    def __len__(self) -> int:
        return len(self.similarities)

    def __getitem__(self, index: Any) -> Any:
        graph = range(len(self.similarities))[index]
        if isinstance(graph, range):
            return [self[each] for each in graph]
        return Match(self.similarities[graph], self.coupling(graph))

    def coupling(self, graph: int) -> NDArray[np.float64]:
        return self._couplings[:, self._starts[graph] : self._starts[graph + 1]].copy()

    def partners(self, graph: int) -> dict[int, tuple[int, float]]:
        """For each matched node of one graph: its partner in the query, and their affinity."""
        if self._pairs is None:
            self._pairs = list(zip(self._partners[0].astype(int).tolist(), self._partners[1].tolist(), strict=True))
        pairs = self._pairs[self._starts[graph] : self._starts[graph + 1]]
        return {node: pair for node, pair in enumerate(pairs) if pair[1]}


def similarities_of(matches: Sequence[Match]) -> list[float]:
    """Without copying any coupling."""
    return matches.similarities if type(matches) is Matches else [match[0] for match in matches]


class Matcher(ABC):
    """Compares graphs. Only `match` has to be written.

    Attributes:
        bounded: Set it only if no similarity ever exceeds `similarity_ceilings`.
        batch_size: How many candidates one recall from a large memory hands to `match_many`.
    """

    bounded: ClassVar[bool] = False
    batch_size: int = 64

    @abstractmethod
    def match(self, a: ConceptGraph, b: ConceptGraph) -> Match:
        """The similarity of `a` and `b`, and a coupling of their nodes. Either graph may be empty."""

    def match_many(self, query: ConceptGraph, graphs: Sequence[ConceptGraph]) -> Sequence[Match]:
        """What `match(query, graph)` gives for each of the graphs. Override it if a batch can be done faster."""
        return [self.match(query, graph) for graph in graphs]
