"""A study's tasks, on this machine's cores or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config

from reliability.errors import InputError
from reliability.parallel import Progress, parallel_map, silent

Result = TypeVar("Result")

_client: ContextVar[Any] = ContextVar("dask_client", default=None)


@contextmanager
def cluster(scheduler: str | None, timeout: float = 10) -> Iterator[None]:
    """Run the studies inside on the Dask scheduler at this address; with None, here. The cohort goes to the workers."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install it with: pip install 'dask[distributed]'") from None
    try:
        client = Client(scheduler, timeout=timeout, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at '{scheduler}'. An address reads tcp://HOST:PORT.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=timeout)
        except TimeoutError:
            raise InputError(f"The Dask scheduler at '{scheduler}' has no workers.") from None
        token = _client.set(client)
        try:
            yield
        finally:
            _client.reset(token)


def run_tasks(tasks: Sequence[Callable[..., Result]], progress: Progress = silent) -> list[Result]:
    """Each task's result, in order. A task takes the keyword `progress`, which may be told from any thread."""
    if (client := _client.get()) is None:
        return _here(tasks, progress)
    done = []
    with parallel_config(backend="dask", client=client):
        # Bound into the task, the cohort stays with the scheduler. As an argument, joblib would scatter it to one
        # worker, and lose it with that worker.
        pool = Parallel(n_jobs=-1, batch_size=1, pre_dispatch="all", return_as="generator")
        for result in pool(delayed(partial(task, progress=silent))() for task in tasks):
            done.append(result)
            progress(len(done) / len(tasks))
    return done


def _here(tasks: Sequence[Callable[..., Result]], progress: Progress) -> list[Result]:
    """In threads: the solvers release the interpreter's lock, and joblib's processes would write arrays to disk."""
    fractions, lock = [0.0] * len(tasks), threading.Lock()

    def report(index: int, fraction: float) -> None:
        with lock:
            fractions[index] = fraction
            progress(sum(fractions) / len(tasks))

    def run(index: int) -> Result:
        report(index, 0.0)
        result = tasks[index](progress=partial(report, index))
        report(index, 1.0)
        return result

    return parallel_map(run, range(len(tasks)))
