"""Running a sweep in other processes, on this machine or on a Dask cluster."""

import logging
import signal
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from layerscope.analysis.validation_score import validation_score
from layerscope.errors import DivergedError, LayerscopeError
from layerscope.experiments.sweep import RunResult, Sweep
from layerscope.settings import Spec
from layerscope.setup.options import stopping_by_itself
from layerscope.setup.run import Run
from layerscope.setup.setup import Setup

JOBS = Spec("Processes", "How many runs go at once.", int, least=1, most=1024, blank="all")
_SECONDS_TO_CONNECT = 5


def setup_of(sweep: Sweep, number: int) -> Setup:
    point, rest = divmod(number, sweep.runs_a_point)
    repeat, fold = divmod(rest, sweep.folds or 1)
    setup = sweep.setup_at(sweep.points[point])
    if sweep.folds and setup.dataset:
        dataset = setup.dataset.fold(fold, sweep.folds)
        setup = setup.with_preparation(dataset.preparation, dataset).scaled_for_equations()
    seed = (setup.training.seed + repeat * setup.ensemble) % 2**32
    return stopping_by_itself(setup.with_training(seed=seed), 0)


def run_one(sweep: Sweep, number: int) -> tuple[int, RunResult]:
    began, epochs = time.perf_counter(), 0
    try:
        setup = setup_of(sweep, number)
        run = Run.begin(setup, sweep.start_of(setup))
        run.trainer.keeps_checkpoints = False
        try:
            run.trainer.run()
        finally:
            epochs = run.state.epoch
        outcome = RunResult(validation_score(run.model, run.dataset), epochs, 0)
    except (LayerscopeError, MemoryError) as error:
        problem = str(error) or "The memory ran out."
        outcome = RunResult(None, epochs, 0, problem, isinstance(error, DivergedError))
    return number, replace(outcome, seconds=time.perf_counter() - began)


def outcomes(
    sweep: Sweep, jobs: int | None = None, scheduler: str | None = None
) -> Generator[tuple[int, RunResult]]:
    """Each unfinished run's number and outcome, as it ends. Closing it stops the rest."""
    import joblib  # start-up does not need it

    sweep.check()
    waiting = [number for number in range(sweep.planned) if number not in sweep.outcomes]
    # The rows travel inside the task. Sent on their own, they would be lost with a worker.
    task = joblib.delayed(partial(run_one, replace(sweep, outcomes={})))
    processes = max(1, min(len(waiting), JOBS.check(jobs) or joblib.cpu_count()))
    with _cluster(scheduler), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # it would report what was cancelled
        parallel = joblib.Parallel(
            -1 if scheduler else processes,
            return_as="generator_unordered",
            batch_size=1,
            # With more, runs wait outside joblib's queue, and cancelling those prints a traceback.
            pre_dispatch="4*n_jobs" if scheduler else "2*n_jobs",
            max_nbytes=None,
            initializer=signal.signal,
            initargs=(signal.SIGINT, signal.SIG_IGN),
        )
        try:
            with _ignoring_ctrl_c():
                results = parallel(map(task, waiting))
            with closing(results):
                yield from results
        except Exception as error:
            if scheduler is None and not isinstance(error, joblib.externals.loky.BrokenProcessPool):
                raise
            raise LayerscopeError(f"The sweep lost its workers: {error!r}"[:400]) from None


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Ctrl-C reaches the workers too, but stopping them is this process's job.

    Except on Windows, workers started inside ignore it even during their imports.
    """
    if threading.current_thread() is not threading.main_thread():  # no other may set a handler
        yield
        return
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise LayerscopeError(
            'A cluster needs Dask. In a clone of Layerscope, run: pip install ".[cluster]"'
        ) from None
    for name in ("distributed", "tornado"):  # they would log tracebacks of what is reported here
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LayerscopeError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, 2 * _SECONDS_TO_CONNECT)
        except TimeoutError:
            raise LayerscopeError(f"The scheduler at {address} has no worker.") from None
        with joblib.parallel_config("dask", client=client):
            yield
