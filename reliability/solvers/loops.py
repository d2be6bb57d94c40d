"""How every loop is compiled, and the loops that NumPy could only run on a copy."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from reliability.arrays import Floats, Ints

Compiler = Callable[[Callable[..., Any]], Callable[..., Any]]

_SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))).hexdigest()[:12]
# Reassociation lets sums use vector instructions. No flag assumes finite values: an infinite limit means no limit.
_FAST: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}, "no_cfunc_wrapper": True}


def _cached(**options: Any) -> Compiler:
    def compile_(function: Callable[..., Any]) -> Callable[..., Any]:
        # Numba's cache goes by the function's name and own file, and would outlive a change to a callee in another.
        function.__qualname__ += f"_{_SOURCES}"
        return njit(cache=True, nogil=True, **options)(function)

    return compile_


# Without Numba's runtime nothing counts references to arrays, a cost paid in every call between loops.
compiled = _cached(_nrt=False, **_FAST)
allocating = _cached(_nrt=True, **_FAST)
"""For a function that makes arrays. The others are given all that they use."""
_CALLEE_ONLY: dict[str, Any] = {"nogil": True, "_nrt": False, "no_cpython_wrapper": True}
subroutine: Compiler = njit(**_FAST, **_CALLEE_ONLY)
"""For functions that only compiled code calls. It compiles faster, but calling one from Python crashes."""
exact = _cached()
"""For a function whose arithmetic must keep its order."""


@subroutine
def add_rows(total: Floats, matrix: Floats, rows: Ints, weights: Floats, count: int, first: int, last: int) -> None:
    """total[first:last] += weights[:count] @ matrix[rows[:count], first:last]"""
    # Unsigned indices let the loop be vectorised, and four rows at a time spare loads and stores.
    columns = range(np.uintp(first), np.uintp(last))
    for i in range(0, count - 3, 4):
        a, b, c, d = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        ra, rb, rc, rd = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        for p in columns:
            total[p] += a * matrix[ra, p] + b * matrix[rb, p] + c * matrix[rc, p] + d * matrix[rd, p]
    for i in range(count - count % 4, count):
        a, ra = weights[i], rows[i]
        for p in columns:
            total[p] += a * matrix[ra, p]


@compiled
def add_sparse_product(
    totals: Floats, weights: Floats, matrix: Floats, rows: Ints, width: int, used_rows: Ints, used_weights: Floats
) -> None:
    """totals[:, :width] += weights @ matrix[rows, :width], skipping zero weights. The last two are scratch."""
    for t in range(len(totals)):
        count = np.intp(0)
        for i in range(len(rows)):
            used_rows[count], used_weights[count] = rows[i], weights[t, i]
            count += weights[t, i] != 0.0
        add_rows(totals[t], matrix, used_rows, used_weights, count, np.intp(0), width)


@compiled
def gather(matrix: Floats, rows: Ints, columns: Ints, block: Floats) -> None:
    """block[:] = matrix[rows][:, columns]"""
    for i in range(len(rows)):
        row = np.uintp(rows[i])
        for j in range(len(columns)):
            block[i, j] = matrix[row, np.uintp(columns[j])]
