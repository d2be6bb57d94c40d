"""Long work on all cores, with progress."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import TypeVar

from joblib import Parallel, delayed

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[float], None]
"""Told the fraction done, on the caller's thread. It may raise to cancel the work."""

_inside_task = ContextVar("inside_task", default=False)


def silent(fraction: float) -> None:
    """A `Progress` that tells nobody."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """The progress of a stage that takes the whole from `start` to `end`."""
    return lambda fraction: progress(start + fraction * (end - start))


def parallel_map(task: Callable[[Item], Result], items: Sequence[Item], progress: Progress = silent) -> list[Result]:
    """`task` of each item, in order. Threads suffice, as the solvers release the interpreter's lock."""
    results: Iterable[Result]
    if len(items) < 2 or _inside_task.get():
        results = map(task, items)
    else:
        pool = Parallel(n_jobs=-1, require="sharedmem", return_as="generator")
        results = pool(delayed(_run_alone)(task, item) for item in items)
    done = []
    for result in results:
        done.append(result)
        progress(len(done) / len(items))
    return done


def _run_alone(task: Callable[[Item], Result], item: Item) -> Result:
    # The cores are taken, so work inside the task starts no threads of its own.
    _inside_task.set(True)
    return task(item)
