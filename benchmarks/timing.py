"""How every benchmark measures and reports."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

from threadpoolctl import threadpool_limits


def seconds(work: Callable[[], object], repeats: int = 5, one_core: bool = True) -> float:
    """The median time of `work`: processor time with BLAS on one core, or else the wait by the clock."""
    clock = time.process_time if one_core else time.perf_counter
    times = []
    with threadpool_limits(1 if one_core else None):
        for _ in range(repeats):
            start = clock()
            work()
            times.append(clock() - start)
    return statistics.median(times)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, printed row by row as the rows are measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
