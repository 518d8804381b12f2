"""One forked process for each run: it starts with the parent's imports and compiled code, and leaves no state."""

import contextlib
import functools
import multiprocessing

import torch
from protocols import PROTOCOLS
from store import Job
from suites import SMALL_DOOR_KEY

WARM_UP = Job(SMALL_DOOR_KEY, "ppo", 1_500)


def figures_of(task_bars, job, send=None):
    """None if the run crashed. `send` is what `cluster.spread` offers every job."""
    _warm_up(task_bars[WARM_UP.task])
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(_run(job, task_bars)))
    process.start()
    sender.close()
    try:
        with receiver, contextlib.suppress(EOFError):
            return receiver.recv()
    except BaseException:
        process.terminate()
        raise
    finally:
        process.join()


@functools.cache
def _warm_up(bar):
    """So that no run has lazy imports or compiling on its clock."""
    torch.set_num_threads(1)
    _run(WARM_UP, {WARM_UP.task: bar})


def _run(job, task_bars):
    with contextlib.redirect_stdout(None):  # BabyAI may print each layout that it rejects
        return PROTOCOLS[job.protocol](job, task_bars)
