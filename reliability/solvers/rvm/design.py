"""The rows a relevance vector machine is trained on, and the candidate bases it may choose from."""

from dataclasses import dataclass, replace

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.solvers.kernels import Kernel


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
    bases: Floats
    """(centres, rows): the kernel, less each basis's offset."""
    offsets: Floats
    """About each basis's mean. The bias absorbs it, and a nearly constant basis keeps its digits in sums."""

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
        # Given one array twice, NumPy computes a triangle and mirrors it, which is slower with few columns.
        bases = kernel.matrix(centres, rows.copy())
        offsets = bases.mean(axis=1)
        bases -= offsets[:, None]
        return cls(kernel, max_bases, rows, order.argsort()[row_of], centres, bases, offsets)

    def with_row(self, x: Floats) -> "Design":
        """One more patient. Rows and bases keep their places; a new row is a new candidate if the cap allows."""
        (same,) = (self.rows == x).all(axis=1).nonzero()
        if len(same):
            return replace(self, row_of=np.append(self.row_of, same[0]))
        n_centres, n_rows = self.bases.shape
        rows, centres, offsets = np.vstack([self.rows, x]), self.centres, self.offsets
        bases = np.empty((n_centres + (n_centres != self.max_bases), n_rows + 1))
        bases[:n_centres, :-1] = self.bases
        bases[:n_centres, -1] = self.kernel.matrix(centres, x[None])[:, 0] - offsets
        if len(bases) > n_centres:
            own = self.kernel.matrix(x[None], rows)[0]
            centres, offsets = np.vstack([centres, x]), np.append(offsets, own.mean())
            bases[-1] = own - offsets[-1]
        return Design(self.kernel, self.max_bases, rows, np.append(self.row_of, n_rows), centres, bases, offsets)
