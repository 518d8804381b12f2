"""Stack the wrappers by hand, with no learner, and print what the agent sees and weighs in its last episode.

python examples/look_inside.py [EPISODES]
"""

import sys

import gymnasium as gym
import minigrid  # noqa: F401 (registers the tasks)

from aigenc_wrappers import CompleteFromMemory, OfferOptions, PerceiveConcepts

episodes = int(sys.argv[1]) if len(sys.argv) > 1 else 10
env = CompleteFromMemory(OfferOptions(PerceiveConcepts(gym.make("MiniGrid-DoorKey-8x8-v0"))))

for episode in range(episodes):
    graph, _ = env.reset(seed=episode)
    done = False
    while not done:
        best = max(graph.options, key=lambda option: option.priority)
        if episode == episodes - 1:
            print(f"{len(graph)} nodes, of which {graph.recalled.sum()} recalled")
            print("  edges:", list(graph.to_networkx().edges(data="kind")))
            remembered = best.recollection.mean_return
            print(f"  choice: {best.kind} {graph.ids[best.target]!r}, remembered return {remembered:.2f}")
        graph, reward, terminated, truncated, info = env.step(best)
        done = terminated or truncated
