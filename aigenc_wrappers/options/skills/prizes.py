"""What the reward trees say is worth doing, and whether that is all there is to the task."""

from collections.abc import Sequence
from typing import NamedTuple

from aigenc_wrappers.options.skills.planner import Planner
from aigenc_wrappers.options.skills.trial import Move, Trial
from aigenc_wrappers.perception.variables.mechanism import PAYOFF, Mechanism, Payoff
from aigenc_wrappers.perception.variables.reading import State
from aigenc_wrappers.perception.variables.trees import Context

_HIGHEST_GAMMA = 0.999  # without a discount, going on for ever has no value
_UNEXPLAINED_SHARE, _UNEXPLAINED_STEPS = 0.05, 24


class Prize(NamedTuple):
    """An exit of the reward: an action, and a context in which it pays."""

    action: int
    context: Context
    payoff: Payoff


class Stakes:
    """Read off one set of mechanisms."""

    def __init__(self, mechanisms: Sequence[Mechanism], gamma: float) -> None:
        self._gamma = min(gamma, _HIGHEST_GAMMA)
        payoffs = [mechanism.evidence.payoffs for mechanism in mechanisms if mechanism.tries]
        self._usual = max((kinds[0].reward for kinds in payoffs), default=0.0)
        self._idling = self._usual / (1 - self._gamma)
        self.vary = len({kind for kinds in payoffs for kind in kinds}) > 1
        self.pay_on_the_way = any(reward > 0 and not ends for kinds in payoffs for reward, ends in kinds)
        self.prizes = [
            Prize(action, leaf.context, payoff)
            for action, mechanism in enumerate(mechanisms)
            for variable, leaf in mechanism.effects
            if variable == PAYOFF and leaf.expected and self._is_prize(payoff := mechanism.evidence.payoffs[leaf.label])
        ]

    def _is_prize(self, payoff: Payoff) -> bool:
        return payoff.reward > (self._idling if payoff.ends else max(self._usual, 0))

    def best(self, planner: Planner, state: State) -> tuple[Prize, Trial] | None:
        """The prize whose trial has the highest return, if that beats doing nothing."""
        best, most = None, self._idling
        for prize in self.prizes:
            if (way := planner.plan(state, prize.context, may_end=False)) is not None:
                last = Move(prize.action, planner.exits.mechanisms[prize.action].predict(way.end))
                trial = Trial(state, (*way.moves, last))
                if (value := trial.value(self._gamma, self._idling)) > most:
                    best, most = (prize, trial), value
        return best

    def is_penalised(self, trial: Trial) -> bool:
        """Skills take the fewest steps, whatever they cost on the way."""
        return any(move.outcome.payoff.reward < self._usual for move in trial.moves[:-1])


def explain(mechanisms: Sequence[Mechanism]) -> bool:
    """Whether nearly every step has gone as the trees predict, or else has simply failed."""
    steps = sum(mechanism.tries for mechanism in mechanisms)
    return sum(mechanism.n_unexplained for mechanism in mechanisms) <= _UNEXPLAINED_STEPS + _UNEXPLAINED_SHARE * steps
