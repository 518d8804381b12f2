"""Runs the learning benchmarks.

    python benchmarks/run.py SUITE... [--jobs 2] [--only AGENT...] [--tasks TASK...] [--seeds 3] [--fresh]
    python benchmarks/run.py solver    # the scripted solver's returns, again
    python benchmarks/run.py report    # the tables and figures of docs/results.md, from the stored results

Results go to results/SUITE.csv as each run ends. A run that any suite has stored is not made again.
"""

import argparse
import contextlib
import signal
import sys

import report
import torch
from bars import bars
from forks import as_they_end
from protocols import PROTOCOLS
from store import Job, Store, parse_stages
from suites import SEEDS, SMALL_DOOR_KEY, SUITES, THRESHOLDS, jobs_of, short

WARM_UP = Job(SMALL_DOOR_KEY, "ppo", 1_500)


def select(suites, only=None, tasks=None, seeds=SEEDS):
    """The jobs that pass the filters, each with the first suite that needs it."""
    chosen = {}
    for suite in suites:
        for job in jobs_of(suite):
            wanted_task = not tasks or job.task in tasks or short(job.task) in tasks
            if wanted_task and (not only or job.agent in only) and job.seed in seeds:
                chosen.setdefault(job, suite)
    return chosen


def tasks_of(jobs):
    """The tasks whose bars come from the scripted solver."""
    return {task for job in jobs for task in (job.task, *dict(parse_stages(job.others)))} - THRESHOLDS.keys()


def run(chosen, store, at_once=1):
    """Makes the runs that the store lacks, and returns those that crashed."""
    missing = [job for job in chosen if store.find(job) is None]
    print(f"{len(missing)} of {len(chosen)} runs to make", flush=True)
    if not missing:
        return []
    task_bars = bars(tasks_of([WARM_UP, *missing]), store.folder)

    def run_one(job):
        with contextlib.redirect_stdout(None):  # BabyAI may print each layout that it rejects
            return PROTOCOLS[job.protocol](job, task_bars)

    torch.set_num_threads(1)
    run_one(WARM_UP)  # so that no run has lazy imports or compiling on its clock
    crashed = []
    # Looked up again at each start, since a run under one cap may since have answered for another.
    for job, figures in as_they_end(run_one, (job for job in missing if store.find(job) is None), at_once):
        if figures is None:
            crashed.append(job)
        else:
            store.add(chosen[job], job, figures)
        shown = {name: value for name, value in (figures or {}).items() if name != "curve"}
        outcome = ", ".join(f"{name} {value}" for name, value in shown.items()) or "CRASHED"
        print(short(job.task), job.agent, job.protocol, job.seed, outcome, sep=" | ", flush=True)
    return crashed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", choices=[*SUITES, "solver", "report"])
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--only", nargs="+", metavar="AGENT", help="only these agents")
    parser.add_argument("--tasks", nargs="+", metavar="TASK", help="only these tasks: ids, or names as in the tables")
    parser.add_argument("--seeds", type=int, choices=range(1, len(SEEDS) + 1), help="only the first so many seeds")
    parser.add_argument("--fresh", action="store_true", help="first discard the selected runs, in every suite")
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    suites = [name for name in arguments.names if name in SUITES]
    chosen = select(suites, arguments.only, arguments.tasks, SEEDS[: arguments.seeds])
    known = {name for job in chosen for name in (job.agent, job.task, short(job.task))}
    if unknown := {*(arguments.only or ()), *(arguments.tasks or ())} - known:
        parser.error(f"no selected run has {', '.join(sorted(unknown))}; see benchmarks/suites.py")

    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # so that the runs end with us
    store = Store()
    if "solver" in arguments.names:
        bars(tasks_of(select(SUITES)), fresh=True)
    if arguments.fresh:
        store.discard(chosen)
    crashed = run(chosen, store, arguments.jobs) if chosen else []
    for suite in suites:
        print(report.tables(suite, store))
    if "report" in arguments.names:
        report.regenerate(store)
    if crashed:
        sys.exit(f"{len(crashed)} runs crashed, and have no row.")


if __name__ == "__main__":
    main()
