"""Whether a patient is like anyone in the cohort. Credibility cannot tell: it stays moderate far from all data."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.conformal import SCORE_TOLERANCE, p_value
from reliability.models.protocol import Scores

NEIGHBOURS = 5
UNLIKE_AT = 0.01
RANGE_MARGIN = 0.1
"""How far beyond the cohort's range a value may lie, as a share of that range."""


def squared_distances(A: Floats, B: Floats) -> Floats:
    squares = (-2 * A) @ B.T
    squares += np.vecdot(A, A)[:, None]
    squares += np.vecdot(B, B)
    return np.maximum(squares, 0, out=squares)


@dataclass(frozen=True, eq=False)
class DistanceCheck:
    """A patient who is itself a row of X is named in `own_rows`, and is compared with the others."""

    X: Floats
    peers: Ints
    """The rows that distance is judged among. A filled gap lies near everyone."""

    def typicality(self, patients: Floats, own_rows: Ints | None = None) -> tuple[Floats, Bools]:
        """A label-free p-value, the rank of the mean distance to the five nearest peers; and who is unlike them."""
        p_values, remoteness = np.empty((2, len(patients)))
        for batch in batches(len(patients), len(self.peers)):
            others = self._others(batch, own_rows)
            remoteness[batch] = self._remoteness(patients[batch], others)
            p_values[batch] = p_value(Scores(self._cohort[None], remoteness[batch]), others)
        return p_values, (p_values <= UNLIKE_AT) | (remoteness > self._limit + SCORE_TOLERANCE)

    def in_range(self, patients: Floats, own_rows: Ints | None = None) -> Bools:
        low, next_low, next_high, high = self._extremes
        if own_rows is not None:
            low, high = np.where(patients == low, next_low, low), np.where(patients == high, next_high, high)
        margin = RANGE_MARGIN * (high - low) + SCORE_TOLERANCE
        return ((patients >= low - margin) & (patients <= high + margin)).all(axis=1)

    @cached_property
    def _extremes(self) -> Floats:
        return np.sort(self.X, axis=0)[[0, 1, -2, -1]]

    @cached_property
    def _rows(self) -> Floats:
        return self.X[self.peers]

    @cached_property
    def _cohort(self) -> Floats:
        parts = batches(len(self.peers), len(self.peers))
        return np.concatenate([self._remoteness(self._rows[each], self._others(each, self.peers)) for each in parts])

    @cached_property
    def _limit(self) -> float:
        """Under 100 peers no rank reaches 0.01, so their tail is continued as an exponential until it does."""
        tail = np.sort(self._cohort)[-max(len(self.peers) // 4, 2) :]
        return tail[-1] + np.mean(tail[1:] - tail[0]) * max(-np.log(UNLIKE_AT * (len(self.peers) + 1)), 0)

    def _others(self, batch: Ints, own_rows: Ints | None) -> Bools:
        return np.ones(len(self.peers), dtype=bool) if own_rows is None else own_rows[batch, None] != self.peers

    def _remoteness(self, patients: Floats, others: Bools) -> Floats:
        squares = squared_distances(patients, self._rows)
        np.copyto(squares, np.inf, where=~others)
        count = min(NEIGHBOURS, len(self.peers) - 1)
        squares.partition(count - 1, axis=1)
        return np.sqrt(squares[:, :count]).mean(axis=1)
