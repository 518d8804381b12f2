"""Selective matching: the stored situations most like the present one (the paper's algorithm 4)."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import NO_TARGET, ConceptGraph, Option, Situation
from aigenc_wrappers.matching import GraphStack, Matcher, node_affinity, similarity_ceilings
from aigenc_wrappers.memory.situations import OptionKey, Remembered, SituationStore

SHORTLIST = 16
_CACHED_QUERIES = 2048
_HALF_MATCHED = 0.5


class Pairing(NamedTuple):
    """A match between two situations, read as partners."""

    similarity: float
    coupling: NDArray[np.floating]
    partners: dict[int, tuple[int, float]]
    """For each matched node of the second: its partner in the first, and how alike the two are, from 0 to 1."""


class Neighbour(NamedTuple):
    """A stored situation, paired with the present one."""

    remembered: Remembered
    pairing: Pairing


class Recall(NamedTuple):
    """What memory found for a graph."""

    situation: Situation
    classes: tuple[int, ...]
    """The situation's node for each of the graph's nodes."""
    neighbours: list[Neighbour]
    """The most similar first."""

    def key_of(self, graph: ConceptGraph, option: Option) -> OptionKey:
        """How memory knows an option. What came of it under other rules has another key, and so is not recalled."""
        kind = f"{option.kind} under rules {graph.rules}" if graph.rules else option.kind
        return kind, option.action, NO_TARGET if option.target == NO_TARGET else self.classes[option.target]


def pair(matcher: Matcher, first: Situation, second: Situation) -> Pairing:
    similarity, coupling = matcher.match(first.graph, second.graph)
    likeness = (coupling * node_affinity(first.graph, second.graph).clip(0, 1)).T.tolist()
    firsts, seconds = np.nonzero(coupling >= _HALF_MATCHED)
    partners = {j: (i, likeness[j][i]) for i, j in zip(firsts.tolist(), seconds.tolist(), strict=True)}
    return Pairing(similarity, coupling, partners)


@dataclass
class _Query:
    scanned: int = 0
    shortlist: list[tuple[float, bytes]] = field(default_factory=list)  # (minus the ceiling, id), best first
    pairings: dict[bytes, Pairing] = field(default_factory=dict)
    threshold: float | None = None
    neighbours: list[Neighbour] = field(default_factory=list)


class Recaller:
    """Searches one store with one matcher.

    A bound on the similarity picks a shortlist, and only those on it that might pass the threshold are matched.
    Shortlists and couplings are cached, and kept up to date as the store grows; the answer depends on the store's
    content alone.
    """

    def __init__(self, store: SituationStore, matcher: Matcher) -> None:
        self.store = store
        self.matcher = matcher
        self._evictions = -1

    def neighbours(self, situation: Situation, threshold: float) -> list[Neighbour]:
        self._index_new_situations()
        query = self._queries.pop(situation.id, None) or _Query()
        self._queries[situation.id] = query
        if len(self._queries) > _CACHED_QUERIES:
            del self._queries[next(iter(self._queries))]
        if self._extend_shortlist(situation, query) or query.threshold != threshold:
            self._match_shortlist(situation, query, threshold)
        return query.neighbours

    def _index_new_situations(self) -> None:
        if self._evictions != self.store.evictions:
            self._evictions = self.store.evictions
            self._ids: list[bytes] = []
            self._stack = GraphStack()
            self._queries: dict[bytes, _Query] = {}
        if len(self._ids) < len(self.store):
            for name in list(self.store.by_id)[len(self._ids) :]:
                self._stack.append(self.store.by_id[name].situation.graph)
                self._ids.append(name)

    def _extend_shortlist(self, situation: Situation, query: _Query) -> bool:
        start, query.scanned = query.scanned, len(self._ids)
        if start == len(self._ids):
            return False
        ceilings = similarity_ceilings(situation.graph, self._stack, start)
        if len(query.shortlist) == SHORTLIST:
            floor = -query.shortlist[-1][0]
        else:
            floor = np.partition(ceilings, -SHORTLIST)[-SHORTLIST] if len(ceilings) > SHORTLIST else 0.0
        rows = np.flatnonzero(ceilings >= floor).tolist()
        entrants = [(-ceilings.item(row), self._ids[start + row]) for row in rows]
        query.shortlist = sorted(query.shortlist + entrants)[:SHORTLIST]
        return bool(entrants)

    def _match_shortlist(self, situation: Situation, query: _Query, threshold: float) -> None:
        cached, query.pairings = query.pairings, {}
        for minus_ceiling, name in query.shortlist:
            stored = self.store.by_id[name].situation
            comparable = stored.graph.features.shape[1] == situation.graph.features.shape[1]
            if comparable and (-minus_ceiling >= threshold or not self.matcher.bounded):
                query.pairings[name] = cached.get(name) or pair(self.matcher, situation, stored)
        ranked = sorted(query.pairings.items(), key=lambda item: (-item[1].similarity, item[0]))
        query.neighbours = [Neighbour(self.store.by_id[name], p) for name, p in ranked if p.similarity >= threshold]
        query.threshold = threshold
