"""Each task's return bar, from the scripted solver's results in results/solver.csv."""

import numpy as np
import store
from measure import MEAN_RETURN
from solver import scripted_returns

EPISODES, HARD, SHARE = 200, 0.9, 0.85
COLUMNS = ("task", "episodes", "successes", "mean_return")


def bar(row):
    mean = float(row["mean_return"] or 1)
    return round(SHARE * mean, 4) if mean < HARD else MEAN_RETURN


def _solve(task):
    if (returns := scripted_returns(task, EPISODES)) is None:
        return dict.fromkeys(COLUMNS, "") | {"task": task}
    successes = [episode_return for episode_return in returns if episode_return > 0]
    # Failures are left out of the mean, so that a solver's weakness cannot lower a bar.
    mean = round(np.mean(successes), 4) if successes else ""
    return {"task": task, "episodes": EPISODES, "successes": len(successes), "mean_return": mean}


def bars(tasks, folder=store.RESULTS, fresh=False):
    """Solves the tasks that have no row yet."""
    path = folder / store.SOLVER
    rows = {row["task"]: row for row in store.read(path)}
    for task in sorted(set(tasks)):
        if fresh or task not in rows:
            rows[task] = _solve(task)
            store.write(path, [rows[name] for name in sorted(rows)], COLUMNS)
    return {task: bar(row) for task, row in rows.items()}
