"""Forecasts for causes that recur exactly, from counts of what followed each."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers import similarity
from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.concepts.aspect import Aspect
from aigenc_wrappers.concepts.tally import Key, Outcomes
from aigenc_wrappers.memory.change.evidence import Reliability

MAX_RELATIONS = 20_000
_FAMILIAR = 2
_LAWFUL = 0.75  # the share of tries that a rule's usual effect must have
_HANDICAP = 2.0
_IF_UNTRIED = 0.2  # the chance that an action has a given effect, where it has never been tried


class Relations:
    """One episode's view. Only long-term memory forecasts, so a change cannot explain itself away as it is seen.

    Args:
        has_experiments: Whether options will try other actions on a subject once its rules are in doubt.
    """

    def __init__(self, experience: Experience, world: str, n_actions: int, has_experiments: bool) -> None:
        self._tally, self._versions = experience[f"relations of {world}"], experience.versions
        self._reliability = Reliability(experience[f"reliability of relations of {world}"])
        self._n_actions, self._has_experiments = n_actions, has_experiments
        self.novelty, self.is_surprised = 0.0, False
        self.broken: list[tuple[Aspect, float]] = []
        """The aspects of the last step that broke a rule, each with the evidence that it has changed."""

    def observe(self, action: int, aspects: Sequence[Aspect]) -> None:
        tally, self._aspects, self._action = self._tally, aspects, action
        self.is_surprised, self.broken, mispredicted = False, [], []
        for aspect in aspects:
            key = self._key(aspect, action)
            outcomes = tally.base.counts.get(key)
            if outcomes or tally.base.size + tally.delta.size < MAX_RELATIONS:
                tally.add(key, aspect.effect)
            if not outcomes:
                mispredicted.append(True)
                continue
            usual = next(iter(outcomes)) if len(outcomes) == 1 else max(sorted(outcomes), key=outcomes.__getitem__)
            mispredicted.append(usual != aspect.effect)
            if outcomes[usual][0] >= _FAMILIAR:
                self._judge(aspect, outcomes, usual)
        self.novelty = similarity.novelty(mispredicted)

    def _judge(self, aspect: Aspect, outcomes: Outcomes, usual: Key) -> None:
        if usual == aspect.effect:
            return self._reliability.note(False)
        tries = _tries(outcomes)
        is_rule = outcomes[usual][0] >= _LAWFUL * tries
        self.is_surprised = True
        self._reliability.note(is_rule or aspect.effect not in outcomes)
        if is_rule and aspect.subject is not None:
            chance = max(_share(outcomes, aspect.effect), 1 / (tries + 1), self._reliability.failure_rate)
            self.broken.append((aspect, math.log(_share(outcomes, usual) / chance)))

    def evidence(self, is_searching: bool) -> NDArray[np.float64] | None:
        counts, total = self._tally.base.counts, np.zeros(self._n_actions)
        for aspect in self._aspects:
            own = counts.get(self._key(aspect, self._action), {})
            if _tries(own) < _FAMILIAR or (aspect.subject is not None and self._has_experiments and not is_searching):
                continue
            least = max(self._reliability.failure_rate, 1 / (_tries(own) + 1) ** 2)
            is_rule = max(weight for weight, _ in own.values()) >= _LAWFUL * _tries(own)
            circumstances = self._key(aspect, self._action)[1:]
            known = [counts.get((action, *circumstances)) for action in range(self._n_actions)]
            chances = [_share(outcomes, aspect.effect) if outcomes else _IF_UNTRIED * is_rule for outcomes in known]
            total += np.log(np.maximum(chances, least))
        # Without this handicap, the noise in the counts would drift to an alarm wherever chance is rife.
        total[self._action] += _HANDICAP * self._reliability.failure_rate
        return np.asarray(total - total.max())

    def version_for(self, aspect: Aspect, candidates: Sequence[int]) -> int | None:
        """Of these versions of the subject's rules, one that predicts the aspect, or else one that does not deny it."""
        known = {v: self._tally.base.counts.get((self._action, v, *aspect.cause), {}) for v in candidates}
        chances = {v: _share(outcomes, aspect.effect) if outcomes else _IF_UNTRIED for v, outcomes in known.items()}
        return max((v for v in candidates if chances[v] >= _IF_UNTRIED), key=chances.__getitem__, default=None)

    def retract(self, aspect: Aspect) -> None:
        """Take back this episode's counts of a relation, which belong to other rules."""
        self._tally.delta.counts.pop(self._key(aspect, self._action), None)
        self._reliability.retract()

    def _key(self, aspect: Aspect, action: int) -> Key:
        return action, self._versions.get(aspect.subject, 0), *aspect.cause  # type: ignore[arg-type]


def _tries(outcomes: Outcomes) -> float:
    return sum(weight for weight, _ in outcomes.values())


def _share(outcomes: Outcomes, effect: Key) -> float:
    return outcomes.get(effect, (0.0, 0.0))[0] / (_tries(outcomes) + 1)
