"""The causal graph and its exits, as in VISA (Jonsson and Barto, 2006), kept in step with a factored model."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from aigenc_wrappers.perception.variables.mechanism import PAYOFF, Mechanism
from aigenc_wrappers.perception.variables.reading import State
from aigenc_wrappers.perception.variables.trees import Context


class Exit(NamedTuple):
    """An action, and a context in which it changes a variable."""

    variable: int
    action: int
    context: Context
    """The conditions on other variables."""
    start: int
    """The values, as bits, that the variable itself may have."""
    rise: int
    chance: float


class Facts:
    """Numbers each value of each variable, so that a set of them is one integer."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes, self.offsets = sizes, list(accumulate(sizes, initial=0))
        self._bits = [
            [1 << offset + value for value in range(size)] for offset, size in zip(self.offsets, sizes, strict=False)
        ]
        self._named = [(variable, value) for variable, size in enumerate(sizes) for value in range(size)]

    def of(self, state: Sequence[int]) -> int:
        return sum(map(list.__getitem__, self._bits, state, strict=True))

    def against(self, context: Context) -> int:
        return sum((~values & (1 << self.sizes[v]) - 1) << self.offsets[v] for v, values in context)

    def values(self, facts: int, variable: int) -> int:
        return facts >> self.offsets[variable] & (1 << self.sizes[variable]) - 1

    def allow(self, facts: int, context: Context) -> bool:
        """Whether each condition is met by one of these facts."""
        return all(facts >> self.offsets[variable] & values for variable, values in context)

    def listed(self, facts: int) -> list[tuple[int, int]]:
        return [self._named[bit] for bit in bits_of(facts)]


def bits_of(number: int) -> list[int]:
    bits = []
    while number:
        lowest = number & -number
        bits.append(lowest.bit_length() - 1)
        number ^= lowest
    return bits


class Causes:
    """Who depends on whom. It holds for as long as the exits keep their contexts."""

    def __init__(self, exits: Sequence[Sequence[Exit]]) -> None:
        self.parents = [sorted({parent for exit in own for parent, _ in exit.context}) for own in exits]

    @cached_property
    def ancestors(self) -> list[int]:
        """Each variable's, as bits. It is among its own only if it is on a cycle."""
        ancestors, changed = [0] * len(self.parents), True
        while changed:
            changed = False
            for variable, parents in enumerate(self.parents):
                found = ancestors[variable]
                for parent in parents:
                    found |= ancestors[parent] | 1 << parent
                changed |= found != ancestors[variable]
                ancestors[variable] = found
        return ancestors

    @cached_property
    def heights(self) -> list[int]:
        """A variable is higher than any that it depends on, cycles apart."""
        return [(above | 1 << variable).bit_count() for variable, above in enumerate(self.ancestors)]

    @cached_property
    def has_cycle(self) -> bool:
        return any(above >> variable & 1 for variable, above in enumerate(self.ancestors))


class Exits:
    """Each variable's exits. `follow` reads again only the mechanisms that have been replaced."""

    def __init__(self, sizes: tuple[int, ...], n_actions: int) -> None:
        self.sizes, self.facts, self.n_states = sizes, Facts(sizes), math.prod(sizes)
        self.mechanisms = [Mechanism(sizes, {})] * n_actions
        self.of: list[list[Exit]] = [[] for _ in sizes]
        self.causes = Causes(self.of)
        self.revision = 0
        """It grows whenever more than an exit's chance changes."""
        self._reached = (b"", 0)
        self._by_action: list[list[Exit]] = [[] for _ in range(n_actions)]

    def follow(self, mechanisms: Sequence[Mechanism]) -> bool:
        """Returns whether any was replaced."""
        if self.mechanisms == mechanisms:
            return False
        touched = set()
        for action, (old, new) in enumerate(zip(self.mechanisms, mechanisms, strict=True)):
            if old is not new:
                exits = self._exits_of(action, new)
                for variable in {exit.variable for exit in (*self._by_action[action], *exits)}:
                    others = [exit for exit in self.of[variable] if exit.action != action]
                    self.of[variable] = sorted([*others, *(exit for exit in exits if exit.variable == variable)])
                    touched.add(variable)
                self.revision += [exit[:-1] for exit in exits] != [exit[:-1] for exit in self._by_action[action]]
                self._by_action[action] = exits
        self.mechanisms, self._reached = list(mechanisms), (b"", 0)
        if any(self.causes.parents[v] != Causes([self.of[v]]).parents[0] for v in touched):
            self.causes = Causes(self.of)
        return True

    def _exits_of(self, action: int, mechanism: Mechanism) -> list[Exit]:
        return [
            Exit(
                variable,
                action,
                tuple(condition for condition in leaf.context if condition[0] != variable),
                dict(leaf.context).get(variable, (1 << self.sizes[variable]) - 1),
                leaf.label,
                leaf.chance,
            )
            for variable, leaf in mechanism.effects
            if variable != PAYOFF and leaf.expected
        ]

    def reachable(self, state: State) -> int:
        """The facts that exits lead to without ending the episode, if no fact had to be given up for another."""
        if self._reached[0] == state:
            return self._reached[1]
        facts, before = self.facts.of(state), 0
        order = sorted(range(len(state)), key=self.causes.heights.__getitem__)
        while facts != before:
            before = facts
            for variable in order:
                size, offset = self.sizes[variable], self.facts.offsets[variable]
                for exit in self.of[variable] if self.facts.values(~facts, variable) else ():
                    if self.facts.allow(facts, exit.context) and variable not in self.mechanisms[exit.action].final:
                        moved = (self.facts.values(facts, variable) & exit.start) << exit.rise
                        facts |= ((moved | moved >> size) & (1 << size) - 1) << offset
        self._reached = state, facts
        return facts
