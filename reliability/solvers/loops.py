"""How the SVM's loops are compiled, and two that NumPy could only run on a copy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from reliability.arrays import Floats, Ints


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    # No flag that assumes finite values: an infinite limit means no limit.
    shared: Any = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}, "no_cfunc_wrapper": True}
    return njit(**shared, **options)


compiled = _compiler(cache=True)
subroutine = _compiler(no_cpython_wrapper=True)
"""For functions that only compiled code calls. It compiles faster, but calling one from Python crashes."""


@compiled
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
def gather(matrix: Floats, rows: Ints, columns: Ints, block: Floats) -> None:
    """block[:] = matrix[rows][:, columns]"""
    for i in range(len(rows)):
        row = np.uintp(rows[i])
        for j in range(len(columns)):
            block[i, j] = matrix[row, np.uintp(columns[j])]
