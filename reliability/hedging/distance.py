"""Whether a patient is like anyone in the cohort. Credibility cannot tell: it stays moderate far from all data."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.conformal import p_value
from reliability.models.protocol import Scores

NEIGHBOURS = 5
UNLIKE_AT = 0.01


def squared_distances(A: Floats, B: Floats) -> Floats:
    squares = A @ (-2 * B.T)
    squares += (A * A).sum(axis=1)[:, None]
    squares += (B * B).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


@dataclass(frozen=True, eq=False)
class DistanceCheck:
    """A label-free p-value: the rank of the mean distance to the five nearest patients."""

    X: Floats

    def typicality(self, X: Floats) -> Floats:
        return np.concatenate(
            [self._rank(self._remoteness(X[batch]), self._everyone) for batch in batches(len(X), len(self.X))]
        )

    def left_out_typicality(self) -> Floats:
        size = len(self.X)
        return np.concatenate(
            [self._rank(self._cohort[rows], rows[:, None] != np.arange(size)) for rows in batches(size, size)]
        )

    def unlike(self, typicality: Floats) -> Bools:
        # A cohort under 100 cannot reach 0.01, so there the flag is for being more remote than everyone.
        return typicality <= max(UNLIKE_AT, 1 / len(self.X))

    @property
    def _everyone(self) -> Bools:
        return np.ones(len(self.X), dtype=bool)

    @cached_property
    def _cohort(self) -> Floats:
        size = len(self.X)
        return np.concatenate([self._remoteness(self.X[rows], rows) for rows in batches(size, size)])

    def _rank(self, remoteness: Floats, peers: Bools) -> Floats:
        return p_value(Scores(self._cohort[None, :], remoteness), peers)

    def _remoteness(self, X: Floats, own_rows: Ints | None = None) -> Floats:
        squares = squared_distances(X, self.X)
        if own_rows is not None:
            squares[np.arange(len(X)), own_rows] = np.inf
        count = min(NEIGHBOURS, len(self.X) - 1)
        squares.partition(count - 1, axis=1)
        return np.sqrt(squares[:, :count]).mean(axis=1)
