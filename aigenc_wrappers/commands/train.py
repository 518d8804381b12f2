"""`aigenc train`."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from aigenc_wrappers import sb3
from aigenc_wrappers.commands import env_args, folder
from aigenc_wrappers.commands.score import print_score, ranks_successes, use_device
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.perception.pixels.slots.stored import SECTION, steps_behind
from aigenc_wrappers.report.animation import draw_episode
from aigenc_wrappers.report.curve import Episode, draw_curve, write_table
from aigenc_wrappers.sb3.callbacks import CountsEnvSteps
from aigenc_wrappers.sb3.runs import read_notes
from aigenc_wrappers.wrappers.vector import EnvSource

DEFAULT_STEPS = 10_000
_CHECKPOINT_SECONDS = 10
_RECENT = 100


@dataclass
class Run:
    """A run's settings and history. They are saved inside its checkpoint, so the two always agree."""

    env_id: str
    algo: str = "ppo"
    seed: int = 0
    n_envs: int = 8
    matcher: str | None = None
    perceiver: str | None = None
    env_kwargs: dict[str, Any] = field(default_factory=dict)
    budget: int = DEFAULT_STEPS
    steps: int = 0
    episodes: list[Episode] = field(default_factory=list)
    pretraining_steps: int = 0
    """Behind the memory's slot model. They are in every count that is reported, but not in `budget` or `steps`."""

    @property
    def all_steps(self) -> int:
        return self.pretraining_steps + self.steps

    @property
    def env(self) -> EnvSource:
        return env_args.source(self.env_id, self.env_kwargs)


def train(
    console: Console,
    asked: dict[str, Any],
    out: Path | None,
    resume: bool,
    memory: Path | None,
    device: str,
    episodes: int,
) -> bool:
    """`asked` holds the fields of `Run` that the user gave. Returns False if it was interrupted."""
    if resume and memory is not None:
        raise AigencError("--memory starts a new run, and --resume goes on with a run's own memory. Give one of them.")
    use_device(device)
    with console.status("Starting (the first run compiles for about half a minute)"):
        out, run, model = _resume(asked, out, device) if resume else _start(asked, out, memory, device)
        training = _Training(console, run, out / folder.MODEL)
    if run.pretraining_steps:
        console.print(f"The counts below include {run.pretraining_steps:,} steps of pretraining, on top of --steps.")
    if run.steps < run.budget:
        # Closed before the evaluation starts: an env may hold a process of its own, as Animal-AI's does.
        with contextlib.closing(cast(VecEnv, model.env)), _deferred_interrupt(training.interrupted):
            model.learn(sys.maxsize // 2, callback=training, reset_num_timesteps=False)
    else:
        console.print(f"This run has already taken {run.steps:,} steps. To train on, give a larger --steps.")
    sb3.memory_of(model).save(out / folder.MEMORY)
    write_table(run.episodes, out / folder.TABLE)
    draw_curve(run.episodes, f"{run.env_id}, {run.algo}", out / folder.CURVE)
    if training.interrupted.is_set():
        console.print(f"Stopped and saved at {run.all_steps:,} steps. Continue with: aigenc train --resume --out {out}")
        return False
    if not draw_episode(model, run.env, out / folder.ANIMATION):
        console.print("This env does not render, so there is no GIF.")
    console.print(f"Wrote {', '.join(name for name in folder.FILES if (out / name).exists())} to {out}")
    print_score(console, model, run.env, episodes)
    return True


def _start(
    asked: dict[str, Any], out: Path | None, memory: Path | None, device: str
) -> tuple[Path, Run, BaseAlgorithm]:
    if "env_id" not in asked:
        raise AigencError("Name an env, as in: aigenc train MiniGrid-KeyCorridorS3R3-v0")
    run = Run(**asked)
    out = folder.for_new_run(out, run.env_id)
    # ARS scores each candidate on one episode, and would abandon the other envs' episodes.
    run.n_envs = asked.get("n_envs", 1 if run.algo == "ars" else run.n_envs)
    earlier = None if memory is None else folder.memory_in(memory)
    run.pretraining_steps = 0 if earlier is None else steps_behind(earlier.fitted(SECTION))
    envs = sb3.make_vec_env(run.env, run.n_envs, earlier, matcher=run.matcher, perceiver=run.perceiver)
    return out, run, sb3.make_model(run.algo, envs, seed=run.seed, device=device)


def _resume(asked: dict[str, Any], out: Path | None, device: str) -> tuple[Path, Run, BaseAlgorithm]:
    out = folder.for_resuming(out, asked.get("env_id"))
    notes = read_notes(out)
    if "env_id" not in notes:
        raise AigencError(f"{out} was not written by aigenc train. Continue it in Python, with sb3.load(path, env).")
    run = Run(**notes)
    run.episodes = [Episode(*episode) for episode in run.episodes]
    run.budget = asked.pop("budget", run.budget)
    stored, given = vars(run) | _as_flags(run.env_kwargs), _as_flags(asked.pop("env_kwargs", {}))
    for name, value in (asked | given).items():
        if value != stored.get(name):
            raise AigencError(
                f"The run in {out} has {name} {stored.get(name)!r}, not {value!r}. "
                "Leave that out to resume it, or choose another --out."
            )
    model = sb3.load(out, run.env, n_envs=run.n_envs, device=device)
    model.set_random_seed((run.seed + run.steps) % 2**31)  # or it would meet its first episodes again
    return out, run, model


def _as_flags(env_kwargs: dict[str, Any]) -> dict[str, Any]:
    return {f"--env-arg {name}": value for name, value in env_kwargs.items()}


class _Training(CountsEnvSteps):
    """Shows progress, keeps the run's history, checkpoints, and stops at the budget or on Ctrl-C."""

    def __init__(self, console: Console, run: Run, checkpoint: Path) -> None:
        super().__init__()
        self.interrupted = threading.Event()
        self._run, self._checkpoint, self._steps_earlier = run, checkpoint, run.steps
        self._progress = Progress(
            BarColumn(bar_width=24),
            TextColumn("{task.completed:,}/{task.total:,} primitive steps  {task.fields[lately]}"),
            TimeElapsedColumn(),
            console=console,
        )

    def _on_training_start(self) -> None:
        super()._on_training_start()
        self._save()
        total = self._run.pretraining_steps + self._run.budget
        self._task = self._progress.add_task("", total=total, completed=self._run.all_steps, lately="")
        self._progress.start()

    def _on_step(self) -> bool:
        run = self._run
        run.steps = self._steps_earlier + self.env_steps
        if ended := [info for info in self.training_env.last_infos if "episode" in info]:  # type: ignore[attr-defined]
            run.episodes += [Episode(run.all_steps, float(end["episode"]["r"]), end["is_success"]) for end in ended]
            _, mean_return, success = np.mean(run.episodes[-_RECENT:], axis=0)
            lately = f"return {mean_return:.3g}" if ranks_successes(self.model) else f"success {success:.0%}"
            self._progress.update(self._task, lately=lately)
        self._progress.update(self._task, completed=run.all_steps)
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self._save()
        return (run.steps < run.budget and not self.interrupted.is_set()) or self.stop()

    def _on_training_end(self) -> None:
        self._progress.stop()
        self._save()

    def _save(self) -> None:
        sb3.save(self.model, self._checkpoint, notes=vars(self._run))
        self._saved_at = time.monotonic()


@contextlib.contextmanager
def _deferred_interrupt(interrupted: threading.Event) -> Iterator[None]:
    """The first Ctrl-C only sets the event, so that training stops between steps. A second one stops it at once."""

    def handle(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
