"""An option's priority before memory has a say, in log-odds."""

import math

from aigenc_wrappers.perception.rays.chart import Thing
from aigenc_wrappers.perception.rays.contacts import Affordance, Effect

KINDS = FUMBLE, EXPLORE, APPROACH, PUSH, AVOID = ("fumble", "explore", "approach", "push", "avoid")

OF_FUMBLING, OF_EXPLORING, OF_AVOIDING, OF_PUSHING = 20.0, -4.0, -8.0, -2.0
OF_AN_EXPERIMENT, OF_A_GAMBLE = 36.0, -2.0
PER_STALL = -6.0
_FOOD, _PER_LOG_REWARD, _ENDS = 22.0, 6.0, -12.0
_PER_LOG_STEP = -2.0
_LEAST_SHARE = 0.3  # so that a crumb still comes before the end


def of_effort(steps: int) -> float:
    return _PER_LOG_STEP * math.log(steps)


def of_food(known: Affordance, thing: Thing, best_reward: float) -> float:
    """Larger rewards come first, and those that end the episode last."""
    larger = math.log(max(known.reward_of(thing) / best_reward, _LEAST_SHARE))
    return _FOOD + _PER_LOG_REWARD * larger + _ENDS * known.chances[Effect.END] ** 2
