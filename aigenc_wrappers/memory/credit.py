"""Which of an episode's decisions brought its rewards about, and which one lost it.

Plain returns praise every detour of a successful episode. Tracing causes back instead lets one success teach a plan.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

State = Mapping[Hashable, bytes]
"""The features of each thing, by id."""


class Transition(NamedTuple):
    before: State
    after: State
    intent: Hashable
    """What the decision set out to do. An option that is interrupted and taken up again keeps its intent."""
    relied_on: Sequence[Hashable] | None
    rewarded: bool
    interrupted: bool = False
    """Whether it was cut short on the way to its action. What it came across by chance is then no merit."""


def contributors(transitions: Sequence[Transition]) -> set[int]:
    """The decisions in the causal chain of some reward, found by goal regression.

    Going back from a reward, the conditions are the states of the things that later links relied on. The previous
    link is the decision that first made them all hold, so whatever happened in between was a detour.
    """
    chain: set[int] = set()
    lucky: set[int] = set()
    for rewarded in (step for step, transition in enumerate(transitions) if transition.rewarded):
        conditions: dict[Hashable, bytes] = {}
        step = rewarded
        while step >= 0 and step not in chain:
            chain.add(step)
            before, _, intent, relied_on, *_ = transitions[step]
            needed = [*conditions, *(relied_on or ())]
            conditions = {name: before[name] for name in needed if name in before}
            if relied_on is None or (step and transitions[step - 1].intent == intent):
                step -= 1
                is_lucky = step + 1 in lucky
            else:
                step = next(s for s in range(step + 1) if conditions.items() <= transitions[s].before.items()) - 1
                is_lucky = transitions[step].interrupted
            if is_lucky:
                lucky.add(step)
    return chain - lucky


def culprit(transitions: Sequence[Transition], terminated: bool) -> int | None:
    """In a failed episode: the decision that ended it, or else the last that destroyed something for nothing."""
    if terminated:
        return len(transitions) - 1
    for step in reversed(range(len(transitions))):
        before, after, _, relied_on, *_ = transitions[step]
        if any(name not in after for name in relied_on or () if name in before) and after.keys() <= before.keys():
            return step
    return None
