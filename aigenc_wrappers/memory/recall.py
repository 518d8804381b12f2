"""Selective matching: the stored situations most like the present one (the paper's algorithm 4)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import NO_TARGET, ConceptGraph, Option, Situation
from aigenc_wrappers.matching import Match, Matcher, node_affinity
from aigenc_wrappers.matching.base import Matches, similarities_of
from aigenc_wrappers.memory.shortlists import Shortlist, SituationIndex
from aigenc_wrappers.memory.situations import OptionKey, Remembered, SituationStore

SHORTLIST = 16
"""The most neighbours that a recall gives."""
LARGE_STORE = 5_000
"""A store of more situations than this is sifted, so that only some of them get a ceiling."""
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
    return _pairing(matcher.match_many(first.graph, [second.graph]), 0, first, second)


def _pairing(matches: Sequence[Match], index: int, first: Situation, second: Situation) -> Pairing:
    if type(matches) is Matches:
        return Pairing(matches.similarities[index], matches.coupling(index), matches.partners(index))
    similarity, coupling = matches[index]
    likeness = (coupling * node_affinity(first.graph, second.graph)).T.tolist()
    firsts, seconds = np.nonzero(coupling >= _HALF_MATCHED)
    partners = {j: (i, likeness[j][i]) for i, j in zip(firsts.tolist(), seconds.tolist(), strict=True)}
    return Pairing(similarity, coupling, partners)


@dataclass(slots=True)
class _Query:
    shortlist: Shortlist = field(default_factory=Shortlist)
    ranked: list[tuple[float, bytes, Neighbour]] = field(default_factory=list)
    """The best matches on the shortlist: minus the similarity, the id, and the neighbour."""
    matched_from: float = math.inf
    """`ranked` has considered every ceiling that is at least this."""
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
        self._index = SituationIndex(store)
        self._queries: dict[bytes, _Query] = {}

    def neighbours(self, situation: Situation, threshold: float) -> list[Neighbour]:
        if self._index.catch_up():
            self._queries.clear()
        query = self._queries.pop(situation.id, None) or _Query()
        if query.shortlist.n_seen != len(self._index):
            self._update_shortlist(situation.graph, query)
        if query.threshold != threshold:
            least_ceiling = threshold if self.matcher.bounded else 0.0
            if least_ceiling < query.matched_from:
                self._match_shortlist(situation, query, least_ceiling)
            query.neighbours = [neighbour for minus, _, neighbour in query.ranked if -minus >= threshold]
            query.threshold = threshold
        self._queries[situation.id] = query
        if len(self._queries) > _CACHED_QUERIES:
            del self._queries[next(iter(self._queries))]
        return query.neighbours

    def _update_shortlist(self, graph: ConceptGraph, query: _Query) -> None:
        before = query.shortlist.entries
        if len(self.store) > LARGE_STORE:  # So many are nearly as similar as the best that the shortlist is longer.
            self._index.sift(graph, query.shortlist, self.matcher.batch_size)
        else:
            self._index.scan(graph, query.shortlist, SHORTLIST)
        if query.shortlist.entries != before:
            query.matched_from, query.threshold = math.inf, None

    def _match_shortlist(self, situation: Situation, query: _Query, least_ceiling: float) -> None:
        by_id, width = self.store.by_id, situation.graph.features.shape[1]
        known, ranked, new = {match[1]: match for match in query.ranked}, [], []
        for minus_ceiling, name in query.shortlist.entries:
            if name in known:
                ranked.append(known[name])
            elif -minus_ceiling >= least_ceiling and by_id[name].situation.graph.features.shape[1] == width:
                new.append(by_id[name])
        if new:
            matches = self.matcher.match_many(situation.graph, [entry.situation.graph for entry in new])
            similarities = similarities_of(matches)
            order = sorted((-similarities[index], entry.situation.id, index) for index, entry in enumerate(new))
            for minus, name, index in order[:SHORTLIST]:
                pairing = _pairing(matches, index, situation, new[index].situation)
                ranked.append((minus, name, Neighbour(new[index], pairing)))
        query.ranked, query.matched_from = sorted(ranked)[:SHORTLIST], least_ceiling
