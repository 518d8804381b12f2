"""What touching a thing does, counted by tag. Nothing else says which tags are food, walls or deadly."""

import cmath
import math
from collections import Counter
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from aigenc_wrappers.concepts import Experience
from aigenc_wrappers.perception.rays.chart import Chart, Thing

# In cells: how near a surface must be to be blamed for a reward, for a jolt, or for nothing having happened.
_REWARD_REACH, _JOLT_REACH, _PASSING_REACH = 5.0, 2.0, 0.6
_JOLT, _GIVES_WAY = 0.25, 0.1  # as shares of the strongest thrust
_HEAD_ON = 0.5  # radians; sliding along a rough wall is not pushing it
_EVENT_WEIGHT, _PASSING_WEIGHT = 3.0, 0.25  # a wall is felt at every step along it, and a prize only once
_FAMILIAR = 6
_WIDEST = 24


class Effect(IntEnum):
    BLOCK = 0
    PUSH = 1
    PASS = 2
    TAKE = 3
    END = 4


class Affordance(NamedTuple):
    """Of one tag."""

    chances: tuple[float, ...] = (0.0,) * len(Effect)
    reward: float = 0.0
    """What its usual effect brings, over the usual reward for a step."""
    width: float = 0.0
    reward_per_width: float = 0.0
    is_familiar: bool = False

    @property
    def is_eventful(self) -> bool:
        return self.chances[Effect.TAKE] + self.chances[Effect.END] > 0.5

    @property
    def is_food(self) -> bool:
        return self.is_eventful and self.reward > 0

    @property
    def is_final(self) -> bool:
        return self.chances[Effect.END] > 3 * self.chances[Effect.TAKE]

    @property
    def is_harmful(self) -> bool:
        return self.reward < 0 or (self.is_eventful and not self.is_food)

    @property
    def is_solid(self) -> bool:
        return not self.is_eventful and self.chances[Effect.BLOCK] + self.chances[Effect.PUSH] > 0.25

    @property
    def is_movable(self) -> bool:
        return self.is_solid and self.chances[Effect.PUSH] > self.chances[Effect.BLOCK] / 10

    def reward_of(self, thing: Thing) -> float:
        change = self.reward_per_width * (min(thing.width, _WIDEST) - self.width)
        return max(self.reward + change, self.reward / 4) if self.reward > 0 else self.reward


class Contacts:
    def __init__(self, experience: Experience) -> None:
        self._tally = experience["ray_contacts"]  # (tag,) -> (effect, width)
        self._known: dict[int, Affordance] = {}
        self._felt: Counter[tuple[int, Effect]] = Counter()

    def __getitem__(self, tag: int) -> Affordance:
        if tag not in self._known:
            self._known[tag] = self._summary(tag)
        return self._known[tag]

    def learn(
        self,
        chart: Chart,
        path: tuple[complex, complex],
        jolt: complex,
        velocity: complex,
        surprise: float,
        ended: bool,
    ) -> tuple[Thing, Effect] | None:
        """Blame a step on what was nearest. `jolt` is how the velocity missed its forecast; both are in thrusts."""
        if ended or surprise:
            effect, reach = Effect.END if ended else Effect.TAKE if surprise > 0 else Effect.PASS, _REWARD_REACH
        elif abs(jolt) > _JOLT:
            goes_on = -(velocity * abs(jolt) / jolt).real > _GIVES_WAY
            is_head_on = abs(cmath.phase(-velocity / jolt)) < _HEAD_ON
            effect, reach = Effect.PUSH if goes_on else Effect.BLOCK, _JOLT_REACH * (is_head_on or not goes_on)
        else:
            effect, reach = Effect.PASS, _PASSING_REACH
        thing = chart.nearest(*path, reach)
        if thing is None:
            return None
        self._felt[thing.tag, effect] += 1
        weight = _EVENT_WEIGHT if ended or surprise else _PASSING_WEIGHT if effect == Effect.PASS else 1
        weight /= math.ceil(self._felt[thing.tag, effect] / _FAMILIAR) ** 2  # or one long shove would outvote all
        width = round(min(thing.width, _WIDEST)) if surprise > 0 else 0
        self._tally.add((thing.tag,), (int(effect), width, int(np.sign(surprise))), weight, weight * surprise)
        self._known.pop(thing.tag, None)
        return thing, effect

    def _summary(self, tag: int) -> Affordance:
        if not (outcomes := sorted(self._tally.outcomes((tag,)).items())):
            return Affordance()
        effects, widths, signs, weights, rewards = np.array([(*key, *value) for key, value in outcomes]).T
        chances = np.bincount(effects.astype(int), weights, len(Effect)) / weights.sum()
        summary = Affordance(tuple(chances.tolist()), is_familiar=bool(weights.sum() >= _FAMILIAR))
        # The rarer outcomes are left out: they belong to things that stood nearby.
        usual = signs == max((0, -1, 1), key=lambda sign: weights[signs == sign].sum() * (1 + abs(sign)))
        widths, weights, rewards = widths[usual], weights[usual], rewards[usual]
        width, reward = np.average(widths, weights=weights), rewards.sum() / weights.sum()
        slope = (widths - width) @ rewards / ((widths - width) ** 2 @ weights + weights.sum())
        return summary._replace(reward=float(reward), width=float(width), reward_per_width=float(slope))
