"""The rows a relevance vector machine is trained on, and the candidate bases it may choose from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.solvers.kernels import Kernel

_CONSTANT = 1e-13
"""A basis that varies by less than this share of its mean is a constant with rounding noise."""


@dataclass(frozen=True, eq=False)
class Candidates:
    values: Floats
    """(bases, rows): each basis on each row, less its offset. The bias absorbs offsets, and sums keep their digits."""
    offsets: Floats


@dataclass(frozen=True, eq=False)
class Design:
    """Training rows and candidate bases. It holds no labels, so the machines of all labels share it."""

    kernel: Kernel
    max_bases: int | None
    rows: Floats
    """The distinct training rows."""
    row_of: Ints
    """For each patient, its place in `rows`."""
    centres: Floats
    """The rows on which a candidate basis is centred."""

    @classmethod
    def of(cls, kernel: Kernel, X: Floats, max_bases: int | None) -> "Design":
        """Rows are ranked by distance from their mean. That order breaks ties, and a cap takes evenly spaced ranks."""
        X = np.ascontiguousarray(X + 0.0)  # −0.0 becomes 0.0, so equal rows have equal bytes.
        _, first, row_of = np.unique(X.view(f"V{X.strides[0]}").ravel(), return_index=True, return_inverse=True)
        rows = X[first]
        deviations = rows - rows.mean(axis=0)
        # Single precision hides the last digits, which depend on the order of the columns.
        order = np.einsum("ij,ij->i", deviations, deviations).astype(np.float32).argsort(kind="stable")
        centres = rows = rows[order]
        if max_bases is not None and max_bases < len(rows):
            centres = rows[(2 * np.arange(max_bases) + 1) * len(rows) // (2 * max_bases)]
        return cls(kernel, max_bases, rows, order.argsort()[row_of], centres)

    @cached_property
    def candidates(self) -> Candidates:
        values = self.kernel.matrix(self.centres, self.rows.copy())
        offsets = values.mean(axis=1)
        values -= offsets[:, None]
        return Candidates(values, offsets)

    def with_row(self, x: Floats) -> "Design":
        """One more patient. Rows and bases keep their places; a new row is a new candidate if the cap allows."""
        (same,) = (self.rows == x).all(axis=1).nonzero()
        if len(same):
            return Design(self.kernel, self.max_bases, self.rows, np.append(self.row_of, same[0]), self.centres)
        centres = self.centres if len(self.centres) == self.max_bases else np.vstack([self.centres, x])
        rows = np.vstack([self.rows, x])
        return Design(self.kernel, self.max_bases, rows, np.append(self.row_of, len(self.rows)), centres)
