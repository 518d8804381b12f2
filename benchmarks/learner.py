"""What training spends outside the envs, beside rl-zoo3's PPO on the bare env: python benchmarks/learner.py

The two models take turns, a rollout and its updates at a time. Times are CPU microseconds for a primitive step. Prints
a Markdown table of medians over the seeds, and saves each seed's times in benchmarks/results/learner/.
"""

import argparse
import time
from functools import partial

import gymnasium as gym
import numpy as np
import store
import torch
from agents import AGENTS

TABLE = store.RESULTS / "learner" / "shares.csv"
COLUMNS = ("task", "seed", "learner_us", "total_us", "rival_learner_us", "rival_total_us")
TASKS = {
    "MiniGrid-KeyCorridorS3R3-v0": ("ppo", "zoo ppo", 3),
    "CartPole-v1": ("ppo, one env", "unwrapped ppo", 4),
    "MiniGrid-DoorKey-8x8-v0": ("pixels, no tiles", "CnnPolicy ppo", 1),
}
"""Our agent, its rival, and the turns that each takes."""


class Timed:
    def __init__(self, model):
        self.model, self.in_envs, self.in_all = model, 0.0, 0.0
        for name in ("step", "reset"):
            setattr(model.env, name, partial(self._in_envs, getattr(model.env, name)))

    def _in_envs(self, method, *arguments):
        start = time.process_time()
        result = method(*arguments)
        self.in_envs += time.process_time() - start
        return result

    def take_turn(self):
        start = time.process_time()
        self.model.learn(1, reset_num_timesteps=False)
        self.in_all += time.process_time() - start

    def microseconds(self):
        steps = getattr(self.model.env, "primitive_steps", self.model.num_timesteps)
        return 1e6 * (self.in_all - self.in_envs) / steps, 1e6 * self.in_all / steps


def measure(task, seed, turns):
    sides = [Timed(AGENTS[agent](partial(gym.make, task), seed)) for agent in TASKS[task][:2]]
    for _ in range(turns):
        for side in sides:
            side.take_turn()
    return [figure for side in sides for figure in side.microseconds()]


def spread(ratios):
    return f"{np.median(ratios):.2f} ({ratios.min():.2f}-{ratios.max():.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", help="then nothing is saved")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    seeds, rows = arguments.seeds or range(7000, 7500, 100), []
    print("| task | agent | learner | all | rival, all | learner / rival | all / rival |\n" + "|---" * 7 + "|")
    for task in arguments.tasks:
        agent, _, turns = TASKS[task]
        measure(task, 0, 1)  # loads what is compiled
        times = np.array([measure(task, seed, turns) for seed in seeds])
        rows += [(task, seed, *each.round()) for seed, each in zip(seeds, times, strict=True)]
        learner, total, _, rival = times.T
        cells = [f"{np.median(each):,.0f}" for each in (learner, total, rival)]
        print("|", " | ".join([task, agent, *cells, spread(learner / rival), spread(total / rival)]), "|", flush=True)
    if not arguments.seeds:
        store.write(TABLE, [dict(zip(COLUMNS, row, strict=True)) for row in rows], COLUMNS)


if __name__ == "__main__":
    main()
