"""Which stored situations are worth matching with the present one."""

from itertools import islice

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.concepts import ConceptGraph
from aigenc_wrappers.matching import GraphStack, similarity_ceilings
from aigenc_wrappers.matching.ceilings import ceilings_of
from aigenc_wrappers.matching.sieve import Sieve
from aigenc_wrappers.memory.situations import SituationStore

SIFTED_PER_PLACE = 8
"""For each place on a sifted shortlist, how many situations get a ceiling."""

Shortlist = list[tuple[float, bytes]]
"""Minus each situation's ceiling, and its id. The best come first, and ties go by id."""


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
        """Follow the store. Returns whether it has evicted, after which earlier shortlists and lengths mean nothing."""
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

    def scan(self, query: ConceptGraph, length: int, shortlist: Shortlist, start: int) -> Shortlist:
        """The best ceilings of all, given the shortlist of the rows before `start`."""
        ceilings = similarity_ceilings(query, self._stack, start)
        if len(self._dead):
            ceilings[self._dead[self._dead.searchsorted(start) :] - start] = -1.0
        floor = -shortlist[-1][0] if len(shortlist) == length else _floor(ceilings, length)
        places = (ceilings >= floor).nonzero()[0]
        if not len(places):
            return shortlist
        return sorted(shortlist + self._entries(ceilings[places], start + places))[:length]

    def sift(self, query: ConceptGraph, length: int) -> Shortlist:
        """The best ceilings among the graphs that the `Sieve` picks."""
        if self._sieve is None:
            self._sieve = Sieve(self._stack)
            self._sieve.drop(self._dead)
        rows = self._sieve.pick(query, SIFTED_PER_PLACE * length)
        ceilings = ceilings_of(query, self._stack, self._stack.graphs.rows.take(rows, axis=0))
        places = (ceilings >= _floor(ceilings, length)).nonzero()[0]
        return sorted(self._entries(ceilings[places], rows[places]))[:length]

    def _entries(self, ceilings: NDArray[np.float64], rows: NDArray[np.int64]) -> Shortlist:
        return list(zip((-ceilings).tolist(), map(self._ids.__getitem__, rows.tolist()), strict=True))


def _floor(ceilings: NDArray[np.float64], length: int) -> float:
    return max(np.partition(ceilings, -length).item(-length), 0.0) if len(ceilings) > length else 0.0
