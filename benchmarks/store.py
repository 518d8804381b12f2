"""The results, as one CSV file for each suite. A row is appended as its run ends."""

import csv
from pathlib import Path
from typing import NamedTuple

RESULTS = Path(__file__).parent / "results"
SOLVER = "solver.csv"


class Job(NamedTuple):
    task: str
    agent: str
    budget: int
    """The most primitive steps on `task`."""
    protocol: str = "train"
    others: str = ""
    """The protocol's other tasks, as `stages` writes them."""
    seed: int = 0


FIGURES = (
    "bar", "solved", "steps", "seconds", "episodes", "first_successes", "last_success", "last_return",
    "other_steps", "evaluated", "reevaluated", "evaluation_episodes", "curve", "details",
)  # fmt: skip
COLUMNS = (*Job._fields, *FIGURES)


def stages(*pairs):
    return " ".join(f"{task}:{steps}" for task, steps in pairs)


def parse_stages(text):
    return [(task, int(steps)) for task, steps in (stage.split(":") for stage in text.split())]


def job_of(row):
    return Job(row["task"], row["agent"], int(row["budget"]), row["protocol"], row["others"], int(row["seed"]))


def read(path):
    if not path.exists():
        return []
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write(path, rows, columns=COLUMNS):
    """Atomic, so an interrupted run or a reader never meets half a row."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    with draft.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    draft.replace(path)


def answers(row, job):
    """Training does not depend on its cap, so a run that was solved stands for any cap that it fits under."""
    stored = job_of(row)
    fits = job.protocol in ("train", "transfer") and row["solved"] == "1" and int(row["steps"]) <= job.budget
    return stored == job or (fits and stored._replace(budget=job.budget) == job)


class Store:
    """Every suite's rows together, so that a run which two suites need is made once."""

    def __init__(self, folder=RESULTS):
        self.folder = folder
        self._load()

    def _load(self):
        self._files = {path: read(path) for path in sorted(self.folder.glob("*.csv")) if path.name != SOLVER}

    def find(self, job):
        rows = (row for rows in self._files.values() for row in rows if row["task"] == job.task)
        return next((row for row in rows if answers(row, job)), None)

    def add(self, suite, job, figures):
        path = self.folder / f"{suite}.csv"
        write(path, [*read(path), job._asdict() | figures])
        self._load()

    def discard(self, jobs):
        for path, rows in self._files.items():
            kept = [row for row in rows if not any(answers(row, job) for job in jobs)]
            if len(kept) < len(rows):
                write(path, kept)
        self._load()
