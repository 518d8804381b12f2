"""Runs a suite of learning benchmarks and prints its table.

    python benchmarks/run.py SUITE [--jobs 2] [--fresh]

Each run gets a new process with one thread. Results go to results/SUITE.csv as they come, and a later call runs only
what is missing there.
"""

import argparse
import csv
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

SEEDS = (7000, 7100, 7200, 7300, 7400)  # tuning used seeds below 2000; SB3 gives env i the seed plus i
DOOR_KEY, UNLOCK_PICKUP, KEY_CORRIDOR = TASKS = ("DoorKey-8x8", "UnlockPickup", "KeyCorridorS3R3")
DISCRETE = ("ppo", "a2c", "maskable_ppo", "recurrent_ppo", "trpo", "dqn", "qrdqn")
CONTINUOUS = ("sac", "td3", "ddpg", "tqc", "crossq")

# (task, agent, the most primitive steps)
SUITES = {
    "headline": [(task, agent, 30_000) for task in TASKS for agent in ("ppo", "sealed", "untrained")],
    "ablations": [
        (KEY_CORRIDOR, "no completion", 100_000),
        (KEY_CORRIDOR, "working memory only", 100_000),
        (UNLOCK_PICKUP, "blindfolded", 100_000),
    ],
    "wall-time": [
        (DOOR_KEY, "cnn ppo", 1_000_000),
        ("DoorKey-5x5", "cnn ppo", 1_000_000),
        (DOOR_KEY, "ppo", 30_000),
        ("DoorKey-5x5", "ppo", 30_000),
    ],
    "algorithms": [
        *((UNLOCK_PICKUP, agent, 30_000) for agent in (*DISCRETE, *CONTINUOUS, "ars", "subprocesses")),
        (UNLOCK_PICKUP, "bare ppo", 100_000),
    ],
}
COLUMNS = ("task", "agent", "seed", "solved", "steps", "seconds", "last_return")


def run_one(job):
    """The clock starts after the imports. It includes building the envs and the model, and loading compiled code."""
    import gymnasium as gym
    import torch._dynamo  # an optimizer would import it later, on the clock
    from agents import AGENTS
    from measure import Ledger, Meter, UntilFinished

    task, agent, budget, seed = job
    torch.set_num_threads(1)
    ledger = Ledger(budget)
    model = AGENTS[agent](lambda: Meter(gym.make(f"MiniGrid-{task}-v0"), ledger), seed)
    model.learn(10**9, callback=UntilFinished(ledger))
    seconds = ledger.seconds or time.perf_counter() - ledger.start
    model.env.close()
    last_return = np.nanmean(ledger.returns[-100:])
    steps = ledger.solved_at or budget
    return task, agent, seed, int(ledger.solved_at is not None), steps, round(seconds, 2), round(last_return, 3)


def spread(rows, column, digits):
    """The median and the range. A run that was stopped unsolved gives only a lower bound, marked with >."""
    ordered = sorted((float(row[column]), row["solved"] == "0") for row in rows)
    middle = len(ordered) // 2
    picks = [(ordered[i][0], any(stopped for _, stopped in ordered[: i + 1])) for i in (middle, 0, len(ordered) - 1)]
    return "{} ({} to {})".format(*(f"{'>' * bound}{value:,.{digits}f}" for value, bound in picks))


def read(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--fresh", action="store_true", help="discard the stored results first")
    arguments = parser.parse_args()
    suite, path = SUITES[arguments.suite], Path(__file__).parent / "results" / f"{arguments.suite}.csv"
    if arguments.fresh or not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(",".join(COLUMNS) + "\n")

    done = {(row["task"], row["agent"], int(row["seed"])) for row in read(path)}
    jobs = [(*entry, seed) for entry in suite for seed in SEEDS if (*entry[:2], seed) not in done]
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(arguments.jobs, context, max_tasks_per_child=1) as pool:
        for result in pool.map(run_one, jobs):
            with path.open("a") as file:
                print(*result, sep=",", file=file)

    print("| task | agent | solved | primitive steps | seconds | last return |\n|---|---|---|---|---|---|")
    for task, agent, _ in suite:
        rows = [row for row in read(path) if (row["task"], row["agent"]) == (task, agent)]
        solved, last = sum(int(row["solved"]) for row in rows), np.median([float(row["last_return"]) for row in rows])
        figures = f"{solved}/{len(rows)} | {spread(rows, 'steps', 0)} | {spread(rows, 'seconds', 1)} | {last:.2f}"
        print(f"| {task} | {agent} | {figures} |")


if __name__ == "__main__":
    main()
