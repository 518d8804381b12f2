"""Working memory: one episode's situations, and what of them long-term memory keeps (the paper's algorithm 2)."""

from typing import NamedTuple

import numpy as np

from aigenc_wrappers.concepts import NO_ACTION, NO_TARGET, ConceptGraph, Option, Situation
from aigenc_wrappers.concepts.situation import rows_as_bytes
from aigenc_wrappers.matching.base import similarities_of
from aigenc_wrappers.memory import credit
from aigenc_wrappers.memory.ranking import Ranker, intent_of
from aigenc_wrappers.memory.recall import Pairing, Recall, Recaller, pair
from aigenc_wrappers.memory.situations import END, OptionKey, Outcome, SituationStore

DUPLICATE = 0.99
"""A situation at least this similar to another is not new."""
MEDOIDS = 12
"""The most new situations that an episode stores of those that decided it, and again of the rest."""
MAX_CANDIDATES = 48
MAX_DECISIONS = 2048


class _Decision(NamedTuple):
    situation: Situation
    key: OptionKey
    rewards: tuple[float, ...]
    transition: credit.Transition


class WorkingMemory:
    """Holds an episode's last `MAX_DECISIONS` decisions."""

    def __init__(self, gamma: float) -> None:
        self._gamma = gamma
        self._decisions: list[_Decision] = []
        self.ranker = Ranker()

    def __len__(self) -> int:
        return len(self._decisions)

    def record(self, graph: ConceptGraph, recall: Recall, option: Option, result: ConceptGraph) -> None:
        """Note that `option` led from `graph` to `result`."""
        if len(self._decisions) == MAX_DECISIONS:
            del self._decisions[: MAX_DECISIONS // 2]
            self.ranker = Ranker()
        key = recall.key_of(graph, option)
        before = self._decisions[-1].transition.after if self._decisions else _state(graph)
        intent = intent_of(graph, option)
        rewarded, cut_short = sum(result.rewards) > 0, option.action != NO_ACTION and len(result.rewards) < option.steps
        transition = credit.Transition(before, _state(result), intent, result.relied_on, rewarded, cut_short)
        self._decisions.append(_Decision(recall.situation, key, result.rewards, transition))
        self.ranker.note(recall.situation.id, option, intent, transition)

    def consolidate(self, recaller: Recaller, threshold: float, success: bool, terminated: bool) -> SituationStore:
        """The episode's delta for long-term memory."""
        outcomes = self._outcomes(success, terminated)
        situations = {decision.situation.id: decision.situation for decision in self._decisions}
        decisive = {d.situation.id for d, o in zip(self._decisions, outcomes, strict=True) if o.credits or o.blames}
        homes = _known_homes(situations, recaller)
        for group in (decisive, situations.keys() - decisive):
            new = [situation for name, situation in situations.items() if name in group and name not in homes]
            homes |= _new_homes(new, recaller, threshold)

        delta, previous, reward = SituationStore(), None, 0.0
        for decision, outcome in zip(self._decisions, outcomes, strict=True):
            if decision.situation.id in homes:
                home, pairing = homes[decision.situation.id]
                entry = delta.entry(home)
                entry.visits += 1
                entry.successes += success
                kind, action, target = decision.key
                if pairing is None or target == NO_TARGET:
                    entry.add_outcome(decision.key, outcome)
                elif target in pairing.partners:
                    entry.add_outcome((kind, action, pairing.partners[target][0]), outcome)
                if previous is not None:
                    previous.add_successor(home.id, 1, reward)
                previous, reward = entry, 0.0
            reward += sum(decision.rewards)
        if previous is not None:
            previous.add_successor(END, 1, reward)
        return delta

    def _outcomes(self, success: bool, terminated: bool) -> list[Outcome]:
        transitions = [decision.transition for decision in self._decisions]
        if success:  # a success is worth tracing even if it came with no reward
            transitions[-1] = transitions[-1]._replace(rewarded=True)
        chain = credit.contributors(transitions) if success else set()
        culprit = None if success else credit.culprit(transitions, terminated)
        outcomes, plain, credited = [], 0.0, 0.0
        for step in reversed(range(len(transitions))):
            rewards = self._decisions[step].rewards
            reward = sum(value * self._gamma**delay for delay, value in enumerate(rewards))
            plain = reward + self._gamma ** len(rewards) * plain
            if step in chain:  # as if the detours had not happened
                credited = reward + self._gamma ** len(rewards) * credited
            helped = float(step in chain)
            outcomes.append(Outcome(1.0, plain, float(success), helped, helped * credited, float(step == culprit)))
        return outcomes[::-1]


_Homes = dict[bytes, tuple[Situation, Pairing | None]]
"""For a situation's id: the situation that stands for it in long-term memory, and their pairing if they differ."""


def _known_homes(situations: dict[bytes, Situation], recaller: Recaller) -> _Homes:
    """Those that long-term memory already has, exactly or all but."""
    homes: _Homes = {}
    for name, situation in situations.items():
        if name in recaller.store.by_id:
            homes[name] = (situation, None)
        elif twins := recaller.neighbours(situation, DUPLICATE):
            twin = twins[0].remembered.situation
            homes[name] = (twin, pair(recaller.matcher, twin, situation))
    return homes


def _new_homes(situations: list[Situation], recaller: Recaller, threshold: float) -> _Homes:
    """Pass the situations through the novelty gate, keep the medoids, and give each of the rest to its nearest."""
    if len(situations) > MAX_CANDIDATES:
        situations = [situations[i] for i in np.linspace(0, len(situations) - 1, MAX_CANDIDATES).astype(int)]
    similarity = np.eye(len(situations))
    graphs = [situation.graph for situation in situations]
    for i in range(len(graphs) - 1):
        later = similarities_of(recaller.matcher.match_many(graphs[i], graphs[i + 1 :]))
        similarity[i, i + 1 :] = similarity[i + 1 :, i] = later
    kept: list[int] = []
    for i in range(len(situations)):
        if not (similarity[i, kept] >= DUPLICATE).any():
            kept.append(i)
    if len(kept) > MEDOIDS:
        import kmedoids

        distances = 1 - similarity[np.ix_(kept, kept)]
        kept = [kept[i] for i in kmedoids.fastpam1(distances, MEDOIDS, init="build").medoids]

    homes: _Homes = {}
    for i, situation in enumerate(situations):
        nearest = kept[similarity[i, kept].argmax()]
        if i in kept:
            homes[situation.id] = (situation, None)
        elif similarity[i, nearest] >= threshold:
            homes[situation.id] = (situations[nearest], pair(recaller.matcher, situations[nearest], situation))
    return homes


def _state(graph: ConceptGraph) -> credit.State:
    return dict(zip(graph.ids, rows_as_bytes(graph.features), strict=True))
