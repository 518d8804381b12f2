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
        elif not option.untried and not transition.interrupted and (before == after or option.action != NO_ACTION):
            self._done[intent] += 1

    def rank(self, graph: ConceptGraph, situation_id: bytes) -> ConceptGraph:
        ranked = [self._ranked(graph, situation_id, option) for option in graph.options]
        # What a primitive action does depends on the pose, which a situation leaves out, so memory cannot judge it.
        # Nor should it gain when memory thinks little of even the best option.
        _, doubt = max(((option.priority, pull) for option, pull in ranked if option.kind != PRIMITIVE), default=(0, 0))
        options = [
            o.ranked(o.repeats, o.priority + doubt, o.recollection) if doubt < 0 and o.kind == PRIMITIVE else o
            for o, _ in ranked
        ]
        return graph.replace(options=tuple(options))

    def _ranked(self, graph: ConceptGraph, situation_id: bytes, option: Option) -> tuple[Option, float]:
        """The option with its new priority, and long-term memory's part in that."""
        if option.is_judged:
            return option, 0.0
        intent = kind, _, target = intent_of(graph, option)
        repeats = 0 if option.untried or option.resumes else self._done.get(intent, 0)
        change = _ALREADY_HANDLED if (kind, target) in self._handled else 0.0
        if repeats or change:
            change = (_PER_LOG_REPEAT * math.log1p(repeats) + change) * (_WHEN_WANTED if option.wanted else 1)
        confidence, _, usefulness, harm = recollection = option.recollection
        pull = 0.0
        if confidence and kind != PRIMITIVE:
            loops = 0 if option.resumes else self._chosen.get((situation_id, intent), 0)
            use = _FULLY_USEFUL * math.sqrt(usefulness) * _FADE_PER_LOOP**loops
            pull = confidence * (use + _USELESS + _HARMFUL * harm)
        return option.ranked(repeats, option.priority + change + pull, recollection) if change or pull else option, pull
