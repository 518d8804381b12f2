"""Rewrites the parts of docs/results.md that lie between `<!-- NAME -->` and `<!-- /NAME -->`, and its figures."""

import json
from pathlib import Path

import bars
import curves
import invention
import numpy as np
import pages
from stats import spread
from store import SOLVER, parse_stages, read
from suites import SUITES, seeds_of, short

PAGE = Path(__file__).parents[1] / "docs" / "results.md"


def _spread(rows, column):
    stopped = [column in ("steps", "seconds") and row["solved"] == "0" for row in rows]
    return spread([float(row[column]) for row in rows], stopped)


def _with_range(figures, spec):
    median, least, greatest = (format(figure, spec) for figure in figures[:3])
    return median if least == greatest else f"{median} ({least} to {greatest})"


def _median(column, spec):
    return lambda rows: format(_spread(rows, column).median, spec)


def _ranged(column, spec):
    return lambda rows: _with_range(_spread(rows, column), spec)


def _interval(column, spec):
    return lambda rows: " to ".join(format(end, spec) for end in _spread(rows, column)[3:]) if len(rows) > 1 else ""


def _solved(rows):
    return f"{sum(int(row['solved']) for row in rows)}/{len(rows)}"


def _all_steps(rows):
    return _with_range(spread([int(row["steps"]) + int(row["other_steps"]) for row in rows]), ",.0f")


def _detail(name, spec):
    return lambda rows: _with_range(spread([json.loads(row["details"])[name] for row in rows]), spec)


def _others(job):
    return ", ".join(short(task) for task, _ in parse_stages(job.others))


def _curriculum(job):
    return ", ".join(f"{short(task)} {steps:,}" for task, steps in [*parse_stages(job.others), (job.task, job.budget)])


_CAP = {"cap": lambda job: f"{job.budget:,}"}
_STEPS = {"solved": _solved, "steps": _ranged("steps", ",.0f"), "95% interval": _interval("steps", ",.0f")}
_EPISODES = {"seeds": len, "episodes": _median("evaluation_episodes", ".0f")}

# For each kind of table: the columns that describe a job, and those that sum up its rows.
LAYOUTS = {
    "train": (
        {"agent": lambda job: job.agent} | _CAP,
        _STEPS
        | {
            "seconds": _ranged("seconds", ",.1f"),
            "last success": _median("last_success", ".0%"),
            "last return": _median("last_return", ".2f"),
            "bar": _median("bar", ".2f"),
        },
    ),
    "transfer": (
        {"memory": lambda job: _others(job) or "empty"} | _CAP,
        _STEPS
        | {
            "successes in the first 20": _ranged("first_successes", "g"),
            "steps on the source": lambda rows: rows[0].get("other_steps") and _ranged("other_steps", ",.0f")(rows),
        },
    ),
    "watch": (
        {"agent": lambda job: job.agent, "memory": lambda job: _others(job) or "empty"},
        {
            "solved": _solved,
            "steps": _ranged("steps", ",.0f"),
            "seconds": _ranged("seconds", ",.1f"),
            "decisions at an impasse": _detail("impasse", ".0%"),
            "blends tried": _detail("tried", "g"),
            "kept": _detail("kept", "g"),
            "time in blending": _detail("time", ".1%"),
        },
    ),
    "evaluate": (
        {"trained on": _curriculum},
        _EPISODES
        | {
            "all steps": _all_steps,
            "success": _ranged("evaluated", ".1%"),
            "95% interval": _interval("evaluated", ".1%"),
        },
    ),
    "retain": (
        {"then": _others},
        _EPISODES
        | {
            "success before": _ranged("evaluated", ".1%"),
            "success after": _ranged("reevaluated", ".1%"),
            "steps between": _ranged("other_steps", ",.0f"),
        },
    ),
}


def _markdown(header, lines):
    return pages.markdown(header, [[cell or "" for cell in line] for line in lines])


def _runs(suite, store):
    found = {job: [store.find(job._replace(seed=seed)) for seed in seeds_of(suite)] for job in SUITES[suite]}
    return {job: [row for row in rows if row] for job, rows in found.items()}


