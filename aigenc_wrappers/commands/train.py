"""`aigenc train`."""

import contextlib
import copy
import inspect
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from aigenc_wrappers import sb3
from aigenc_wrappers.commands import env_args, folder
from aigenc_wrappers.commands.score import print_score, ranks_successes, use_device
from aigenc_wrappers.commands.workers import Workers
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.memory import Memory
from aigenc_wrappers.perception.pixels.slots.stored import SECTION, steps_behind
from aigenc_wrappers.report.animation import draw_episode
from aigenc_wrappers.report.curve import Episode, draw_curve, write_table
from aigenc_wrappers.sb3.callbacks import CountsEnvSteps
from aigenc_wrappers.sb3.runs import read_notes
from aigenc_wrappers.wrappers import wrap
from aigenc_wrappers.wrappers.vector import EnvSource

DEFAULT_STEPS = 10_000
_CHECKPOINT_SECONDS = 10
_RECENT = 100
_IN_PROCESS = Workers()
_SET_ELSEWHERE = {"env", "memory", "matcher", "perceiver", "policy", "seed", "device", "_init_setup_model"}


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
    wrap_kwargs: dict[str, Any] = field(default_factory=dict)
    algo_kwargs: dict[str, Any] = field(default_factory=dict)
    budget: int = DEFAULT_STEPS
    steps: int = 0
    episodes: list[Episode] = field(default_factory=list)
    pretraining_steps: int = 0
    """Behind the memory's slot model. They are in every count that is reported, but not in `budget` or `steps`."""

    @classmethod
    def new(cls, asked: dict[str, Any]) -> Run:
        # ARS scores each candidate on one episode, and would abandon the other envs' episodes.
        defaults: dict[str, Any] = {"n_envs": 1} if asked.get("algo") == "ars" else {}
        return cls(**defaults | asked)

    @property
    def all_steps(self) -> int:
        return self.pretraining_steps + self.steps

    @property
    def env(self) -> EnvSource:
        return env_args.source(self.env_id, self.env_kwargs)

    def envs(self, memory: Memory | None, workers: Workers) -> VecEnv:
        settings = self.wrap_kwargs | {"matcher": self.matcher, "perceiver": self.perceiver}
        return workers.envs(self.env, self.n_envs, memory, settings)

    def build(self, memory: Memory | None, device: str, workers: Workers = _IN_PROCESS) -> Any:
        """A new model, with its envs."""
        _check_arguments("--wrap-arg", self.wrap_kwargs, wrap)
        if self.algo in sb3.ALGORITHMS:
            _check_arguments("--algo-arg", self.algo_kwargs, sb3.ALGORITHMS[self.algo].stock)
        envs = self.envs(memory, workers)
        try:
            return sb3.make_model(self.algo, envs, seed=self.seed, device=device, **copy.deepcopy(self.algo_kwargs))
        except (TypeError, ValueError, AssertionError) as error:  # how SB3 refuses its arguments
            envs.close()
            if isinstance(error, AigencError) or not self.algo_kwargs:
                raise
            raise AigencError(f"{self.algo} refuses its arguments: {error}. Check --algo-arg.") from error


def _check_arguments(flag: str, kwargs: dict[str, Any], taker: Callable[..., Any]) -> None:
    parameters = inspect.signature(taker).parameters
    known = [name for name in parameters if name not in _SET_ELSEWHERE]
    if unknown := [name for name in kwargs if name not in known]:
        raise AigencError(f"{flag} cannot set {', '.join(unknown)}. Choose from {', '.join(known)}.")
    for name, value in kwargs.items():
        types = get_args(parameters[name].annotation) or (parameters[name].annotation,)
        # Unchecked, "no" would count as true, and ".9" would fail only at the first update.
        if isinstance(value, str) and str not in types and any(kind in types for kind in (bool, int, float)):
            fix = "true or false" if bool in types else "a number, such as 2, 0.9 or 3e-4"
            raise AigencError(f"{flag} {name} cannot be the text {value!r}. Write {fix}.")


