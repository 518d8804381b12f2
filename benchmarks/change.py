"""Recovery from a change of rules, and false alarms where nothing changes.

python benchmarks/change.py [cartpole] [grids] [alarms] [long-alarms] [report] [--seeds 7000 7100] [--only TEXT]
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import store
import torch
from change_worlds import Renumbered, Sticky, Switch, TwoKeys
from conditions import Slippery
from measure import MEAN_RETURN, N_ENVS, SUCCESSES, WINDOW
from stable_baselines3 import A2C, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv
from stats import ranged

from aigenc_wrappers import sb3

SEEDS = range(7000, 7500, 100)
RESULTS = Path(__file__).parent / "results" / "change"
POLE_BUDGET, POLE_WINDOW, POLE_THRESHOLD, GRID_BUDGET = 100_000, 10, 475, 15_000


def wrapped(make, seed, algo="ppo", n_envs=N_ENVS, **settings):
    return sb3.make_model(algo, sb3.make_vec_env(make, n_envs, **settings), seed=seed, device="cpu")


def plain(algorithm, make, seed, **settings):
    return algorithm("MlpPolicy", DummyVecEnv([make] * N_ENVS), seed=seed, device="cpu", **settings)


_ZOO_PPO = {"n_steps": 32, "batch_size": 256, "gae_lambda": 0.8, "gamma": 0.98, "n_epochs": 20, "learning_rate": 1e-3}
GRID_AGENTS = {"ours": wrapped, "no contexts": partial(wrapped, contexts=False)}
POLE_AGENTS = GRID_AGENTS | {
    "plain PPO": partial(plain, PPO, **_ZOO_PPO),
    "plain A2C": partial(plain, A2C),
}
GRIDS = {
    f"{task} renumbered": partial(lambda task, *rest: Renumbered(gym.make(f"MiniGrid-{task}"), *rest), task)
    for task in ("DoorKey-8x8-v0", "KeyCorridorS3R3-v0", "ObstructedMaze-2Dlhb-v1")
} | {"TwoKeys, the other key": lambda switch, seed: TwoKeys(switch)}
UNCHANGED = {
    **{
        task: partial(gym.make, task)
        for task in (
            *("CartPole-v1", "Acrobot-v1", "MountainCar-v0", "Pendulum-v1", "LunarLander-v3"),
            *("FrozenLake8x8-v1", "popgym:popgym-BattleshipEasy-v0", "MiniGrid-Dynamic-Obstacles-8x8-v0"),
        )
    },
    "CartPole-v1, sticky": lambda: Sticky(gym.make("CartPole-v1")),
    "Taxi-v4, rainy": partial(gym.make, "Taxi-v4", is_rainy=True),
    "MiniGrid-KeyCorridorS3R3-v0, slippery": lambda: Slippery(gym.make("MiniGrid-KeyCorridorS3R3-v0")),
}


class Phase:
    """The episodes begun under one setting of the switch, in that order. `is_good` judges `window` returns in a row."""

    def __init__(self, name, is_on, budget, window, is_good):
        self.name, self.is_on, self.budget, self.window, self.is_good = name, is_on, budget, window, is_good
        self.steps, self.returns, self.first_good = 0, [], None

    def end(self, episode, episode_return):
        self.returns[episode] = episode_return
        for first in range(max(episode - self.window + 1, 0), min(episode, len(self.returns) - self.window) + 1):
            if self.first_good is None and self.is_good(np.array(self.returns[first : first + self.window])):
                self.first_good = first


class Phases(BaseCallback):
    """Throws the switch when a phase is solved, or out of steps. Learning goes on throughout."""

    def __init__(self, phases):
        super().__init__()
        self.switch, self.done, self._phases = Switch(), [], phases(self)
        self.now, self._started = next(self._phases), time.process_time()

    def _on_step(self):
        now = self.now
        if now.first_good is not None or now.steps >= now.budget:
            now.seconds, self._started = time.process_time() - self._started, time.process_time()
            self.done.append(now)
            self.now = next(self._phases, None)
            self.switch.on = bool(self.now and self.now.is_on)
        return self.now is not None

    def lines(self):
        return [
            {
                "phase": phase.name,
                "solved": int(phase.first_good is not None),
                "episodes": len(phase.returns) if phase.first_good is None else phase.first_good + 1,
                "failures": sum(int(episode_return <= 0) for episode_return in phase.returns),
                "steps": phase.steps,
                "seconds": round(phase.seconds, 1),
            }
            for phase in self.done
        ]


class Logged(gym.Wrapper):
    """An episode and its steps belong to the phase in which it began."""

    def __init__(self, env, phases):
        super().__init__(env)
        self.phases = phases

    def reset(self, **kwargs):
        self.phase, self.total, self.episode = self.phases.now, 0.0, None
        return self.env.reset(**kwargs)

    def step(self, action):
        result = _, reward, terminated, truncated, _ = self.env.step(action)
        if self.episode is None:
            self.episode = len(self.phase.returns)
            self.phase.returns.append(np.nan)
        self.total += reward
        if self.phase is self.phases.now:
            self.phase.steps += 1
            if terminated or truncated:
                self.phase.end(self.episode, self.total)
        return result


def pole_phases(run):
    yield (first := Phase("training", False, POLE_BUDGET, POLE_WINDOW, lambda r: r.mean() >= POLE_THRESHOLD))
    ended = [episode_return for episode_return in first.returns if not np.isnan(episode_return)]
    former = np.mean(
        ended[-POLE_WINDOW:] if first.first_good is None else first.returns[first.first_good :][:POLE_WINDOW]
    )
    for name, is_on in (("inverted", True), ("restored", False)):
        yield Phase(name, is_on, POLE_BUDGET, POLE_WINDOW, lambda r: np.minimum(r[0], r.mean()) >= 0.9 * former)


def grid_phases(run):
    for name, is_on in (("fresh", False), ("unchanged", False), ("changed", True), ("restored", False)):
        yield Phase(name, is_on, GRID_BUDGET, WINDOW, lambda r: (r > 0).sum() >= SUCCESSES and r.mean() >= MEAN_RETURN)


def through_phases(phases, world, agent, seed):
    run = Phases(phases)
    agent(lambda: Logged(world(run.switch, seed), run), seed).learn(10**9, callback=run)
    return run.lines()


def false_alarms(make, budget, seed):
    model = wrapped(make, seed, "a2c").learn(10**9, callback=sb3.StopAfterEnvSteps(budget))
    agents = model.env.get_attr("agent")
    steps, novelty = (sum(agent.counters[name] for agent in agents) for name in ("primitive_steps", "novelty"))
    alarms = sum(agent.watch.changes for agent in agents)
    return [{"steps": steps, "alarms": alarms, "novelty": round(novelty / steps, 3)}]


def pole(switch, seed):
    return Renumbered(gym.make("CartPole-v1"), switch)


JOBS = {
    "cartpole": {name: partial(through_phases, pole_phases, pole, agent) for name, agent in POLE_AGENTS.items()},
    "grids": {
        f"{task}: {name}": partial(through_phases, grid_phases, world, agent)
        for task, world in GRIDS.items()
        for name, agent in GRID_AGENTS.items()
    },
    "alarms": {name: partial(false_alarms, make, 20_000) for name, make in UNCHANGED.items()},
    "long-alarms": {name: partial(false_alarms, make, 100_000) for name, make in UNCHANGED.items()},
}


def report(suite, lines):
    rows = defaultdict(lambda: defaultdict(list))
    for line in lines:
        rows[line["row"]][line.get("phase")].append(line)
    for row, phases in rows.items():
        if suite.endswith("alarms"):
            print(f"| {row} |", *(f"{sum(int(line[key]) for line in phases[None]):,} |" for key in ("steps", "alarms")))
            continue
        cells = []
        for runs in phases.values():
            for key in ("steps", "episodes" if suite == "cartpole" else "failures"):
                cells.append(ranged([int(run[key]) for run in runs], [run["solved"] == "0" for run in runs]))
        print(f"| {row} | {' | '.join(cells)} |")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", choices=[*JOBS, "report"])
    parser.add_argument("--seeds", nargs="+", type=int, default=SEEDS)
    parser.add_argument("--only", default="", help="run the rows whose names hold this text")
    parser.add_argument("--results", type=Path, default=RESULTS, help="a folder of CSV files; runs in it are skipped")
    arguments = parser.parse_args(arguments)
    torch.set_num_threads(1)
    for suite in JOBS:
        path = arguments.results / f"{suite}.csv"
        done = {(line["row"], int(line["seed"])) for line in store.read(path)}
        jobs = [(row, seed) for row in JOBS[suite] for seed in arguments.seeds if arguments.only in row]
        for row, seed in (job for job in jobs if suite in arguments.suites and job not in done):
            lines = [{"row": row, "seed": seed} | line for line in JOBS[suite][row](seed)]
            store.write(path, [*store.read(path), *lines], list(lines[0]))
        if "report" in arguments.suites:
            report(suite, [line for line in store.read(path) if int(line["seed"]) in arguments.seeds])


if __name__ == "__main__":
    main()
