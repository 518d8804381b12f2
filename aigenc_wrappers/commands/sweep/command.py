"""Checking a sweep, making the runs that its folder lacks, and reporting."""

import contextlib
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console

from aigenc_wrappers import cluster
from aigenc_wrappers.cluster.connection import require
from aigenc_wrappers.cluster.trials import check_gpus
from aigenc_wrappers.commands import folder
from aigenc_wrappers.commands.score import use_device
from aigenc_wrappers.commands.sweep import summary
from aigenc_wrappers.commands.sweep.grid import folder_name
from aigenc_wrappers.commands.sweep.trial import Files, Trial, run_trial
from aigenc_wrappers.commands.train import Run
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.files import atomic_write
from aigenc_wrappers.memory import Memory

_TERMS, _LOCK = "sweep.json", ".lock"


@dataclass(frozen=True)
class Sweep:
    settings: dict[str, dict[str, Any]]
    """Fields of `Run`, by the setting's name."""
    seeds: range
    steps: int
    episodes: int
    memory: Path | None
    out: Path


def sweep(console: Console, plan: Sweep, jobs: int | None, gpus: float, address: str | None) -> bool:
    """Returns whether every run has finished. Ctrl-C passes through, after the summary."""
    require("ray.tune")
    memory = None if plan.memory is None else folder.memory_in(plan.memory)
    terms = {"steps": plan.steps, "episodes": plan.episodes, "memory": memory and memory.digest()}
    _check_folder(plan.out, terms)
    runs = {name: [plan.out / folder_name(name) / f"seed-{seed}" for seed in plan.seeds] for name in plan.settings}
    if unfinished := [name for name in runs if not all(map(summary.read_score, runs[name]))]:
        with console.status("Checking the settings (the first run compiles for about half a minute)"):
            for name in unfinished:
                _check_setting(name, plan.settings[name], memory)
            cluster.connect(address)
            check_gpus(gpus)
    with _claimed(plan.out, terms):
        trials = _missing(plan, runs, memory, "cuda" if gpus else "cpu")
        console.print(f"{len(trials)} of {len(runs) * len(plan.seeds)} runs to make, in {plan.out}")
        try:
            cluster.spread(run_trial, trials, lambda *end: _ended(console, *end), _store, at_once=jobs, gpus=gpus)
        finally:
            summary.write(plan.out)
            console.print(summary.table(runs))
            if left := sum(not summary.read_score(trial.home) for trial in trials):
                console.print(f"Unfinished runs: {left}. The same command goes on from their checkpoints.")
    return not left


def _check_folder(out: Path, terms: dict[str, Any]) -> None:
    """A sweep may gain seeds and settings, but runs on other terms would not be comparable."""
    if out.exists() and not out.is_dir():
        raise AigencError(f"--out {out} is a file. Give a folder.")
    if not (out / _TERMS).exists():
        if any(entry.name != _LOCK for entry in out.glob("*")):
            raise AigencError(f"--out {out} is not empty, and holds no sweep. Choose another folder.")
        return
    try:
        stored = dict(json.loads((out / _TERMS).read_text()))
    except (ValueError, TypeError) as error:
        raise AigencError(f"{out / _TERMS} is damaged ({error}). Restore it, or choose another --out.") from error
    for name, value in terms.items():
        if value != stored.get(name):
            was = "another --memory" if name == "memory" else f"--{name} {stored.get(name)}, not {value}"
            raise AigencError(f"The sweep in {out} has {was}. Give the same to resume it, or choose another --out.")


def _check_setting(name: str, setting: dict[str, Any], memory: Memory | None) -> None:
    """So that a mistake is named once, before anything is started or written."""
    use_device("cpu")
    try:
        Run.new(setting).build(memory and memory.copy(), "cpu").get_env().close()
    except AigencError as error:
        raise AigencError(f"In the setting {name}: {error}") from error


@contextlib.contextmanager
def _claimed(out: Path, terms: dict[str, Any]) -> Iterator[None]:
    filelock = require("filelock")
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(out / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise AigencError(f"Another sweep is running in {out}. Wait for it, or choose another --out.") from None
    with held:
        _check_folder(out, terms)
        with atomic_write(out / _TERMS) as file:
            file.write(json.dumps(terms).encode())
        yield


def _missing(plan: Sweep, runs: dict[str, list[Path]], memory: Memory | None, device: str) -> list[Trial]:
    """Seed by seed, so that a sweep that is stopped early has something on every setting."""
    dumped = io.BytesIO()
    if memory:
        memory.dump(dumped)
    start, trials = dumped.getvalue() or None, []
    for number, seed in enumerate(plan.seeds):
        for name, setting in plan.settings.items():
            if not summary.read_score(home := runs[name][number]):
                checkpoint = (home / folder.MODEL).read_bytes() if (home / folder.MODEL).exists() else None
                asked = setting | {"seed": seed, "budget": plan.steps}
                trials.append(Trial(home, name, asked, checkpoint, start, plan.episodes, device))
    return trials


def _store(trial: Trial, files: Files) -> None:
    for name, content in files.items():
        with atomic_write(trial.home / name) as file:
            file.write(content)


def _ended(console: Console, trial: Trial, outcome: Files | cluster.Failure) -> None:
    if isinstance(outcome, cluster.Failure):
        console.print(f"{trial.home} failed: {outcome.reason}")
        return
    _store(trial, outcome)
    console.print(f"{trial.home}: mean return {(summary.read_score(trial.home) or {})['mean_return']:.3f}")
