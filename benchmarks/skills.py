"""Skills on the light box and on decoded Taxi: steps to learn, beside flat PPO and without their parts.

python benchmarks/skills.py run [ROW ...] [--seeds 7000 7100]   adds to benchmarks/results/skills/runs.jsonl
python benchmarks/skills.py report                              writes their table in docs/skills.md
"""

import argparse
import json
import time
from functools import partial
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch
from measure import N_ENVS, Ledger, Meter, UntilFinished
from sb3_contrib import MaskablePPO
from skill_worlds import FIRST_SEED, RESULTS, SEED_STEP, Cue, blackjack, light_box, miswired, taxi, write_table
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from stats import ranged

import aigenc_wrappers as aigenc
from aigenc_wrappers import sb3
from aigenc_wrappers.options import SkillOptions
from aigenc_wrappers.options.skills.experiments import Experimenter


class Babbler(Experimenter):
    """Random actions in place of experiments, until a prize is in reach."""

    def actions(self, is_lost):
        while is_lost():
            yield from self._rng.integers(len(self._exits.mechanisms), size=20).tolist()


class Wanderer(Experimenter):
    """A random skill and then a random action, in place of experiments."""

    def actions(self, is_lost):
        while is_lost():
            for variable, action in self._rng.integers([len(self._start), len(self._exits.mechanisms)], size=(8, 2)):
                other = 1 << 1 - self._look()[variable]
                yield from self._planner.pursue(((int(variable), other),), self._look, may_end=False)
                yield int(action)


class BabblingSkills(SkillOptions):
    experimenter_type = Babbler


class WanderingSkills(SkillOptions):
    experimenter_type = Wanderer


class FirstLit(gym.Wrapper):
    """A bonus for each light's first going on in an episode. It goes above the meter, which never sees it."""

    def reset(self, **kwargs):
        self.seen, info = self.env.reset(**kwargs)
        return self.seen, info

    def step(self, action):
        lights, reward, *rest = self.env.step(action)
        bonus, self.seen = 0.05 * np.sum(lights > self.seen), self.seen | lights
        return lights, reward + bonus, *rest


class Masked(gym.Wrapper):
    """Taxi's own hint of which actions do anything. Without it PPO learns never to pick up or drop off."""

    def action_masks(self):
        return self.unwrapped.action_mask(self.unwrapped.s).astype(bool)


def lenient(env):
    return gym.wrappers.TransformReward(env, lambda reward: 1.0 if reward > 0 else -0.003 * (reward < -1))


def flat(shaping=lambda env: env, algorithm=PPO, gamma=0.95, **overrides):
    def build(make, seed):
        envs = VecNormalize(DummyVecEnv([lambda: shaping(make())] * 32), norm_obs=False, gamma=gamma)
        settings = {"n_steps": 32, "batch_size": 256, "n_epochs": 4, "learning_rate": 3e-3, "ent_coef": 0.01}
        return algorithm("MlpPolicy", envs, gamma=gamma, seed=seed, device="cpu", **settings | overrides)

    return build


flat_on_taxi = partial(flat, gamma=0.9, ent_coef=0.1, gae_lambda=0.8, policy_kwargs={"activation_fn": torch.nn.ReLU})


def wrapped(n_envs=N_ENVS, **settings):
    return lambda make, seed: sb3.make_model("ppo", sb3.make_vec_env(make, n_envs, **settings), seed=seed, device="cpu")


class TopSlot:
    """No policy: one env, and always the highest priority."""

    def __init__(self, make, seed):
        self.env, self.seed = aigenc.wrap(make()), seed

    def learn(self, _, callback):
        self.env.reset(seed=self.seed)
        while not callback.is_finished():
            if any(self.env.step(0)[2:4]):
                self.env.reset()


class Row(NamedTuple):
    make: object
    agent: object
    budget: int
    n_seeds: int = 5
    bar: float | None = 0.8
    """The mean return that counts as solved. With None the whole budget is run, and the last returns are compared."""


