"""Long work on all cores, or on a cluster, with progress."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float], None]
"""Given the fraction done, from any thread but one at a time. It may raise to cancel the work."""

_CORES = cpu_count()
_WORTH_THREADS_SECONDS = 0.05
"""Further threads join once a task takes this long. Shorter ones would only compete for the interpreter's lock."""

_inside_task = ContextVar("inside_task", default=False)
_dask_client: ContextVar[Any] = ContextVar("dask_client", default=None)


def silent(fraction: float) -> None:
    """A `Progress` that tells nobody."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a stage that takes the whole from `start` to `end`."""
    return lambda fraction: progress(start + fraction * (end - start))


@contextmanager
def sending_to(dask_client: Any) -> Iterator[None]:
    """Inside, portable tasks run on this client's cluster."""
    token = _dask_client.set(dask_client)
    try:
        yield
    finally:
        _dask_client.reset(token)


def parallel_map(
    task: Callable[[Item, Progress], Result], items: Sequence[Item], progress: Progress = silent, portable: bool = False
) -> list[Result]:
    """`task` of each item and a progress of its own, in order. A `portable` one can be pickled, for a cluster."""
    if portable and (client := _dask_client.get()) is not None:
        return _on_cluster(client, [partial(task, item, silent) for item in items], progress)
    fractions, lock, done = [0.0] * len(items), threading.Lock(), 0.0
    waiting, results, errors = iter(range(len(items))), dict[int, Result](), list[BaseException]()

    def report(index: int, fraction: float) -> None:
        nonlocal done
        if errors:  # Another task failed or was cancelled, so this one ends too.
            raise errors[0]
        with lock:
            done, fractions[index] = done + fraction - fractions[index], fraction
            progress(min(done / len(items), 1.0))

    def work() -> None:
        try:
            for index in waiting:
                report(index, 0.0)
                results[index] = task(items[index], partial(report, index))
                report(index, 1.0)
        except BaseException as error:
            errors.append(error)

    if len(items) < 2 or _inside_task.get():
        work()
    else:
        _on_all_cores(work, lambda: len(results))
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(items))]


def _on_all_cores(work: Callable[[], None], finished: Callable[[], int]) -> None:
    """In threads: the solvers release the interpreter's lock, and joblib's processes would write arrays to disk."""
    over = threading.Event()

    def alone() -> None:
        _inside_task.set(True)  # The cores are taken, so work inside a task starts no threads of its own.
        work()

    def assist() -> None:
        before = 0
        while not over.wait(_WORTH_THREADS_SECONDS):
            if finished() == before:
                alone()
                break
            before = finished()

    assistants = [threading.Thread(target=assist, daemon=True) for _ in range(_CORES - 1)]
    for each in assistants:
        each.start()
    copy_context().run(alone)
    over.set()
    for each in assistants:
        each.join()


def _on_cluster(client: Any, calls: list[Callable[[], Result]], progress: Progress) -> list[Result]:
    done = []
    with parallel_config(backend="dask", client=client):
        # Bound into the call, the cohort stays with the scheduler. As an argument, joblib would scatter it to one
        # worker, and lose it with that worker.
        pool = Parallel(n_jobs=-1, batch_size=1, pre_dispatch="all", return_as="generator")
        for result in pool(delayed(call)() for call in calls):
            done.append(result)
            progress(len(done) / len(calls))
    return done
