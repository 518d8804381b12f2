"""The scores of a sweep's finished runs."""

import csv
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
from rich.table import Table

from aigenc_wrappers.commands.sweep.trial import SCORE
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.files import atomic_write

SUMMARY = "summary.csv"
_FORMATS = {"mean_return": ".3g", "success_rate": ".0%", "mean_steps": ".1f"}


def read_score(run: Path) -> dict[str, Any] | None:
    try:
        score: dict[str, Any] = json.loads((run / SCORE).read_text())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise AigencError(f"{run / SCORE} is damaged ({error}). Delete it, and the run is scored again.") from error
    return score


def table(runs: dict[str, list[Path]]) -> Table:
    """For each setting, the median over its seeds and their range. An env that all share is named once."""
    envs = {setting.partition(",")[0] for setting in runs}
    common = envs.pop() if len(envs) == 1 else ""
    shown = Table("setting", "runs", "return", "success", "steps an episode", box=None, title=common or None)
    shown.columns[0].overflow = "fold"
    for setting, folders in runs.items():
        scores = [score for run in folders if (score := read_score(run))]
        cells = (_spread([score[name] for score in scores], style) for name, style in _FORMATS.items())
        shown.add_row(setting.removeprefix(common).lstrip(",") or "defaults", f"{len(scores)}/{len(folders)}", *cells)
    return shown


def write(out: Path) -> None:
    """A row for every finished run in the folder, from this command or an earlier one."""
    text = io.StringIO()
    writer = csv.DictWriter(text, ["setting", "seed", *_FORMATS], lineterminator="\n")
    writer.writeheader()
    for run in sorted(file.parent for file in out.glob(f"*/seed-*/{SCORE}")):
        writer.writerow({"seed": run.name.removeprefix("seed-")} | (read_score(run) or {}))
    with atomic_write(out / SUMMARY) as file:
        file.write(text.getvalue().encode())


def _spread(values: list[float | None], style: str) -> str:
    if not (known := [value for value in values if value is not None]):
        return "-"
    median = f"{np.median(known):{style}}"
    return f"{median}\n({min(known):{style}} to {max(known):{style}})" if len(known) > 1 else median
