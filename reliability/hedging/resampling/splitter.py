"""Seeded, stratified folds and splits that do not depend on the order of rows, columns or labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from reliability.arrays import Bools, Floats, Ints

FOLDS = 10
ROTATIONS = 3
"""A split sets one third aside, so three rotations of it score every patient."""
_LEAST_CALIBRATION = 20
_ROWS_TIMES_FOLDS = 1_800


@dataclass(frozen=True, eq=False)
class Splitter:
    groups: Ints
    """Each group is spread evenly over the parts."""
    places: Floats
    """Each row's place in the shuffle of its group, from 0 to 1."""

    @classmethod
    def of(cls, values: Floats, groups: Ints, seed: int) -> "Splitter":
        X = np.nan_to_num(values)
        # Each column is weighted by its own content, so the key ignores column order; the columns only break ties.
        key = np.round(X @ np.cos(7 * np.sqrt(np.abs(X)).mean(axis=0)), 8)
        places = np.empty(len(X))
        for rows in _by_group(np.lexsort((*X.T, key)), groups):
            places[np.random.default_rng([seed, len(rows)]).permutation(rows)] = np.arange(len(rows)) / len(rows)
        return cls(groups, places)

    def within(self, kinds: Ints | Bools | None) -> "Splitter":
        """With each group divided by kind. The shuffle stays, so that splits of one cohort largely agree."""
        if kinds is None:
            return self
        return Splitter(self.groups * (int(kinds.max()) + 2) + kinds + 1, self.places)

    def among(self, rows: Ints) -> "Splitter":
        return Splitter(self.groups[rows], self.places[rows])

    def folds(self, count: int = FOLDS) -> Ints:
        """A fold for each row."""
        numbers = np.empty(len(self.groups), dtype=np.intp)
        for rows in self._shuffled:
            numbers[rows] = np.arange(len(rows)) % count
        return numbers

    def calibration_rows(self, rotation: int = 0) -> Ints:
        """A third of each group, or up to half where that brings it to 20 patients."""
        chosen = []
        for rows in self._shuffled:
            third = ceil(len(rows) / ROTATIONS)
            chosen.append(np.roll(rows, -rotation * third)[: max(third, min(_LEAST_CALIBRATION, len(rows) // 2))])
        return np.sort(np.concatenate(chosen))

    def sample(self, size: int) -> Ints:
        """About `size` rows, or all if there are no more, with some of every group."""
        return np.flatnonzero(self.places < size / len(self.places))

    @property
    def _shuffled(self) -> Iterator[Ints]:
        return _by_group(np.argsort(self.places), self.groups)


def fold_count(y: Ints) -> int:
    """Ten, or more on a small cohort, where they are cheap and every training patient tells. Each holds every label."""
    return max(FOLDS, min(_ROWS_TIMES_FOLDS // len(y), int(np.bincount(y).min())))


def each_fold(folds: Ints) -> Bools:
    """(folds, rows): whether each row is in each fold."""
    return np.unique(folds)[:, None] == folds


def _by_group(order: Ints, groups: Ints) -> Iterator[Ints]:
    return (order[groups[order] == group] for group in np.unique(groups))
