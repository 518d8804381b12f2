"""What the wrappers cost: the processor time of a primitive step under the stack, over that of the bare env.

python benchmarks/overhead.py [ROW ...] [--seeds 7000 7100]

The top slot first trains a memory, and goes on learning while it is timed. The bare env then repeats the very same
resets and actions. The two take turns, so that a change in the machine's speed touches both.
"""

import argparse
import time
from functools import partial
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import store
import torch
from minigrid.wrappers import FullyObsWrapper, RGBImgPartialObsWrapper
from stats import ranged
from suites import SEEDS

import aigenc_envs  # noqa: F401 (registers ids)
import aigenc_wrappers as aigenc

PATH = store.RESULTS / "speed" / "overhead.csv"
TURNS = 8


class Row(NamedTuple):
    make: object
    training_steps: int
    timed_steps: int


def made(env_id, wrapper=lambda env: env, **settings):
    return lambda: wrapper(gym.make(env_id, **settings))


ROWS = {
    "KeyCorridorS6R3": Row(made("MiniGrid-KeyCorridorS6R3-v0"), 8_000, 4_000),
    "LavaGapS5": Row(made("MiniGrid-LavaGapS5-v0"), 600, 800),
    "MultiRoom-N6": Row(made("MiniGrid-MultiRoom-N6-v0"), 1_500, 1_200),
    "BabyAI-BossLevel": Row(made("BabyAI-BossLevel-v0"), 1_500, 1_200),
    "DoorKey-16x16, fully observed": Row(made("MiniGrid-DoorKey-16x16-v0", FullyObsWrapper), 800, 800),
    "DoorKey-16x16, pixels": Row(made("MiniGrid-DoorKey-16x16-v0", RGBImgPartialObsWrapper), 800, 800),
    "CartPole": Row(made("CartPole-v1"), 1_500, 1_600),
    "Hopper": Row(made("Hopper-v5"), 1_500, 1_600),
    "Taxi": Row(made("Taxi-v4"), 3_000, 1_600),
    "Pong": Row(made("ale_py:ALE/Pong-v5"), 200, 400),
    "LightBox, 50 lights": Row(made("AIGenC/LightBox-v0", n_lights=50), 5_000, 1_600),
    "ToolMaking": Row(made("AIGenC/ToolMaking-v0"), 1_500, 800),
    "RayArena": Row(made("AIGenC/RayArena-v0"), 800, 400),
}


class Tape(gym.Wrapper):
    """Keeps each call, so that another env can repeat it."""

    def __init__(self, env):
        super().__init__(env)
        self.calls = []

    def reset(self, **kwargs):
        self.calls.append(lambda env: env.reset(**kwargs))
        return self.env.reset(**kwargs)

    def step(self, action):
        self.calls.append(lambda env: env.step(action))
        return self.env.step(action)


def play(env, steps):
    """The top slot where there are options, and otherwise random actions. Returns the primitive steps taken."""
    taken = 0
    while taken < steps:
        *_, terminated, truncated, info = env.step(0 if env.agent.has_options else env.action_space.sample())
        taken += info["primitive_steps"]
        if terminated or truncated:
            env.reset()
    return taken


def repeat(tape, env):
    for call in tape.calls:
        call(env)
    tape.calls.clear()


def timed(function):
    start = time.process_time()
    return function(), time.process_time() - start


def measure(row, seed):
    tape, bare = Tape(row.make()), row.make()
    env = aigenc.wrap(tape)
    env.action_space.seed(seed)
    env.reset(seed=seed)
    play(env, row.training_steps)
    repeat(tape, bare)
    totals = np.zeros(3)
    for _ in range(TURNS):
        totals += *timed(partial(play, env, row.timed_steps / TURNS)), timed(partial(repeat, tape, bare))[1]
    steps, stack, alone = totals
    return {"stack_us": round(1e6 * stack / steps), "bare_us": round(1e6 * alone / steps, 1)}


def table(lines):
    yield "env", "bare, µs", "under the stack, µs", "ratio"
    for name in ROWS:
        if runs := [line for line in lines if line["row"] == name]:
            stack, bare = (np.array([float(run[key]) for run in runs]) for key in ("stack_us", "bare_us"))
            yield name, f"{np.median(bare):,.0f}", f"{np.median(stack):,.0f}", ranged(stack / bare, spec=".1f")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", help="; ".join(ROWS))
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    for name in arguments.rows or ROWS:
        lines = [{"row": name, "seed": seed} | measure(ROWS[name], seed) for seed in arguments.seeds]
        store.write(PATH, [*(line for line in store.read(PATH) if line["row"] != name), *lines], list(lines[0]))
        print(*list(table(lines))[1], sep=" | ", flush=True)


if __name__ == "__main__":
    main()
