"""What `skills.py` and `variation.py` share: their envs, the check of a wiring, and their page of the docs."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pages

import aigenc_envs  # noqa: F401
from aigenc_wrappers.options import Skills

RESULTS = Path(__file__).parent / "results" / "skills"
PAGE = pages.DOCS / "skills.md"
FIRST_SEED, SEED_STEP = 7000, 100


def light_box(seed, **settings):
    return gym.make("AIGenC/LightBox-v0", wiring_seed=seed, **{"scrambled": True} | settings)


def decoded(env_id, sizes, decode, **settings):
    env = gym.make(env_id, **settings)
    return gym.wrappers.TransformObservation(env, lambda o: np.array(decode(env, o)), gym.spaces.MultiDiscrete(sizes))


def taxi(seed=None, **settings):
    return decoded("Taxi-v4", [5, 5, 5, 4], lambda env, state: list(env.unwrapped.decode(state)), **settings)


def blackjack(seed=None):
    return decoded("Blackjack-v1", [32, 11, 2], lambda env, hand: hand)


class Cue(gym.Env):
    """Sixteen random bits, of which four name the action that pays. Nothing can be controlled."""

    observation_space, action_space = gym.spaces.MultiBinary(16), gym.spaces.Discrete(16)

    def __init__(self, seed=None):
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self._draw(), {}

    def step(self, action):
        reward, self.steps = float(action == self.bits[:4] @ [1, 2, 4, 8]) / 20, self.steps + 1
        return self._draw(), reward, False, self.steps == 20, {}

    def _draw(self):
        self.bits = self.np_random.integers(2, size=16, dtype=np.int8)
        return self.bits


def miswired(memory, env):
    """The lights that do not have exactly one exit, with the right action, parents and values, both on and off."""
    box, graph = env.unwrapped, Skills(memory, env).causal_graph()
    return [
        light
        for light, needs in box.wiring.items()
        if [(box.light_of[x["action"]], x["context"], x["changes"]) for x in graph.nodes[light]["exits"]]
        != [(light, {parent: {value} for parent, value in needs.items()}, {0: 1, 1: 0})]
    ]


def write_table(name, head, *rows):
    pages.fill(PAGE, name, pages.markdown(head, rows))
