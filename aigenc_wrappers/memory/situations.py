"""Long-term memory's situations: the top level of the concept space."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from aigenc_wrappers.concepts import ConceptGraph, Situation

DEFAULT_CAPACITY = 5_000
_EVICTED_SHARE = 0.1  # evicting in batches keeps the cost of re-indexing low

END = b""
"""The successor of an episode's last situation."""

OptionKey = tuple[str, int, int]
"""An option's kind, its action, and its target among a situation's nodes."""


class Outcome(NamedTuple):
    """Sums over the tries of one option in one situation."""

    tries: float = 0.0
    returns: float = 0.0
    tries_in_successes: float = 0.0
    credits: float = 0.0
    """The tries that helped to bring a reward about."""
    credited_returns: float = 0.0
    blames: float = 0.0

    def plus(self, other: Outcome) -> Outcome:
        return Outcome(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


@dataclass
class Remembered:
    """A stored situation, with what was done in it and what followed."""

    situation: Situation
    visits: int = 0
    successes: int = 0
    """The visits that were part of a successful episode."""
    outcomes: dict[OptionKey, Outcome] = field(default_factory=dict)
    successors: dict[bytes, tuple[int, float]] = field(default_factory=dict)
    """Temporal edges: for the id of each situation that came next, how often, and the sum of the rewards between."""
    last_seen: int = 0

    @property
    def successful(self) -> bool:
        return self.successes > 0

    def add_outcome(self, key: OptionKey, outcome: Outcome) -> None:
        self.outcomes[key] = self.outcomes[key].plus(outcome) if key in self.outcomes else outcome

    def add_successor(self, successor: bytes, count: int, reward: float) -> None:
        old_count, old_reward = self.successors.get(successor, (0, 0.0))
        self.successors[successor] = (old_count + count, old_reward + reward)


class SituationStore:
    """A memory section of situations by id. A delta is a store too, and merging adds the counts of equal ids.

    Past its capacity it evicts the tenth that were met longest ago. A situation that has been part of a success
    counts as `capacity` episodes more recent.
    """

    kind, version = "situations", 1

    def __init__(self, capacity: int = DEFAULT_CAPACITY) -> None:
        self.capacity = capacity
        self.by_id: dict[bytes, Remembered] = {}
        self.episodes = 0
        self.evictions = 0

    def __len__(self) -> int:
        return len(self.by_id)

    def entry(self, situation: Situation) -> Remembered:
        if situation.id not in self.by_id:
            self.by_id[situation.id] = Remembered(situation)
        return self.by_id[situation.id]

    def merge(self, delta: SituationStore) -> None:
        self.episodes += 1
        for addition in delta.by_id.values():
            entry = self.entry(addition.situation)
            entry.visits += addition.visits
            entry.successes += addition.successes
            entry.last_seen = self.episodes
            for key, outcome in addition.outcomes.items():
                entry.add_outcome(key, outcome)
            for successor, (count, reward) in addition.successors.items():
                entry.add_successor(successor, count, reward)
        if len(self) > self.capacity:
            self._evict()

    def _evict(self) -> None:
        def worth(entry: Remembered) -> tuple[int, bytes]:
            return entry.last_seen + self.capacity * entry.successful, entry.situation.id

        n_kept = self.capacity - int(self.capacity * _EVICTED_SHARE)
        self.by_id = {entry.situation.id: entry for entry in sorted(self.by_id.values(), key=worth)[-n_kept:]}
        remaining = {END, *self.by_id}
        for entry in self.by_id.values():
            entry.successors = {name: edge for name, edge in entry.successors.items() if name in remaining}
        self.evictions += 1

    def state(self) -> dict[str, Any]:
        entries = [self.by_id[name] for name in sorted(self.by_id)]
        graphs = [entry.situation.graph for entry in entries]
        return {
            "capacity": self.capacity,
            "episodes": self.episodes,
            "features": np.concatenate([np.zeros(0, "<f4"), *(graph.features.ravel() for graph in graphs)]),
            "edges": np.concatenate([np.zeros((0, 3), "<i4"), *(graph.edges for graph in graphs)]),
            "entries": [
                {
                    "shape": graph.features.shape,
                    "n_edges": len(graph.edges),
                    "kinds": graph.kinds,
                    "counts": (entry.visits, entry.successes, entry.last_seen),
                    "outcomes": sorted(entry.outcomes.items()),
                    "successors": sorted((name.hex(), edge) for name, edge in entry.successors.items()),
                }
                for entry, graph in zip(entries, graphs, strict=True)
            ],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> SituationStore:
        store = cls(state["capacity"])
        store.episodes = state["episodes"]
        features, edges = state["features"], state["edges"]
        for saved in state["entries"]:
            own_features, features = np.split(features, [np.prod(saved["shape"])])
            own_edges, edges = np.split(edges, [saved["n_edges"]])
            graph = ConceptGraph(own_features.reshape(saved["shape"]), own_edges, saved["kinds"])
            entry = store.entry(Situation.named(graph))
            entry.visits, entry.successes, entry.last_seen = saved["counts"]
            entry.outcomes = {tuple(key): Outcome(*outcome) for key, outcome in saved["outcomes"]}
            entry.successors = {bytes.fromhex(name): tuple(edge) for name, edge in saved["successors"]}
        return store
