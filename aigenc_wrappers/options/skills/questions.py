"""What the evidence about an action leaves in doubt, as contexts in which to try it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.options.skills.causes import Facts, bits_of
from aigenc_wrappers.perception.variables.growing import Array
from aigenc_wrappers.perception.variables.mechanism import MAX_ROWS, PAYOFF, Mechanism
from aigenc_wrappers.perception.variables.trees import Context, Leaf, conditions_met

# How unlikely, in nats, a run of failures must be if it is to count as more than bad luck.
_MORE_THAN_LUCK = 12.0
_MOST_TRIES = 32
_REPLICATIONS, _ENOUGH_ODDITIES = 6, 24
_TRIES_IF_OBSCURE = 64


class Question(NamedTuple):
    action: int
    context: Context
    against: int
    """The facts that the context rules out."""
    doubted: int = 0
    """If there are any, the try must have one of these facts, with which the action has never yet worked."""
    tries: int = 1
    """How many more are wanted, if none changes anything."""


class Doubts(NamedTuple):
    questions: list[Question]
    unexplored: int
    """If the action has no known effect, the facts with which it has seldom been tried."""


def doubts_about(action: int, mechanism: Mechanism, facts: Facts) -> Doubts:
    states, weights, labels, payoffs = mechanism.evidence
    numbered = states + np.array(facts.offsets[:-1])

    def tries_by_fact(rows: Array) -> Array:
        return np.bincount(numbered[rows].ravel(), weights[rows].repeat(states.shape[1]), facts.offsets[-1])

    asked: dict[tuple[Context, int], int] = {}
    if mechanism.n_unexplained < _ENOUGH_ODDITIES:
        asked |= {(context, 0): 1 for context in _replications(states, weights, mechanism.unexplained)}
    for variable, leaf in mechanism.effects:
        # More ways to a penalty are not worth looking for.
        if leaf.expected and not (variable == PAYOFF and payoffs[leaf.label].reward < payoffs[0].reward):
            met, enough = conditions_met(leaf.context, states), _enough(leaf, mechanism)
            inside = met.all(axis=1)
            worked = inside & (labels[variable] == leaf.label)
            unproven = (tries_by_fact(worked) == 0) & (tries_by_fact(inside) < enough)
            if doubted := _as_bits(unproven) & ~facts.against(leaf.context):
                asked[leaf.context, doubted] = 1
            asked |= {(context, 0): tries for context, tries in _near_misses(leaf, met, mechanism, enough)}
    is_obscure = mechanism.tries < MAX_ROWS and not any(leaf.expected for _, leaf in mechanism.effects)
    unexplored = _as_bits(tries_by_fact(weights > 0) < _TRIES_IF_OBSCURE) if is_obscure else 0
    return Doubts(
        [
            Question(action, context, facts.against(context), doubted, tries)
            for (context, doubted), tries in asked.items()
        ],
        unexplored,
    )


def _replications(states: Array, weights: Array, odd: Array) -> Iterator[Context]:
    """Does something unexplained happen again, exactly where it once did?"""
    for state in states[odd]:
        if weights[(states == state).all(axis=1)].sum() < _REPLICATIONS:
            yield tuple((variable, 1 << value) for variable, value in enumerate(state.tolist()))


def _near_misses(leaf: Leaf, met: Array, mechanism: Mechanism, enough: int) -> Iterator[tuple[Context, int]]:
    """Does it work with one condition broken?"""
    states, weights, *_ = mechanism.evidence
    one_short = met.sum(axis=1) == len(leaf.context) - 1
    for place, (variable, values) in enumerate(leaf.context):
        rows, size = one_short & ~met[:, place], mechanism.sizes[variable]
        tries = np.bincount(states[rows, variable], weights[rows], size)
        for value in bits_of(~values & (1 << size) - 1):
            if tries[value] < enough:
                yield (
                    (*leaf.context[:place], (variable, 1 << value), *leaf.context[place + 1 :]),
                    enough - int(tries[value]),
                )


def _enough(leaf: Leaf, mechanism: Mechanism) -> int:
    """How many failures cannot be luck. An effect is presumed as reliable as the action's effects elsewhere."""
    elsewhere = [other for _, other in mechanism.effects if other.expected and other.context != leaf.context]
    failure = _failure_rate([leaf], _failure_rate(elsewhere, 0.5))
    return min(math.ceil(_MORE_THAN_LUCK / -math.log(failure)), _MOST_TRIES)


def _failure_rate(leaves: list[Leaf], presumed: float) -> float:
    """What is presumed weighs as two tries."""
    failures = sum((1 - leaf.chance) * leaf.tries for leaf in leaves)
    return (failures + 2 * presumed) / (sum(leaf.tries for leaf in leaves) + 2)


def _as_bits(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")
