"""What the speed benchmarks share: their clock, their command line, and their tables in the docs."""

import argparse
import time

import numpy as np
import pages
import store
import torch
from suites import SEEDS


def timed(function):
    """Its result, and the processor seconds that it took."""
    start = time.process_time()
    return function(), time.process_time() - start


def column(runs, name):
    return np.array([float(run[name]) for run in runs])


def main(name, description, rows, measure, header, cells, seeds=SEEDS, page="speed.md"):
    """Measures the rows that are asked for, in place of their stored runs, and rewrites the table `name`.

    Args:
        measure: From a row's name and a seed, the figures of one run.
        cells: From a row's runs, the rest of its line in the table.
    """
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", help="by default all: " + "; ".join(rows))
    parser.add_argument("--seeds", nargs="+", type=int, help="print the figures of these, and store nothing")
    parser.add_argument("--report", action="store_true", help="only rewrite the table")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(rows):
        parser.error(f"there is no row {unknown.pop()!r}. Choose among: {'; '.join(rows)}")
    torch.set_num_threads(1)
    path = store.RESULTS / "speed" / f"{name}.csv"
    for row in () if arguments.report else arguments.rows or rows:
        runs = [{"row": row, "seed": seed} | measure(row, seed) for seed in arguments.seeds or seeds]
        print(row, *cells(runs), sep=" | ", flush=True)
        if not arguments.seeds:
            store.write(path, [*(run for run in store.read(path) if run["row"] != row), *runs], list(runs[0]))
    if not arguments.seeds:
        stored = {row: [run for run in store.read(path) if run["row"] == row] for row in rows}
        pages.fill(
            pages.DOCS / page,
            name,
            pages.markdown(header, [(row, *cells(runs)) for row, runs in stored.items() if runs]),
        )
