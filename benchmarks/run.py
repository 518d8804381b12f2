"""Runs the learning benchmarks.

    python benchmarks/run.py SUITE... [--jobs 2] [--only AGENT...] [--tasks TASK...] [--seeds 3] [--fresh]
    python benchmarks/run.py solver    # the scripted solver's returns, again
    python benchmarks/run.py report    # the tables and figures of docs/results.md, from the stored results

Results go to results/SUITE.csv as each run ends. A run that any suite has stored is not made again.
With --jobs or --address HOST:PORT, Ray Tune spreads the runs, which needs the extra `ray`.
"""

import argparse
import functools
import signal
import sys

import report
from bars import bars
from forks import WARM_UP, figures_of
from store import Store, parse_stages
from suites import SEEDS, SUITES, THRESHOLDS, jobs_of, short

from aigenc_wrappers import AigencError, cluster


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


def run(chosen, store, at_once=1, address=None):
    """Makes the runs that the store lacks, and returns those that crashed. `at_once=None` fills the cluster."""
    missing = [job for job in chosen if store.find(job) is None]
    print(f"{len(missing)} of {len(chosen)} runs to make", flush=True)
    if not missing:
        return []
    make = functools.partial(figures_of, bars(tasks_of([WARM_UP, *missing]), store.folder))
    crashed = []

    def ended(job, figures):
        if isinstance(figures, dict):
            store.add(chosen[job], job, figures)
            outcome = ", ".join(f"{name} {value}" for name, value in figures.items() if name != "curve")
        else:
            crashed.append(job)
            outcome = f"CRASHED {figures.reason}" if figures else "CRASHED"
        print(short(job.task), job.agent, job.protocol, job.seed, outcome, sep=" | ", flush=True)

    while jobs := one_cap_each(job for job in missing if job not in crashed and store.find(job) is None):
        if at_once == 1 and address is None:
            for job in jobs:
                ended(job, make(job))
        else:
            cluster.connect(address)
            cluster.spread(make, jobs, ended, at_once=at_once)
    return crashed


def one_cap_each(jobs):
    """A run under one cap may answer for the same run under another, so that one waits for the next round."""
    first = {}
    for job in jobs:
        first.setdefault(job._replace(budget=0), job)
    return list(first.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="+", choices=[*SUITES, "solver", "report"])
    parser.add_argument("--jobs", type=int, help="runs at a time: 1, or with --address one for each CPU")
    parser.add_argument("--address", help="a Ray cluster's HOST:PORT, or auto")
    parser.add_argument("--only", nargs="+", metavar="AGENT", help="only these agents")
    parser.add_argument("--tasks", nargs="+", metavar="TASK", help="only these tasks: ids, or names as in the tables")
    parser.add_argument("--seeds", type=int, choices=range(1, len(SEEDS) + 1), help="only the first so many seeds")
    parser.add_argument("--fresh", action="store_true", help="first discard the selected runs, in every suite")
    arguments = parser.parse_args()
    if arguments.jobs is not None and arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    suites = [name for name in arguments.names if name in SUITES]
    chosen = select(suites, arguments.only, arguments.tasks, SEEDS[: arguments.seeds])
    known = {name for job in chosen for name in (job.agent, job.task, short(job.task))}
    if unknown := {*(arguments.only or ()), *(arguments.tasks or ())} - known:
        parser.error(f"no selected run has {', '.join(sorted(unknown))}; see benchmarks/suites.py")

    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # so that the runs end with us
    store = Store()
    at_once = arguments.jobs or (None if arguments.address else 1)
    if "solver" in arguments.names:
        bars(tasks_of(select(SUITES)), fresh=True)
    try:
        if arguments.fresh:
            if at_once != 1 or arguments.address:
                cluster.connect(arguments.address)  # so that nothing is discarded if there is no Ray
            store.discard(chosen)
        crashed = run(chosen, store, at_once, arguments.address) if chosen else []
    except AigencError as error:
        sys.exit(f"Error: {error}")
    for suite in suites:
        print(report.tables(suite, store))
    if "report" in arguments.names:
        report.regenerate(store)
    if crashed:
        sys.exit(f"{len(crashed)} runs crashed, and have no row.")


if __name__ == "__main__":
    main()
