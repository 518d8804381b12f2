"""Small envs and shortcuts that several test files use."""

from pathlib import Path

import gymnasium as gym
import minigrid  # noqa: F401
import numpy as np
from minigrid.core.constants import OBJECT_TO_IDX

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3

DOOR_KEY = "MiniGrid-DoorKey-5x5-v0"
UNLOCK_PICKUP = "MiniGrid-UnlockPickup-v0"
KEY_CORRIDOR = "MiniGrid-KeyCorridorS3R3-v0"
TOOL_MAKER = Path(__file__).parent / "data" / "memory-with-concepts-v1.npz"  # 12,000 steps of ToolMaking's rule seed 0
LEFT, RIGHT, FORWARD, PICKUP, DROP, TOGGLE, DONE = range(7)


def train(algo, env, steps, n_envs=4, seed=0, wrap=None, **overrides):
    model = sb3.make_model(
        algo, sb3.make_vec_env(env, n_envs, **wrap or {}), seed=seed, **{"device": "cpu"} | overrides
    )
    return model.learn(10**6, callback=sb3.StopAfterEnvSteps(steps))


def play(env, seed=None):
    """One episode on the top slot. Returns its last info and its return."""
    env.reset(seed=seed)
    total, done = 0.0, False
    while not done:
        _, reward, terminated, truncated, info = env.step(0)
        total, done = total + reward, terminated or truncated
    return info, total


def taught_memory(env_id=DOOR_KEY, episodes=6, capacity=5_000):
    memory = aigenc.Memory(capacity)
    env = aigenc.wrap(gym.make(env_id), memory)
    for seed in range(episodes):
        play(env, seed)
    return memory


def same_observation(a, b):
    return a.keys() == b.keys() and all(np.array_equal(a[key], b[key]) for key in a)


class Record(gym.Wrapper):
    """Goes under the stack, and notes every primitive step's reward."""

    def __init__(self, env):
        super().__init__(env)
        self.rewards = []

    def step(self, action):
        result = self.env.step(action)
        self.rewards.append(float(result[1]))
        return result


class CarryGoal(gym.Wrapper):
    """A MiniGrid task as a goal env: the goal is to carry a key."""

    def __init__(self, env):
        super().__init__(env)
        goal = gym.spaces.Box(0, 16, (1,), np.float32)
        spaces = {"image": env.observation_space["image"], "achieved_goal": goal, "desired_goal": goal}
        self.observation_space = gym.spaces.Dict(spaces)

    def _observe(self, observation):
        goals = {"achieved_goal": observation["image"][3, 6, :1], "desired_goal": [OBJECT_TO_IDX["key"]]}
        return {"image": observation["image"]} | {key: np.float32(goal) for key, goal in goals.items()}

    def compute_reward(self, achieved_goal, desired_goal, info):
        return (achieved_goal == desired_goal).all(axis=-1).astype(np.float32)

    def reset(self, **kwargs):
        observation, info = self.env.reset(**kwargs)
        return self._observe(observation), info

    def step(self, action):
        observation, _, terminated, truncated, info = self.env.step(action)
        observation = self._observe(observation)
        reward = float(self.compute_reward(observation["achieved_goal"], observation["desired_goal"], info))
        return observation, reward, terminated or reward > 0, truncated, info


class Rows(aigenc.Perceiver):
    """Makes `graph_of(observation)` the graph, whatever the env."""

    def __init__(self, graph_of, space):
        self.graph_of, self.space = graph_of, space

    def graph_space(self, observation_space, action_space):
        return self.space

    def perceive(self, observation):
        return self.graph_of(observation)


def random_graph(rng, n_nodes, width=3, kinds=("a", "b"), n_types=None):
    features = (
        rng.normal(size=(n_nodes, width)) if n_types is None else np.eye(width)[rng.integers(n_types, size=n_nodes)]
    )
    edges = rng.integers(0, (n_nodes, n_nodes, len(kinds)), (n_nodes, 3)) if n_nodes else ()
    return aigenc.ConceptGraph(features, edges, kinds)


def relabelled(graph, order):
    """The graph with node `order[i]` in place i."""
    edges = graph.edges.copy()
    edges[:, :2] = np.argsort(order)[edges[:, :2]]
    return aigenc.ConceptGraph(graph.features[order], edges[::-1], graph.kinds, details=graph.details[order])
