"""What the wrappers cost: the processor time of a primitive step under the stack, over that of the bare env.

The top slot first trains a memory, and goes on learning while it is timed. The bare env then repeats the very same
resets and actions. The two take turns, so that a change in the machine's speed touches both.
"""

from functools import partial
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from minigrid.wrappers import FullyObsWrapper, RGBImgPartialObsWrapper
from stats import ranged
from timing import column, main, timed

import aigenc_envs  # noqa: F401 (registers ids)
import aigenc_wrappers as aigenc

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


def measure(name, seed):
    row = ROWS[name]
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
    return {"stack": round(1e6 * stack / steps), "bare": round(1e6 * alone / steps, 1)}


def cells(runs):
    stack, bare = column(runs, "stack"), column(runs, "bare")
    return f"{np.median(bare):,.0f}", f"{np.median(stack):,.0f}", ranged(stack / bare, spec=".1f")


if __name__ == "__main__":
    main("overhead", __doc__, ROWS, measure, ("env", "bare, µs", "under the stack, µs", "ratio"), cells)
