"""Say which columns of your env's table are which, and get affordances, recall and blending.

python examples/your_own_objects.py [STEPS]
"""

import sys

import gymnasium as gym
import numpy as np

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.blending import kept_blends

PRESENT, KIND, HEAD, METAL, X, HELD, TOUCHED = range(7)
WORKER, TOOL, CRATE = range(3)
LEFT, RIGHT, TAKE_OR_DROP, USE = range(4)


class Workshop(gym.Env):
    """A worker, a crate and three tools on a bench of four places. Opening the crate within 40 steps pays 1.

    Each of the 16 sorts of crate needs a tool with a certain head and a certain metal. In three episodes of four there
    is none. Using one tool on another spends both, and makes one with the first's head and the second's metal.
    """

    def __init__(self):
        self.observation_space = gym.spaces.Box(0, 3, (5, 7), np.float32)
        self.action_space = gym.spaces.Discrete(4)
        self.heads, self.metals = [2, 0, 3, 1], [1, 3, 0, 2]  # what each mark on a crate asks for

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        rng, self.steps = self.np_random, 0
        marks = rng.integers(4, size=2)
        self.needed = head, metal = self.heads[marks[0]], self.metals[marks[1]]
        heads, metals = ([right, *rng.permutation(np.delete(range(4), right))[:2]] for right in (head, metal))
        tools = rng.permutation([*zip(heads, np.roll(metals, int(rng.random() < 0.75)), strict=True)])
        self.table = np.zeros((5, 7), np.float32)
        self.table[:, KIND:X] = [(WORKER, 0, 0), (CRATE, *marks), *((TOOL, *tool) for tool in tools)]
        self.table[:, PRESENT], self.table[:, X] = 1, [rng.integers(4), *rng.permutation(4)]
        return self.observe(), {}

    def step(self, action):
        worker, opened = self.table[0], False
        held, touched = (next((row for row in self.table if row[flag]), None) for flag in (HELD, TOUCHED))
        if action in (LEFT, RIGHT):
            worker[X] = np.clip(worker[X] + (1 if action == RIGHT else -1), 0, 3)
        elif held is None:
            if action == TAKE_OR_DROP and touched is not None and touched[KIND] == TOOL:
                touched[HELD] = 1
        elif touched is None:
            held[HELD] = action != TAKE_OR_DROP
        elif action == USE and touched[KIND] == TOOL:
            held[METAL], touched[:] = touched[METAL], 0
        elif action == USE and (held[HEAD], held[METAL]) == self.needed:
            opened, touched[:] = True, 0
        self.steps += 1
        return self.observe(), float(opened), opened, self.steps == 40, {}

    def observe(self):
        worker, things = self.table[0], self.table[1:]
        things[things[:, HELD] == 1, X] = worker[X]
        things[:, TOUCHED] = things[:, PRESENT] * (1 - things[:, HELD]) * (things[:, X] == worker[X])
        return self.table.copy()


def objects():
    return aigenc.Objects(what=[KIND, HEAD, METAL], where=X, present=PRESENT, held=HELD, touched=TOUCHED, agent_row=0)


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 6_000
    model = sb3.make_model("ppo", sb3.make_vec_env(Workshop, 8, perceiver=objects()), seed=0).learn(steps)
    print(f"{len(kept_blends(sb3.memory_of(model)))} blends have worked.")

    env = sb3.wrap_like(model, Workshop())
    env.reset(seed=0)
    for source, target, edge in env.get_wrapper_attr("graph").to_networkx().edges(data=True):
        if edge["kind"].startswith("can_") and not edge["recalled"]:
            print(source, edge["kind"], target, f"with chance {edge['features'][0]:.2f}")
    print(f"Success rate {sb3.evaluate(model, Workshop(), episodes=20).success_rate:.0%}")
