"""One run of a sweep, on whichever machine. It trains in a scratch folder, and sends its files home."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console

from aigenc_wrappers import sb3
from aigenc_wrappers.commands import folder, train
from aigenc_wrappers.commands.score import ranks_successes, use_device

SCORE = "score.json"
"""The last file of a run to be written, and so the mark of a finished one."""

Files = dict[str, bytes]


class Trial(NamedTuple):
    home: Path
    setting: str
    asked: dict[str, Any]
    """Fields of `Run`."""
    checkpoint: bytes | None
    memory: bytes | None
    """To start from, if there is no checkpoint."""
    episodes: int
    device: str


def run_trial(trial: Trial, send: Callable[[Files], None]) -> Files:
    use_device(trial.device)
    with tempfile.TemporaryDirectory() as scratch:
        out, memory = Path(scratch, "run"), Path(scratch, folder.MEMORY)
        out.mkdir()
        if trial.checkpoint:
            (out / folder.MODEL).write_bytes(trial.checkpoint)
            _, run, model = train.resume_run(dict(trial.asked), out, trial.device)
        else:
            memory.write_bytes(trial.memory or b"")
            _, run, model = train.start_run(trial.asked, out, memory if trial.memory else None, trial.device)
        training = train.Training(Console(quiet=True), run, out, lambda file: send({file.name: file.read_bytes()}))
        training.fit(model)
        result = sb3.evaluate(model, run.env, trial.episodes)
        score = {
            "setting": trial.setting,  # in full, which its folder's name may not be
            "mean_return": result.mean_return,
            "success_rate": None if ranks_successes(model) else result.success_rate,
            "mean_steps": result.mean_steps,
        }
        return {file.name: file.read_bytes() for file in out.iterdir()} | {SCORE: json.dumps(score).encode()}
