"""One forked process for each job: it starts with the parent's imports and compiled code, and leaves no state."""

import multiprocessing
from itertools import islice
from multiprocessing.connection import wait


def _work(function, job, sender):
    sender.send(function(job))


def as_they_end(function, jobs, at_once):
    """Yields (job, result). The result is None if the process died, and the other jobs go on."""
    context, waiting, running = multiprocessing.get_context("fork"), iter(jobs), {}
    try:
        while True:
            for job in islice(waiting, at_once - len(running)):
                receiver, sender = context.Pipe(duplex=False)
                process = context.Process(target=_work, args=(function, job, sender))
                process.start()
                sender.close()
                running[receiver] = job, process
            if not running:
                return
            for receiver in wait(list(running)):
                job, process = running.pop(receiver)
                with receiver:
                    try:
                        result = receiver.recv()
                    except EOFError:
                        result = None
                process.join()
                yield job, result
    finally:
        for _, process in running.values():
            process.terminate()
