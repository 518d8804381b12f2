"""Learn to make tools, then meet an obstacle that needs a new one. Draws the impasse, the blend and the solution.

python examples/invent_a_tool.py [STEPS]
"""

import sys

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure
from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT
from minigrid.core.grid import Grid

import aigenc_envs  # noqa: F401 (registers the task)
import aigenc_wrappers as aigenc
from aigenc_envs.tool_making.objects import Part
from aigenc_envs.tool_making.rules import Look
from aigenc_wrappers import sb3
from aigenc_wrappers.blending import ConceptualSpace

TASK = "AIGenC/ToolMaking-v0"


def attempt(model, env):
    """If an episode is solved by making a blend: the frame where it was invented, the blend, and the last frame."""
    observation, _ = env.reset()
    invention, done = None, False
    while not done:
        blend = env.get_wrapper_attr("blend")
        if blend is not None and (invention is None or blend is not invention[1]):
            invention = env.render(), blend
        observation, _, terminated, truncated, info = env.step(model.predict(observation, deterministic=True)[0])
        done = terminated or truncated
    return (*invention, env.render()) if info["is_success"] and invention and not invention[1].found else None


def draw(impasse, blend, solution, space):
    figure = Figure((11, 3.4), layout="constrained")
    panels = figure.subplot_mosaic("IABS;ICBS", width_ratios=[3, 1, 3, 3])
    parts = [Part(Look(IDX_TO_OBJECT[code >> 16], IDX_TO_COLOR[code & 255])) for code in blend.parents]
    held, faced = (Grid.render_tile(part).astype(np.uint8) for part in parts)
    pictures = {"I": ("the impasse", impasse), "A": ("parent", held), "C": ("parent", faced), "S": ("solved", solution)}
    for panel, (title, picture) in pictures.items():
        panels[panel].imshow(picture)
        panels[panel].set(title=title, xticks=[], yticks=[])

    types, states, colours = space.split(blend.features)
    values = {IDX_TO_OBJECT[code]: types[code] for code in (5, 6, 7)} | {"made": states[1]}
    values |= {name: colours[code] for code, name in IDX_TO_COLOR.items()}
    panels["B"].barh(list(values), list(values.values()))
    panels["B"].set(title="the decoded blend, not rounded")
    panels["B"].invert_yaxis()
    figure.savefig("invention.png", dpi=90)


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
model = sb3.make_model("ppo", sb3.make_vec_env(TASK, 8), seed=0)
model.learn(10**9, callback=sb3.StopAfterEnvSteps(steps))

memory = sb3.memory_of(model)
env = aigenc.wrap(gym.make(TASK, split="held_out", highlight=False, render_mode="rgb_array"), memory)
env.reset(seed=0)
for episode in range(1, 31):
    if story := attempt(model, env):
        draw(*story, ConceptualSpace.of(memory))
        print(f"A blend solved held-out episode {episode}. See invention.png.")
        break
else:
    sys.exit("No blend solved a held-out problem. Train for more steps.")