def train(
    console: Console,
    asked: dict[str, Any],
    out: Path | None,
    resume: bool,
    memory: Path | None,
    device: str,
    episodes: int,
    workers: Workers,
) -> bool:
    """`asked` holds the fields of `Run` that the user gave. Returns False if it was interrupted."""
    if resume and memory is not None:
        raise AigencError("--memory starts a new run, and --resume goes on with a run's own memory. Give one of them.")
    use_device(device)
    with console.status("Starting (the first run compiles for about half a minute)"):
        out, run, model = (
            resume_run(asked, out, device, workers) if resume else start_run(asked, out, memory, device, workers)
        )
        training = Training(console, run, out)
    if run.pretraining_steps:
        console.print(f"The counts below include {run.pretraining_steps:,} steps of pretraining, on top of --steps.")
    if run.steps >= run.budget:
        console.print(f"This run has already taken {run.steps:,} steps. To train on, give a larger --steps.")
    with _deferred_interrupt(training.interrupted):
        training.fit(model)
    if training.interrupted.is_set():
        console.print(f"Stopped and saved at {run.all_steps:,} steps. Continue with: aigenc train --resume --out {out}")
        return False
    if not draw_episode(model, run.env, out / folder.ANIMATION):
        console.print("This env does not render, so there is no GIF.")
    console.print(f"Wrote {', '.join(name for name in folder.FILES if (out / name).exists())} to {out}")
    print_score(console, model, run.env, episodes)
    return True


def start_run(
    asked: dict[str, Any], out: Path | None, memory: Path | None, device: str, workers: Workers = _IN_PROCESS
) -> tuple[Path, Run, BaseAlgorithm]:
    if "env_id" not in asked:
        raise AigencError("Name an env, as in: aigenc train MiniGrid-KeyCorridorS3R3-v0")
    run = Run.new(asked)
    out = folder.for_new_run(out, run.env_id)
    earlier = None if memory is None else folder.memory_in(memory)
    run.pretraining_steps = 0 if earlier is None else steps_behind(earlier.fitted(SECTION))
    return out, run, run.build(earlier, device, workers)


def resume_run(
    asked: dict[str, Any], out: Path | None, device: str, workers: Workers = _IN_PROCESS
) -> tuple[Path, Run, BaseAlgorithm]:
    out = folder.for_resuming(out, asked.get("env_id"))
    notes = read_notes(out)
    if "env_id" not in notes:
        raise AigencError(f"{out} was not written by aigenc train. Continue it in Python, with sb3.load(path, env).")
    run = Run(**notes)
    run.episodes = [Episode(*episode) for episode in run.episodes]
    run.budget = asked.pop("budget", run.budget)
    stored = _flattened(vars(run))
    for name, value in _flattened(asked).items():
        if value != stored.get(name):
            raise AigencError(
                f"The run in {out} has {name} {stored.get(name)!r}, not {value!r}. "
                "Leave that out to resume it, or choose another --out."
            )
    if workers == _IN_PROCESS:
        model = sb3.load(out, run.env, n_envs=run.n_envs, device=device)
    else:
        model = sb3.load(out, device=device)
        sb3.set_env(model, run.envs(sb3.memory_of(model), workers))
    model.set_random_seed((run.seed + run.steps) % 2**31)  # or it would meet its first episodes again
    return out, run, model


def _flattened(fields: dict[str, Any]) -> dict[str, Any]:
    flat = {name: value for name, value in fields.items() if name not in env_args.FLAGS}
    for name, flag in env_args.FLAGS.items():
        flat |= {f"{flag} {keyword}": value for keyword, value in fields.get(name, {}).items()}
    return flat


class Training(CountsEnvSteps):
    """Shows progress, keeps the run's history, checkpoints, and stops at the budget or on Ctrl-C.

    Args:
        saved: Is shown each checkpoint's file.
    """

    def __init__(
        self, console: Console, run: Run, out: Path, saved: Callable[[Path], None] = lambda file: None
    ) -> None:
        super().__init__()
        self.interrupted = threading.Event()
        self._run, self._out, self._saved, self._steps_earlier = run, out, saved, run.steps
        self._progress = Progress(
            BarColumn(bar_width=24),
            TextColumn("{task.completed:,}/{task.total:,} primitive steps  {task.fields[lately]}"),
            TimeElapsedColumn(),
            console=console,
        )

    def fit(self, model: BaseAlgorithm) -> None:
        """Take the steps that are left, close the envs, and write the memory and the history."""
        run, out = self._run, self._out
        # Closed before the evaluation starts: an env may hold a process of its own, as Animal-AI's does.
        with contextlib.closing(cast(VecEnv, model.env)):
            if run.steps < run.budget:
                model.learn(sys.maxsize // 2, callback=self, reset_num_timesteps=False)
        sb3.memory_of(model).save(out / folder.MEMORY)
        write_table(run.episodes, out / folder.TABLE)
        draw_curve(run.episodes, f"{run.env_id}, {run.algo}", out / folder.CURVE)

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
        sb3.save(self.model, self._out / folder.MODEL, notes=vars(self._run))
        self._saved(self._out / folder.MODEL)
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
