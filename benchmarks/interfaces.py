"""The wall time of one job through each interface, each in a new process. Run it on an idle machine.

The job is PPO for 3,000 primitive steps. `aigenc train` also saves, draws a curve and a GIF, and scores 10 episodes.
"""

import subprocess
import sys
import tempfile
import time

import numpy as np
from timing import column, main

STEPS = 3_000
TASKS = {"LavaGapS7": "MiniGrid-LavaGapS7-v0", "ObstructedMaze-Full": "MiniGrid-ObstructedMaze-Full-v1"}
SCRIPT = """
import time
import minigrid
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
from aigenc_wrappers import sb3

if __name__ == "__main__":
    model = sb3.make_model("ppo", sb3.make_vec_env({task!r}, {n_envs}, vec_env_cls={kind}), seed={seed}, device="cpu")
    start = time.perf_counter()
    model.learn(10**9, callback=sb3.StopAfterEnvSteps({steps}))
    print(time.perf_counter() - start)
    model.env.close()
"""
SCRIPTED = {"one env": (1, "None"), "`DummyVecEnv`": (8, "DummyVecEnv"), "`SubprocVecEnv`": (8, "SubprocVecEnv")}
AIGENC = (sys.executable, "-m", "aigenc_wrappers")


def run(*command, folder):
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True, text=True)
    return round(time.perf_counter() - start, 2), done.stdout


def measure(name, seed):
    figures, task = {}, TASKS[name]
    with tempfile.TemporaryDirectory() as folder:
        for way, (n_envs, kind) in SCRIPTED.items():
            with open(f"{folder}/job.py", "w") as script:
                script.write(SCRIPT.format(task=task, n_envs=n_envs, kind=kind, seed=seed, steps=STEPS))
            figures[way], printed = run(sys.executable, "job.py", folder=folder)
            figures[f"{way}, learning"] = round(float(printed.split()[-1]), 2)
        flags = "--steps", STEPS, "--seed", seed, "--episodes", 10, "--device", "cpu", "--out", "run"
        figures["`aigenc train`"], _ = run(*AIGENC, "train", task, *flags, folder=folder)
        figures["`aigenc --help`"], _ = run(*AIGENC, "--help", folder=folder)
    return figures


def cells(runs):
    for way in SCRIPTED:
        yield f"{np.median(column(runs, way)):.1f} ({np.median(column(runs, f'{way}, learning')):.1f})"
    yield from (f"{np.median(column(runs, command)):.1f}" for command in ("`aigenc train`", "`aigenc --help`"))


if __name__ == "__main__":
    main("interfaces", __doc__, TASKS, measure, ("task", *SCRIPTED, "`aigenc train`", "`aigenc --help`"), cells)