def _control_cells(results):
    """One control's results, a seed each."""
    episodes = np.array([result["episodes"] for result in results])
    unsolved, capped = episodes > invention.MOST_EPISODES, episodes.clip(max=invention.MOST_EPISODES)
    shares = [_with_range(spread((episodes <= most).mean(axis=1)), ".0%") for most in (1, invention.SOON)]
    means = _with_range(spread(capped.mean(axis=1), unsolved.any(axis=1)), ".1f")
    blends, sound = (sum(result[name] for result in results) for name in ("blends", "sound"))
    return [len(results), *shares, means, blends and f"{sound / blends:.0%} of {blends:,}"]


def _invention_table(store):
    lines = []
    for job, rows in _runs("invention", store).items():
        details = [json.loads(row["details"]) for row in rows]
        for control in details[0] if details else ():
            name = control + ", sealed" * (job.agent == "sealed")
            lines.append([name, *_control_cells([seed[control] for seed in details])])
    header = ["agent", "rule seeds", "solved at once", f"within {invention.SOON} episodes", "mean episodes"]
    return _markdown([*header, "blends plausible and new"], lines or [["not run"]])


def _costs(rows):
    """Steps, and seconds of processor time."""
    stopped = [row["solved"] == "0" for row in rows]
    return _spread(rows, "steps"), spread([json.loads(row["details"])["processor"] for row in rows], stopped)


def _ratio(ours, theirs):
    if ours.is_lower_bound and theirs.is_lower_bound:
        return ""
    return ">" * ours.is_lower_bound + "<" * theirs.is_lower_bound + f"{max(ours.value / theirs.value, 0.01):.2f}"


def _threshold_table(suite, store):
    """Each task's first agent is the one that the others are measured against."""
    lines, firsts = {}, {}
    for job, rows in _runs(suite, store).items():
        cells = ["not run"]
        if rows:
            costs = _costs(rows)
            first = firsts.setdefault(job.task, costs)
            ratios = [
                own is not other and _ratio(own.median, other.median) for own, other in zip(costs, first, strict=True)
            ]
            cells = [_solved(rows), _with_range(costs[0], ",.0f"), ratios[0], _with_range(costs[1], ",.0f"), ratios[1]]
            cells += [_median("last_return", ".3g")(rows), _median("bar", "g")(rows)]
        lines.setdefault(job.task, []).append([short(job.task), job.agent, *cells])
    header = ["task", "agent", "solved", "steps", "ratio", "seconds", "ratio", "last return", "threshold"]
    return _markdown(header, [line for group in lines.values() for line in group])


def tables(suite, store):
    if suite == "invention":
        return _invention_table(store)
    if SUITES[suite][0].protocol == "reach":
        return _threshold_table(suite, store)
    lines = {}
    for job, rows in _runs(suite, store).items():
        kind = "transfer" if (suite, job.protocol) == ("transfer", "train") else job.protocol
        described, summed = LAYOUTS[kind]
        cells = [cell(rows) for cell in summed.values()] if rows else ["not run"] + [""] * (len(summed) - 1)
        if 0 < len(rows) < len(seeds_of(suite)):
            cells[0] = f"{cells[0]} ({len(seeds_of(suite)) - len(rows)} not run)"
        lines.setdefault(kind, []).append([short(job.task), *(cell(job) for cell in described.values()), *cells])
    return "\n\n".join(_markdown(["task", *LAYOUTS[kind][0], *LAYOUTS[kind][1]], lines[kind]) for kind in lines)


def _suite_section(suite, store, folder):
    runs = {job: rows for job, rows in _runs(suite, store).items() if rows and job.protocol in ("train", "transfer")}
    path = folder / f"curves-{suite}.png"
    if not runs:
        path.unlink(missing_ok=True)
        return tables(suite, store)
    curves.plot(runs, path)
    return f"{tables(suite, store)}\n\n![Learning curves of the {suite} suite]({path.name})"


def _bars_section(store):
    lines = [
        [short(row["task"]), f"{row['successes']}/{row['episodes']}", f"{float(row['mean_return']):.3f}", f"{bar:.3f}"]
        for row in read(store.folder / SOLVER)
        if (bar := bars.bar(row)) != bars.MEAN_RETURN
    ]
    return _markdown(["task", "solver's successes", "their mean return", "bar"], lines)


def regenerate(store, page=PAGE):
    sections = {suite: _suite_section(suite, store, page.parent) for suite in SUITES} | {"bars": _bars_section(store)}
    for name, section in sections.items():
        pages.fill(page, name, section)
