"""Wrap one env, train stock PPO on it, and keep the result.

python examples/quick_start.py [DECISIONS]
"""

import sys

import gymnasium as gym
import minigrid  # noqa: F401 (registers the tasks)

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3

TASK = "MiniGrid-KeyCorridorS3R3-v0"
decisions = int(sys.argv[1]) if len(sys.argv) > 1 else 2_000

memory = aigenc.Memory()
model = sb3.make_model("ppo", aigenc.wrap(gym.make(TASK), memory), seed=0).learn(decisions)
sb3.save(model, "key_corridor")

result = sb3.evaluate(sb3.load("key_corridor"), TASK, episodes=20)
print(f"{memory}: success rate {result.success_rate:.0%}, mean return {result.mean_return:.2f}")
