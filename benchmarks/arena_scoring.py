"""Sets of arenas, and the fixed episodes on which every agent is scored."""

from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from arena_baselines import features

from aigenc_envs.arenas.env import TRAINING_ARENAS, RayArena
from aigenc_envs.arenas.files import ArenaError, arena_paths
from aigenc_wrappers import sb3
from aigenc_wrappers.sb3.evaluation import FRESH_SEED, play

FOLDERS = {"training": TRAINING_ARENAS} | {name: Path(__file__).parent / "arenas" / name for name in ("tuning", "test")}
EPISODES = 2
MOST_STEPS = 5_000
"""Ends an episode in an arena that has no time limit."""


class Trial(NamedTuple):
    path: Path
    index: int
    seed: int

    @property
    def category(self):
        prefix = self.path.name.partition("-")[0]
        return prefix if prefix.isdigit() else "other"


class ArenaSet:
    def __init__(self, name):
        folder = FOLDERS.get(name) or Path(name)
        self.name, self.trials, self.refused = folder.resolve().name, [], 0
        for path in arena_paths(folder):
            try:
                arenas = RayArena(path).arenas
            except ArenaError:
                self.refused += 1
                continue
            for index in range(len(arenas)):
                for _ in range(0 if arenas[index - 1].merges_next else EPISODES):
                    self.trials.append(Trial(path, index, FRESH_SEED + len(self.trials)))
        if not self.trials:
            raise ArenaError(folder, None, "RayArena can play none of these files. Give another folder.")


class Pinned(gym.Wrapper):
    """Plays the arena of `trial`, whatever the wrappers above pass to `reset`."""

    def __init__(self, trial):
        super().__init__(gym.wrappers.TimeLimit(RayArena(trial.path), MOST_STEPS))
        self.trial = trial

    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=self.trial.seed, options={"arena": self.trial.path, "index": self.trial.index})

    def step(self, action):
        *result, info = self.env.step(action)
        return *result, {"is_success": False} | info if any(result[2:]) else info


def score_player(player, trials, seed):
    """Whether each trial is passed. `seed` is for the player's own choices."""
    passed = []
    for trial in trials:
        env, info = Pinned(trial), {}
        observation, _ = env.reset()
        act = player(env.unwrapped, np.random.default_rng([seed, trial.seed]))
        while "is_success" not in info:
            observation, *_, info = env.step(act(observation))
        passed.append(info["is_success"])
    return passed


def score_baseline(model, trials, deterministic):
    """All the trials run side by side, since one prediction costs as much as several steps."""
    envs = [Pinned(trial) for trial in trials]
    observations = np.array([features(env.reset()[0]) for env in envs])
    passed, state = {}, None
    while len(passed) < len(envs):
        actions, state = model.predict(observations, state, deterministic=deterministic)
        for i, env in enumerate(envs):
            if i not in passed:
                observation, *_, info = env.step(actions[i])
                observations[i] = features(observation)
                if "is_success" in info:
                    passed[i] = info["is_success"]
    return [passed[i] for i in range(len(envs))]


def score_wrapped(model, trials, under):
    pinned = Pinned(trials[0])
    wrapped, passed = sb3.wrap_like(model, under(pinned)), []
    for trial in trials:
        pinned.trial = trial
        *_, (_, info) = play(model, wrapped, trial.seed)
        passed.append(info["is_success"])
    return passed
