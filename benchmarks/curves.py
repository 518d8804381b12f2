"""A suite's learning curves: a panel for each task, and a line for each agent."""

import math

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from store import parse_stages
from suites import short

_PAIRED = matplotlib.colormaps["tab20"].colors
_COLOURS = _PAIRED[::2] + _PAIRED[1::2]


def _label(job):
    return job.agent + "".join(f", memory of {short(task)}" for task, _ in parse_stages(job.others))


def _draw(axes, rows, colour):
    """The median and the range over the seeds. A run that has stopped keeps its last value."""
    curves = [np.array([point.split(":") for point in row["curve"].split()] or [(1, 0)], float).T for row in rows]
    steps = np.geomspace(100, max(int(row["steps"]) for row in rows), 100)
    least, median, greatest = np.quantile([np.interp(steps, *curve, left=0) for curve in curves], [0, 0.5, 1], axis=0)
    axes.fill_between(steps, least, greatest, color=colour, alpha=0.12, linewidth=0)
    return axes.plot(steps, median, color=colour)[0]


def plot(runs, path):
    """`runs` maps each job to its rows, one a seed."""
    tasks = list(dict.fromkeys(job.task for job in runs))
    colours = dict(zip(dict.fromkeys(map(_label, runs)), _COLOURS, strict=False))
    n_columns = min(len(tasks), 3 if len(tasks) <= 9 else 6)
    n_rows = math.ceil(len(tasks) / n_columns)
    figure = Figure((max(3.2 * n_columns, 8), 2.3 * n_rows + 1.4), layout="constrained")
    panels = {task: figure.add_subplot(n_rows, n_columns, i, xscale="log") for i, task in enumerate(tasks, start=1)}
    lines = {_label(job): _draw(panels[job.task], rows, colours[_label(job)]) for job, rows in runs.items()}
    for i, (task, axes) in enumerate(panels.items()):
        axes.set(title=short(task), xlabel="primitive steps", ylabel="" if i % n_columns else "return")
        axes.set_ylim(min(axes.get_ylim()[0], -0.02), 1.02)
    figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=80, metadata={"Software": None})
