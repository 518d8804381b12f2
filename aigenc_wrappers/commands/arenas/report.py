"""The scores as a table by category, and as a CSV file by arena."""

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from aigenc_envs.arenas.files import NEW_NAMES
from aigenc_envs.arenas.kinds import KINDS
from aigenc_wrappers.commands.arenas.results import Result, Scored, Unscored, category_of
from aigenc_wrappers.files import atomic_write

_COLUMNS = (
    *("env", "category", "file", "arena", "pass_mark", "episodes", "passes"),
    *("mean_return", "mean_steps", "refused_item", "problem"),
)
_FORMULA_STARTS = ("=", "+", "-", "@")


def print_results(console: Console, results: Sequence[Result]) -> None:
    by_category = defaultdict(list)
    for result in results:
        by_category[category_of(result.file)].append(result)
    figures = (Column(name, justify="right") for name in ("scored", "not scored", "pass rate", "mean return"))
    table = Table(Column("category", overflow="fold"), *figures, box=None)
    for category, group in [*sorted(by_category.items()), ("all", results)]:
        scored = [result for result in group if isinstance(result, Scored)]
        rate = f"{fmean(result.pass_rate for result in scored):.0%}" if scored else "-"
        mean = f"{fmean(result.mean_return for result in scored):.3f}" if scored else "-"
        table.add_row(Text(_printable(category)), str(len(scored)), str(len(group) - len(scored)), rate, mean)
    console.print(table)
    for line in _reasons([result for result in results if isinstance(result, Unscored)]):
        console.print(Text("\n".join(map(_printable, line.split("\n")))))


def _reasons(unscored: list[Unscored]) -> list[str]:
    refused, others = defaultdict(list), []
    for file, arena, error, item in unscored:
        if item is not None:
            # Otherwise it would read as if RayArena had no walls, when it is a raised one that it refuses.
            refused[item + " as it is set up" * (NEW_NAMES.get(item, item) in KINDS)].append(file.as_posix())
        else:
            others.append(f"Not scored, {file.as_posix()}{'' if arena is None else f', arena {arena}'}: {error}")
    lists = (f"Refused for {item}: {', '.join(dict.fromkeys(files))}" for item, files in sorted(refused.items()))
    return [*lists, *others]


def write_csv(path: Path, env_id: str, results: Sequence[Result]) -> None:
    text = io.StringIO()
    table = csv.DictWriter(text, _COLUMNS)
    table.writeheader()
    for result in results:
        row = {"env": env_id, "category": category_of(result.file), "file": result.file.as_posix()} | _figures(result)
        table.writerow({name: _cell(value) if isinstance(value, str) else value for name, value in row.items()})
    with atomic_write(path) as file:
        file.write(text.getvalue().encode())


def _figures(result: Result) -> dict[str, object]:
    if isinstance(result, Unscored):
        return {"arena": result.arena, "refused_item": result.item, "problem": str(result.error)}
    return {
        "arena": result.arena,
        "pass_mark": result.pass_mark,
        "episodes": len(result.returns),
        "passes": result.passes,
        "mean_return": round(result.mean_return, 6),
        "mean_steps": round(result.mean_steps, 1),
    }


def _cell(text: str) -> str:
    """A spreadsheet would run a name such as =1+1.yaml."""
    return "'" * text.lstrip().startswith(_FORMULA_STARTS) + _printable(text)


def _printable(text: str) -> str:
    """A file's name may hold control characters, or bytes that are not UTF-8."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