ROWS = {
    "box": Row(light_box, wrapped(), 50_000, 20),
    "box, no policy": Row(light_box, TopSlot, 50_000),
    "box, random skills": Row(light_box, wrapped(providers=WanderingSkills), 20_000),
    "box, random actions": Row(light_box, wrapped(providers=BabblingSkills), 20_000),
    "box, flat": Row(light_box, flat(), 50_000),
    "box, flat with bonus": Row(light_box, flat(FirstLit), 100_000),
    "box, failure 0.5": Row(partial(light_box, failure_rate=0.5), TopSlot, 30_000),
    "box, off_rate 0.5": Row(partial(light_box, off_rate=0.5), TopSlot, 30_000),
    "box, 50 lights": Row(partial(light_box, n_lights=50), TopSlot, 50_000),
    "box, 200 lights": Row(partial(light_box, n_lights=200), TopSlot, 100_000),
    "taxi": Row(taxi, wrapped(), 50_000, bar=7),
    "taxi, flat with masks": Row(taxi, flat_on_taxi(lambda env: Masked(lenient(env)), MaskablePPO), 150_000, bar=7),
    "taxi, table": Row(taxi, wrapped(options=False), 50_000, bar=7),
    "taxi, flat": Row(taxi, flat_on_taxi(lenient), 50_000, bar=7),
    **{
        name + suffix: Row(make, wrapped(options=not suffix), budget, 3, None)
        for name, make, budget in (
            ("blackjack", blackjack, 2_000),
            ("cue", Cue, 6_000),
        )
        for suffix in ("", ", options=False")
    },
}


class UntilWired(UntilFinished):
    """On a light box, a run with skills goes on until its wiring is exact too. `wired_at` is when it last became so."""

    def __init__(self, ledger, env):
        super().__init__(ledger)
        self.env, self.memory, self.wired_at, self.revision = env, None, None, 0

    def is_finished(self):
        if self.memory is not None and self.memory.revision != self.revision:
            self.revision = self.memory.revision
            self.wired_at = None if miswired(self.memory, self.env) else self.wired_at or self.ledger.steps
        is_done = self.ledger.finished and (self.memory is None or self.wired_at is not None)
        return is_done or self.ledger.steps >= self.ledger.budget

    def _on_step(self):
        return not self.is_finished()


def run(name, seed, budget=None):
    row = ROWS[name]
    ledger = Ledger(budget or row.budget, np.inf if row.bar is None else row.bar)
    model, watch = row.agent(lambda: Meter(row.make(seed), ledger), seed), UntilWired(ledger, row.make(seed))
    if name.startswith("box") and "flat" not in name:
        watch.memory = model.env.memory if isinstance(model, TopSlot) else sb3.memory_of(model)
    model.learn(10**9, callback=watch)
    returns = [episode_return for _, episode_return in ledger.endings]
    return ledger.summary() | {
        "row": name,
        "seed": seed,
        "budget": ledger.budget,
        "wired_at": None if watch.memory is None else watch.wired_at or 0,
        "last_quarter": round(np.mean(returns[-len(returns) // 4 :]), 3),
        "all_steps": ledger.steps,
        "processor_seconds": round(time.process_time() - ledger.processor_start, 1),
    }


def runs_table():
    stored = {(r["row"], r["seed"]): r for r in map(json.loads, (RESULTS / "runs.jsonl").read_text().splitlines())}
    yield "row", "solved", "steps to solve", "wired", "steps to wire", "processor seconds", "last quarter's return"
    for name, row in ROWS.items():
        if not (runs := [r for (stored_name, _), r in stored.items() if stored_name == name]):
            continue
        solved, wired = [f"of {len(runs)}", ""], ["", ""]
        if row.bar is not None:
            failed = [not r["solved"] for r in runs]
            solved = f"{failed.count(False)}/{len(runs)}", ranged([r["steps"] for r in runs], failed)
        if runs[0]["wired_at"] is not None:
            failed = [not r["wired_at"] for r in runs]
            wired = f"{failed.count(False)}/{len(runs)}", ranged([r["wired_at"] or r["budget"] for r in runs], failed)
        seconds, returns = ([r[key] for r in runs] for key in ("processor_seconds", "last_quarter"))
        yield name, *solved, *wired, ranged(seconds), ranged(returns, spec=".3g")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=("run", "report"))
    parser.add_argument("names", nargs="*", help="; ".join(ROWS))
    parser.add_argument("--seeds", nargs="+", type=int)
    parser.add_argument("--budget", type=int)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    RESULTS.mkdir(exist_ok=True)
    if arguments.command == "report":
        return write_table("runs", *runs_table())
    for name in arguments.names or ROWS:
        for seed in arguments.seeds or range(FIRST_SEED, FIRST_SEED + SEED_STEP * ROWS[name].n_seeds, SEED_STEP):
            line = json.dumps(run(name, seed, arguments.budget))
            with (RESULTS / "runs.jsonl").open("a") as file:
                print(line, file=file)
            print(line, flush=True)


if __name__ == "__main__":
    main()
