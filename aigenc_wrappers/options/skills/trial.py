"""An option's model: what it would do from a state, worked out before it runs."""

from typing import NamedTuple

import numpy as np

from aigenc_wrappers.concepts import MAX_OPTION_STEPS
from aigenc_wrappers.perception.variables.mechanism import Prediction
from aigenc_wrappers.perception.variables.reading import State


class Move(NamedTuple):
    action: int
    outcome: Prediction


class Trial(NamedTuple):
    """A course of action in which each move is repeated until it works."""

    start: State
    moves: tuple[Move, ...] = ()

    @property
    def end(self) -> State:
        return self.moves[-1].outcome.state if self.moves else self.start

    @property
    def ends_episode(self) -> bool:
        return bool(self.moves) and self.moves[-1].outcome.payoff.ends

    @property
    def actions(self) -> list[int]:
        return [move.action for move in self.moves]

    @property
    def steps(self) -> float:
        """The expected number of primitive steps."""
        return sum(1 / move.outcome.chance for move in self.moves)

    @property
    def changes(self) -> dict[int, int]:
        """The new value of each variable that ends up changed, side effects among them."""
        return {v: new for v, (old, new) in enumerate(zip(self.start, self.end, strict=True)) if old != new}

    def chance(self, within: int = MAX_OPTION_STEPS) -> float:
        """Of being done in so many primitive steps."""
        spare = within - len(self.moves)
        if spare < 0:
            return 0.0
        failures = np.arange(spare + 1)
        odds = (failures == 0).astype(float)
        for move in self.moves:
            odds = np.convolve(odds, move.outcome.chance * (1 - move.outcome.chance) ** failures)[: spare + 1]
        return float(odds.sum())

    def value(self, gamma: float, afterwards: float = 0.0) -> float:
        """The discounted rewards, and then `afterwards` unless the episode ends."""
        total = afterwards
        for _, (_, (reward, ends), chance) in reversed(self.moves):
            delay = chance / (1 - gamma * (1 - chance))  # the expected discount over the failures
            total = delay * (reward + gamma * total * (not ends))
        return total
