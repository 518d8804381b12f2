"""Which stored situations are worth matching with the present one."""

import math
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching import GraphStack, similarity_ceilings
from aigenc_wrappers.matching.ceilings import ceilings_of
from aigenc_wrappers.matching.jit import Array
from aigenc_wrappers.matching.sieve import Sieve, Sifting
from aigenc_wrappers.memory.situations import SituationStore

SIFTED_PER_PLACE = 8
"""For each place on a sifted shortlist, how many situations get a ceiling."""


@dataclass(slots=True)
class Shortlist:
    """One query's candidates, and what it takes to bring them up to date."""

    entries: list[tuple[float, bytes]] = field(default_factory=list)
    """Minus each situation's ceiling, and its id. The best come first, and ties go by id."""
    n_seen: int = 0
    sifting: Sifting | None = None
    least_estimate: float = math.inf
    """No entry has a lower one."""


class SituationIndex:
    """A store's graphs, in the order in which they were met. No shortlist depends on that order.

    An evicted situation leaves a dead row. The index is built afresh when a third of its rows are dead.
    """

    def __init__(self, store: SituationStore) -> None:
        self._store = store
        self._clear()

    def __len__(self) -> int:
        """The rows, dead ones too."""
        return len(self._ids)

    def _clear(self) -> None:
        self._ids: list[bytes] = []
        self._dead = np.zeros(0, np.int64)
        self._stack = GraphStack()
        self._sieve: Sieve | None = None
        self._evictions = self._store.evictions

    def catch_up(self) -> bool:
        """Follow the store. Returns whether it has evicted, after which earlier shortlists must be dropped."""
        store, evicted = self._store, self._evictions != self._store.evictions
        if evicted:
            self._add(self._forget_evicted())
        elif n_new := len(store.by_id) - len(self._ids) + len(self._dead):
            self._add(list(islice(reversed(store.by_id), n_new)))
        return evicted

    def _add(self, names: list[bytes]) -> None:
        try:
            self._stack.extend(self._store.by_id[name].situation.graph for name in names)
        except BaseException:  # Some of them may be in the stack by now.
            self._clear()
            self._evictions = -1
            raise
        self._ids += names

    def _forget_evicted(self) -> list[bytes]:
        """Returns the ids that have no row."""
        by_id, self._evictions = self._store.by_id, self._store.evictions
        self._ids = [name if name in by_id else b"" for name in self._ids]
        self._dead = np.array([row for row, name in enumerate(self._ids) if not name], np.int64)
        if 3 * len(self._dead) >= len(self._ids):
            self._clear()
        elif self._sieve:
            self._sieve.drop(self._dead)
        return list(by_id.keys() - self._ids)

    def scan(self, query: ConceptGraph, shortlist: Shortlist, length: int) -> None:
        """Bring the shortlist up to date with the best ceilings of all."""
        start = shortlist.n_seen
        ceilings = similarity_ceilings(query, self._stack, start)
        if len(self._dead):
            ceilings[self._dead[self._dead.searchsorted(start) :] - start] = -1.0
        self._admit(shortlist, length, ceilings, np.arange(start, len(self._ids)))

    def sift(self, query: ConceptGraph, shortlist: Shortlist, length: int) -> None:
        """Bring it up to date with the best ceilings among the graphs that the `Sieve` picks."""
        if self._sieve is None:
            self._sieve = Sieve(self._stack)
            self._sieve.drop(self._dead)
        if shortlist.sifting is None:
            shortlist.sifting = Sifting(SIFTED_PER_PLACE * length)
            shortlist.entries, shortlist.least_estimate = [], math.inf
        rows, estimates = self._sieve.pick(query, shortlist.sifting)
        if shortlist.sifting.floor > shortlist.least_estimate:  # A new search would not pick all of these entries.
            shortlist.sifting = None
            return self.sift(query, shortlist, length)
        ceilings = ceilings_of(query, self._stack, self._stack.graphs.rows.take(rows, axis=0))
        admitted = estimates[self._admit(shortlist, length, ceilings, rows)]
        shortlist.least_estimate = min([shortlist.least_estimate, *admitted.tolist()])

    def _admit(self, shortlist: Shortlist, length: int, ceilings: Array, rows: Array) -> Array:
        """Returns the places, among these rows, of all that may have got in."""
        if len(shortlist.entries) == length:
            floor = -shortlist.entries[-1][0]
        else:
            floor = max(np.partition(ceilings, -length).item(-length), 0.0) if len(ceilings) > length else 0.0
        places, shortlist.n_seen = (ceilings >= floor).nonzero()[0], len(self._ids)
        if len(places):
            names = [self._ids[row] for row in rows[places].tolist()]
            entrants = zip((-ceilings[places]).tolist(), names, strict=True)
            shortlist.entries = sorted([*shortlist.entries, *entrants])[:length]
        return places
