"""What "solved" means, measured under the wrappers so that nothing above can colour it."""

import time
from dataclasses import dataclass, field

import gymnasium as gym
import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

N_ENVS = 8
WINDOW, SUCCESSES, MEAN_RETURN = 100, 90, 0.8
FIRST = 20
CURVE_POINTS, CURVE_WINDOW = 24, 20


@dataclass
class Ledger:
    """Every episode of a run, in the order begun.

    Solved: of 100 episodes begun in a row, each run to its end, at least 90 succeed and their mean return is at least
    `bar`. An abandoned episode is a failure. The steps are all envs' primitive steps when the last of the 100 ends.
    A task with a reward threshold sets its own `window`, and asks for no `successes`.
    """

    budget: int
    bar: float = MEAN_RETURN
    stops_when_solved: bool = True
    window: int = WINDOW
    successes: int = SUCCESSES
    steps: int = 0
    returns: list = field(default_factory=list)  # NaN while an episode runs
    endings: list = field(default_factory=list)  # (steps, return), in the order ended
    solved_at: int | None = None
    start: float = field(default_factory=time.perf_counter)
    processor_start: float = field(default_factory=time.process_time)
    seconds: float | None = None

    def begin(self):
        self.returns.append(np.nan)
        return len(self.returns) - 1

    def end(self, episode, episode_return):
        self.returns[episode] = episode_return
        self.endings.append((self.steps, episode_return))
        nearby = np.array(self.returns[max(episode - self.window + 1, 0) : episode + self.window])
        if self.solved_at is None and self.steps <= self.budget and len(nearby) >= self.window:
            windows = np.lib.stride_tricks.sliding_window_view(nearby, self.window)
            if (((windows > 0).sum(axis=1) >= self.successes) & (windows.mean(axis=1) >= self.bar)).any():
                self.solved_at, self.seconds = self.steps, time.perf_counter() - self.start

    @property
    def finished(self):
        return (self.stops_when_solved and self.solved_at is not None) or self.steps >= self.budget

    def summary(self):
        """An unsolved run's steps and seconds are lower bounds."""
        last = np.array([episode_return for _, episode_return in self.endings[-self.window :]] or [0.0])
        return {
            "bar": self.bar,
            "solved": int(self.solved_at is not None),
            "steps": self.solved_at or min(self.steps, self.budget),
            "seconds": round(self.seconds or time.perf_counter() - self.start, 2),
            "episodes": len(self.endings),
            "first_successes": sum(int(episode_return > 0) for episode_return in self.returns[:FIRST]),
            "last_success": round(np.mean(last > 0), 3),
            "last_return": round(last.mean(), 3),
            "curve": " ".join(f"{steps}:{mean:.2f}" for steps, mean in self._curve()),
        }

    def _curve(self):
        if not self.endings:
            return []
        steps, returns = np.transpose(self.endings)
        marks = np.geomspace(steps[0], steps[-1], CURVE_POINTS).round()
        counts = np.unique(np.searchsorted(steps, marks, side="right"))
        return [(int(steps[n - 1]), returns[max(n - CURVE_WINDOW, 0) : n].mean()) for n in counts]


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
