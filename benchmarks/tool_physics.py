"""ToolPhysics: success with training tools and with held-out ones, beside ablations and baselines."""

import argparse
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import store
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn

import aigenc_envs  # noqa: F401 (registers ids)
import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.concepts import Fitted
from aigenc_wrappers.concepts.recent import Recent
from aigenc_wrappers.perception.tools.encoder import ActionEncoder
from aigenc_wrappers.sb3.evaluation import FRESH_SEED

ENV = "AIGenC/ToolPhysics-v0"
SEEDS = range(7000, 7500, 100)
STEPS, PPO_STEPS, EPISODES = 1_000, 15_000, 150
SECTION = "tool {} of 24-10-12-12"
TABLE = store.RESULTS / "tool_physics" / "success.csv"
COLUMNS = "agent", "tools", "seed", "success", "episodes", "steps", "frames_watched", "seconds", "cpu_seconds"


class Shuffled(gym.ObservationWrapper):
    """Permutes the sets of clips among the tools on offer, and so their codes, once an episode. Any order may come."""

    def reset(self, *, seed=None, options=None):
        self._order = np.random.default_rng([seed, 2]).permutation(self.action_space.nvec[0])
        return super().reset(seed=seed, options=options)

    def observation(self, observation):
        return observation | {"clips": observation["clips"][self._order]}


class Meter(gym.Wrapper):
    """Adds up, over all the envs that share `totals`, the steps taken and the frames of clips shown."""

    def __init__(self, env, totals):
        super().__init__(env)
        self._totals = totals

    def reset(self, **kwargs):
        observation, info = self.env.reset(**kwargs)
        self._totals["frames_watched"] += observation["clips"][..., 0].size
        return observation, info

    def step(self, action):
        self._totals["steps"] += 1
        return self.env.step(action)


class RawReader(BaseFeaturesExtractor):
    """For plain PPO: a mean over each tool's clips by shared layers. Flattened, their 5,760 numbers drown the rest."""

    def __init__(self, observation_space):
        tools, _, frames, width = observation_space["clips"].shape
        super().__init__(observation_space, 8 * tools + width + 2 + observation_space["placed"].low.size)
        self.clip, self.tool = nn.Sequential(nn.Linear(frames * width, 32), nn.ReLU()), nn.Linear(32, 8)

    def forward(self, seen):
        tools = self.tool(self.clip(seen["clips"].flatten(3)).mean(dim=2)).flatten(1)
        return torch.cat([tools, 3 * seen["flight"][:, -1], 3 * seen["goal"], seen["placed"].flatten(1)], dim=1)


def success(env, choose, seed, episodes):
    wins = 0
    for episode in range(episodes):
        (observation, _), ended = env.reset(seed=FRESH_SEED + 1000 * seed + episode), False
        while not ended:
            observation, _, ended, _, info = env.step(choose(observation))
        wins += info["is_success"]
    return wins / episodes


def timed(train):
    """The model that `train(make_env)` returns, and what it cost."""
    totals, wall, cpu = {"steps": 0, "frames_watched": 0}, time.perf_counter(), time.process_time()
    model = train(lambda: Meter(gym.make(ENV), totals))
    return model, totals | {
        "seconds": round(time.perf_counter() - wall),
        "cpu_seconds": round(time.process_time() - cpu),
    }


def with_untrained_codes(memory, updates):
    """A copy in which a code is a mean of random features. The rest is trained, on the sets that memory holds."""
    sets = memory.section(SECTION.format("sets"), Recent).rows
    encoder = ActionEncoder(*sets.shape[2:], planar=True).fit(sets, 0)
    network = encoder._network
    for part in (network.reader, network.first_vote, network.second_vote):
        part.requires_grad_(False)
    for weights in network.second_vote[-1].parameters():
        weights.zero_()
    spread = encoder.encode(sets).std(axis=0).mean()
    for weights in network.first_vote.parameters():
        weights.div_(spread)  # so that the posterior's noise does not hide what the features hold
    copy = memory.copy()
    copy.commit({SECTION.format("encoder"): Fitted(encoder.fit(sets, updates).arrays())})
    return copy


def ours(seed, episodes):
    def train(make_env):
        model = sb3.make_model("ppo", aigenc.wrap(make_env()), seed=seed, device="cpu")
        return model.learn(10 * STEPS, callback=sb3.StopAfterEnvSteps(STEPS))

    model, cost = timed(train)
    memory, held_out = sb3.memory_of(model), gym.make(ENV, tools="held_out")
    for agent, tools, env in [
        ("ppo", "train", gym.make(ENV)),
        ("ppo", "held_out", held_out),
        ("ppo, shuffled codes", "held_out", Shuffled(held_out)),
    ]:
        result = sb3.evaluate(model, env, episodes, seed=FRESH_SEED + 1000 * seed)
        yield {"agent": agent, "tools": tools, "success": result.success_rate} | cost
    updates = ActionEncoder.from_arrays(memory.fitted(SECTION.format("encoder")).arrays).updates
    for agent, used in [("top option", memory), ("top option, untrained codes", with_untrained_codes(memory, updates))]:
        rate = success(aigenc.wrap(held_out, used.frozen()), lambda _: 0, seed, episodes)
        yield {"agent": agent, "tools": "held_out", "success": rate}


def baselines(seed, episodes):
    def train(make_env):
        settings = {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "learning_rate": 2e-3, "gae_lambda": 1}
        networks = {"features_extractor_class": RawReader, "net_arch": [128, 128]}
        envs = DummyVecEnv([make_env] * 8)
        return PPO("MultiInputPolicy", envs, seed=seed, device="cpu", policy_kwargs=networks, **settings).learn(
            PPO_STEPS
        )

    model, cost = timed(train)
    for tools in ("train", "held_out"):
        env = gym.make(ENV, tools=tools)
        env.action_space.seed(seed)
        rate = success(env, lambda seen: model.predict(seen, deterministic=True)[0], seed, episodes)
        yield {"agent": "plain ppo", "tools": tools, "success": rate} | cost
        rate = success(env, lambda _, actions=env.action_space: actions.sample(), seed, episodes)
        yield {"agent": "random", "tools": tools, "success": rate}


def summarise(rows):
    for agent, tools in dict.fromkeys((row["agent"], row["tools"]) for row in rows):
        own = [row for row in rows if (row["agent"], row["tools"]) == (agent, tools)]
        for name in (name for name in COLUMNS[3:] if name != "episodes" and name in own[0]):
            least, median, most = np.quantile([row[name] for row in own], [0, 0.5, 1])
            print(f"{agent:28} {tools:9} {name:15} {median:g} ({least:g} to {most:g})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--episodes", type=int, default=EPISODES)
    parser.add_argument("--out", type=Path, default=TABLE)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    rows = []
    for part in (ours, baselines):
        for seed in arguments.seeds:
            rows += [row | {"seed": seed, "episodes": arguments.episodes} for row in part(seed, arguments.episodes)]
            store.write(arguments.out, rows, COLUMNS)
    summarise(rows)


if __name__ == "__main__":
    main()
