"""How memory moves an option's priority: towards what helped before, away from what this episode has done."""

import math
from collections import Counter
from collections.abc import Hashable

from aigenc_wrappers.concepts import NO_ACTION, NO_TARGET, PRIMITIVE, ConceptGraph, Option
from aigenc_wrappers.memory.credit import Transition

# In log-odds.
_FULLY_USEFUL, _USELESS, _HARMFUL = 14.0, -2.0, -24.0
_PER_LOG_REPEAT, _ALREADY_HANDLED = -4.0, -3.0
_FADE_PER_LOOP, _WHEN_WANTED = 0.3, 0.4

Intent = tuple[str, int, Hashable]
"""An option's kind, its action, and its target's id."""


def intent_of(graph: ConceptGraph, option: Option) -> Intent:
    return option.kind, option.action, None if option.target == NO_TARGET else graph.ids[option.target]


class Ranker:
    """Ranks one episode's options."""

    def __init__(self) -> None:
        self._chosen: Counter[tuple[bytes, Intent]] = Counter()
        self._done: Counter[Intent] = Counter()
        self._handled: set[tuple[str, Hashable]] = set()

    def note(self, situation_id: bytes, option: Option, intent: Intent, transition: Transition) -> None:
        self._chosen[situation_id, intent] += 1
        before, after, target = transition.before, transition.after, intent[2]
        if target in (transition.relied_on or ()) and before.get(target) != after.get(target):
            self._done[intent] += 1
            self._handled.add((option.kind, target))
        elif not option.untried and (before == after or (option.action != NO_ACTION and not transition.interrupted)):
            self._done[intent] += 1

    def rank(self, graph: ConceptGraph, situation_id: bytes) -> ConceptGraph:
        return graph.replace(options=tuple(self._ranked(graph, situation_id, option) for option in graph.options))

    def _ranked(self, graph: ConceptGraph, situation_id: bytes, option: Option) -> Option:
        intent = kind, _, target = intent_of(graph, option)
        repeats = 0 if option.untried else self._done.get(intent, 0)
        change = _PER_LOG_REPEAT * math.log1p(repeats) + _ALREADY_HANDLED * ((kind, target) in self._handled)
        change *= _WHEN_WANTED if option.wanted else 1
        confidence, _, usefulness, harm = option.recollection
        # What a primitive action does depends on the pose, which a situation leaves out.
        if confidence and kind != PRIMITIVE:
            pull = _FULLY_USEFUL * math.sqrt(usefulness) * _FADE_PER_LOOP ** self._chosen.get((situation_id, intent), 0)
            change += confidence * (pull + _USELESS + _HARMFUL * harm)
        return option._replace(repeats=repeats, priority=option.priority + change) if change else option
