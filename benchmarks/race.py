"""Seconds to a solved task: our PPO, and then the best baseline on the same seed, until it has had 32 times as long."""

import time

import gymnasium as gym
from agents import AGENTS
from measure import Ledger, Meter, UntilFinished
from stats import ranged
from throughput import warm_up
from timing import column, main

ROWS = {name: f"MiniGrid-{name}-v0" for name in ("DoorKey-8x8", "UnlockPickup", "KeyCorridorS3R3")}
BASELINE = "bonus ppo"
PATIENCE, MOST_SECONDS = 32, 600


class UntilOutOfTime(UntilFinished):
    def __init__(self, ledger, seconds):
        super().__init__(ledger)
        self.deadline = ledger.processor_start + seconds

    def _on_step(self):
        return super()._on_step() and time.process_time() < self.deadline


def solve(agent, task, seed, seconds):
    ledger = Ledger(10**9)
    model = AGENTS[agent](lambda: Meter(gym.make(task), ledger), seed)
    model.learn(10**9, callback=UntilOutOfTime(ledger, seconds))
    return {
        f"{agent} seconds": round(time.process_time() - ledger.processor_start, 2),
        f"{agent} steps": ledger.steps,
        f"{agent} solved": int(ledger.solved_at is not None),
    }


def measure(name, seed):
    warm_up(ROWS[name])
    figures = solve("ppo", ROWS[name], seed, MOST_SECONDS)
    return figures | solve(BASELINE, ROWS[name], seed, PATIENCE * figures["ppo seconds"])


def cells(runs):
    ours, solved = column(runs, "ppo seconds"), column(runs, f"{BASELINE} solved")
    yield ranged(ours, column(runs, "ppo solved") == 0, ".1f")
    yield ranged(column(runs, f"{BASELINE} seconds") / ours, solved == 0)
    yield f"{solved.sum():.0f}/{len(runs)}"
    yield ranged(column(runs, f"{BASELINE} steps"))


if __name__ == "__main__":
    header = ("task", "our seconds", "the baseline's, over ours", "it solved", "it took, in steps")
    main("race", __doc__, ROWS, measure, header, cells)
