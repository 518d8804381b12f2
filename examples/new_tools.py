"""Learn to steer a ball with some tools, then use others that have only been watched.

python examples/new_tools.py [STEPS]
"""

import sys

import gymnasium as gym
import numpy as np
from PIL import Image

import aigenc_envs  # noqa: F401 (registers the task)
import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3

TASK = "AIGenC/ToolPhysics-v0"
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000
episodes = min(1 + steps // 10, 50)

model = sb3.make_model("ppo", aigenc.wrap(gym.make(TASK)), seed=0)
model.learn(10 * steps, callback=sb3.StopAfterEnvSteps(steps))

env = sb3.wrap_like(model, gym.make(TASK, tools="held_out", render_mode="rgb_array"))
wins, pictures = 0, []
for seed in range(episodes):
    (observation, _), ended = env.reset(seed=seed), False
    while not ended:
        observation, _, ended, _, info = env.step(model.predict(observation, deterministic=True)[0])
    wins += info["is_success"]
    pictures.append(np.pad(env.render(), ((1, 1), (1, 1), (0, 0))))

Image.fromarray(np.hstack(pictures[:4])).save("new_tools.png")
print(f"Won {wins} of {episodes} episodes with held-out tools. The first few are drawn in new_tools.png.")
