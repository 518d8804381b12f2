"""Primitive steps a second in training, from nothing: our PPO, and then rl-zoo3's MLP PPO on the same env."""

import functools

import gymnasium as gym
import numpy as np
from agents import AGENTS
from measure import Ledger, Meter, UntilFinished
from stats import ranged
from timing import column, main, timed

STEPS = 4_097  # one past the baseline's fourth update
ROWS = {
    **{
        name: (f"MiniGrid-{name}-v0", "ppo", "zoo ppo")
        for name in ("DoorKey-8x8", "UnlockPickup", "KeyCorridorS3R3", "KeyCorridorS6R3", "LavaGapS5")
    },
    "BabyAI-GoTo": ("BabyAI-GoTo-v0", "ppo", "zoo ppo"),
    "CartPole": ("CartPole-v1", "ppo", "unwrapped ppo"),
    "CartPole, one env against eight": ("CartPole-v1", "ppo, one env", "unwrapped ppo"),
}


def rate(agent, task, seed, steps=STEPS):
    ledger = Ledger(steps, stops_when_solved=False)
    model = AGENTS[agent](lambda: Meter(gym.make(task), ledger), seed)
    _, seconds = timed(lambda: model.learn(10**9, callback=UntilFinished(ledger)))
    return round(ledger.steps / seconds)


@functools.cache
def warm_up(task):
    rate("ppo", task, 0, 1_500)


def measure(name, seed):
    task, agent, baseline = ROWS[name]
    warm_up(task)
    return {"ours": rate(agent, task, seed), "baseline": rate(baseline, task, seed)}


def cells(runs):
    ours, baseline = column(runs, "ours"), column(runs, "baseline")
    return f"{np.median(ours):,.0f}", f"{np.median(baseline):,.0f}", ranged(ours / baseline, spec=".2f")


if __name__ == "__main__":
    main("throughput", __doc__, ROWS, measure, ("task", "ours", "rl-zoo3's", "ratio"), cells)
