"""The resident memory of a process that trains PPO for a long time, with a memory small enough to fill early."""

import multiprocessing
from pathlib import Path

import minigrid  # noqa: F401 (registers ids)
import numpy as np
from timing import column, main

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3

ROWS = {"KeyCorridorS6R3": ("MiniGrid-KeyCorridorS6R3-v0", 64, 2_000_000)}
FACTS = ("steps", "capacity", "full by", "evictions")
SHARES = (0.05, 0.1, 0.25, 0.5, 0.75, 1)


def resident_megabytes():
    """Linux only."""
    [line] = (line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmRSS"))
    return round(int(line.split()[1]) / 1024, 1)


def train(name, seed):
    task, capacity, steps = ROWS[name]
    memory = aigenc.Memory(capacity)
    model = sb3.make_model("ppo", sb3.make_vec_env(task, 8, memory), seed=seed, device="cpu")
    figures, full_at = {}, None
    for share in SHARES:
        rest = round(share * steps) - model.env.primitive_steps
        model.learn(10**9, callback=sb3.StopAfterEnvSteps(rest), reset_num_timesteps=False)
        figures[str(share)] = resident_megabytes()
        full_at = full_at or (memory.situations.evictions and model.env.primitive_steps)
    return dict(zip(FACTS, (steps, capacity, full_at, memory.situations.evictions), strict=True)) | figures


def measure(name, seed):
    with multiprocessing.get_context("spawn").Pool(1) as pool:  # which starts with no other run's garbage
        return pool.apply(train, (name, seed))


def cells(runs):
    return [f"{np.median(column(runs, name)):,.0f}" for name in (*FACTS, *map(str, SHARES))]


if __name__ == "__main__":
    header = ("task", *FACTS, *(f"MB at {share:.0%}" for share in SHARES))
    main("footprint", __doc__, ROWS, measure, header, cells, seeds=[7000])
