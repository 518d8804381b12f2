"""Independent jobs as Ray Tune trials. What they make comes back to the caller, so no shared disk is needed."""

import contextlib
import logging
import os
import pickle
import signal
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from unittest import mock

from aigenc_wrappers.cluster.connection import connect, require
from aigenc_wrappers.errors import AigencError

_MESSAGE, _OUTCOME = "aigenc_message", "aigenc_outcome"


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a job that raised an error, or whose process died."""

    reason: str


def spread[Job](
    function: Callable[[Job, Callable[[Any], None]], Any],
    jobs: Sequence[Job],
    ended: Callable[[Job, Any], None],
    received: Callable[[Job, Any], None] = lambda job, message: None,
    *,
    at_once: int | None = None,
    gpus: float = 0,
) -> None:
    """Run `function(job, send)` for each job, on one CPU each. A process takes one job after another.

    Args:
        ended: Gets each job with its result or a `Failure`, in this process, as it ends.
        received: Gets whatever a job passes to `send`, in this process.
        at_once: By default, as many as the cluster has room for.
        gpus: For each job. It may be a fraction.
    """
    if not jobs:
        return
    tune = require("ray.tune")
    connect()
    check_gpus(gpus)
    relay = _relay(tune.Callback, jobs, ended, received)
    trial = tune.with_parameters(_trial, function=function, jobs=jobs, folder=os.getcwd())
    with _quiet(), _errors_and_ctrl_c_as_usual(tune), tempfile.TemporaryDirectory() as scratch:
        tune.Tuner(
            tune.with_resources(trial, {"cpu": 1, "gpu": gpus}),
            param_space={"job": tune.grid_search(list(range(len(jobs))))},
            tune_config=tune.TuneConfig(max_concurrent_trials=at_once, reuse_actors=True),
            run_config=tune.RunConfig(storage_path=scratch, callbacks=[relay], verbose=0),
        ).fit()
    if relay.unfinished:  # Tune catches Ctrl-C, stops the trials and returns
        raise KeyboardInterrupt


def check_gpus(gpus: float) -> None:
    """Tune would wait for ever for a machine that has them."""
    if gpus > 1 and gpus % 1:
        raise AigencError(f"A run takes a fraction of one GPU or a whole number of them, not {gpus:g}.")
    if gpus > (most := max(node["Resources"].get("GPU", 0) for node in require().nodes() if node["Alive"])):
        raise AigencError(f"Each run asks for {gpus:g} GPUs, and no machine in the cluster has more than {most:g}.")


def _trial(config: dict[str, int], function: Callable[..., Any], jobs: Sequence[Any], folder: str) -> None:
    tune = require("ray.tune")
    with contextlib.suppress(OSError):  # Tune has moved to a folder of its own; ours may not be on this machine
        os.chdir(folder)
    try:
        outcome = function(jobs[config["job"]], lambda message: tune.report({_MESSAGE: pickle.dumps(message)}))
    except Exception as error:
        outcome = Failure(str(error) if isinstance(error, AigencError) else traceback.format_exc())
    # Tune prints a line about a trial that ends with no figure of its own, even when told to be quiet.
    tune.report({_OUTCOME: pickle.dumps(outcome), "ended": True})


def _relay(base: Any, jobs: Sequence[Any], ended: Callable[..., None], received: Callable[..., None]) -> Any:
    class Relay(base):
        def __init__(self) -> None:
            self.unfinished = set(range(len(jobs)))

        def __reduce__(self) -> tuple[Any, ...]:
            return base, ()  # Tune pickles its settings, and the caller's functions need not allow that

        def on_trial_result(self, trial: Any, result: dict[str, Any], **_: Any) -> None:
            number = trial.config["job"]
            if _MESSAGE in result:  # popped, or Tune would keep it and write it to disk
                received(jobs[number], pickle.loads(result.pop(_MESSAGE)))
            elif _OUTCOME in result:
                self._end(number, pickle.loads(result.pop(_OUTCOME)))

        def on_trial_error(self, trial: Any, **_: Any) -> None:
            self._end(trial.config["job"], Failure("Its process or its machine died."))

        def _end(self, number: int, outcome: Any) -> None:
            if number in self.unfinished:
                self.unfinished.remove(number)
                ended(jobs[number], outcome)

    return Relay()


@contextlib.contextmanager
def _errors_and_ctrl_c_as_usual(tune: Any) -> Iterator[None]:
    """Tune wraps a callback's error in its own, and leaves a handler behind that would swallow the next Ctrl-C."""
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    try:
        yield
    except tune.TuneError as error:
        raise error.__context__ or error from None
    finally:
        if signal.getsignal(signal.SIGINT) != on_ctrl_c:  # never off the main thread, which alone may set it
            signal.signal(signal.SIGINT, on_ctrl_c)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Tune's logs would point to its scratch folder, and repeat what `ended` is told."""
    logger = logging.getLogger("ray.tune")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with mock.patch.dict(os.environ, TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1", RAY_AIR_NEW_OUTPUT="0"):
            yield
    finally:
        logger.setLevel(level)
