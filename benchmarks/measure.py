"""What "solved" means, measured under the wrappers so that nothing above can colour it."""

import time
from dataclasses import dataclass, field

import gymnasium as gym
import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

WINDOW, SUCCESSES, MEAN_RETURN = 100, 90, 0.8


@dataclass
class Ledger:
    """Every episode of a run, in the order begun.

    Solved: of 100 episodes begun in a row, each run to its end, at least 90 succeed and their mean return is at least
    0.8. An abandoned episode is a failure. The steps are all envs' primitive steps when the last of the 100 ends.
    """

    budget: int
    steps: int = 0
    returns: list = field(default_factory=list)  # NaN while an episode runs
    solved_at: int | None = None
    start: float = field(default_factory=time.perf_counter)
    seconds: float | None = None

    def begin(self):
        self.returns.append(np.nan)
        return len(self.returns) - 1

    def end(self, episode, episode_return):
        self.returns[episode] = episode_return
        nearby = np.array(self.returns[max(episode - WINDOW + 1, 0) : episode + WINDOW])
        if self.solved_at is None and len(nearby) >= WINDOW:
            windows = np.lib.stride_tricks.sliding_window_view(nearby, WINDOW)
            if (((windows > 0).sum(axis=1) >= SUCCESSES) & (windows.mean(axis=1) >= MEAN_RETURN)).any():
                self.solved_at, self.seconds = self.steps, time.perf_counter() - self.start

    @property
    def finished(self):
        return self.solved_at is not None or self.steps >= self.budget


class Meter(gym.Wrapper):
    """Writes one env's episodes in a ledger. MiniGrid rewards only success, so a positive return is one."""

    def __init__(self, env, ledger):
        super().__init__(env)
        self.ledger, self.episode, self.stepped = ledger, None, False

    def reset(self, **kwargs):
        if self.episode is not None and self.stepped:
            self.ledger.end(self.episode, 0.0)
            self.episode = None
        if self.episode is None:
            self.episode = self.ledger.begin()
        self.total, self.stepped = 0.0, False
        return self.env.reset(**kwargs)

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.ledger.steps += 1
        self.total, self.stepped = self.total + reward, True
        if terminated or truncated:
            self.ledger.end(self.episode, self.total)
            self.episode = None
        return observation, reward, terminated, truncated, info


class Relay(gym.Wrapper):
    """In a worker, a meter writes in a copy of the ledger. This sends its readings home."""

    def __init__(self, meter):
        super().__init__(meter)
        self.steps = 0

    def step(self, action):
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.steps += 1
        reading = (self.steps, self.env.total if terminated or truncated else None)
        return observation, reward, terminated, truncated, info | {"meter": reading}


class UntilFinished(BaseCallback):
    def __init__(self, ledger):
        super().__init__()
        self.ledger, self.running = ledger, None

    def _enter_relayed(self, readings):
        self.running = self.running or [self.ledger.begin() for _ in readings]
        self.ledger.steps = sum(steps for steps, _ in readings)
        for env, (_, episode_return) in enumerate(readings):
            if episode_return is not None:
                self.ledger.end(self.running[env], episode_return)
                self.running[env] = self.ledger.begin()

    def _on_step(self):
        if readings := [info["meter"] for info in self.locals.get("infos", ()) if "meter" in info]:
            self._enter_relayed(readings)
        if self.ledger.finished:
            self.model.num_timesteps = self.model._total_timesteps  # ARS ignores the answer
        return not self.ledger.finished
