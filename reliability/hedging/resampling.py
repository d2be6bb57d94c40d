"""Seeded folds and splits that do not depend on the order of rows, columns or labels."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from reliability.arrays import Floats, Ints

FOLDS = 10
ROTATIONS = 3
"""A split sets one third aside, so three rotations of it score every patient."""
_LEAST_CALIBRATION = 20


def fold_numbers(X: Floats, groups: Ints, seed: int, folds: int = FOLDS) -> Ints:
    """A fold for each row, with each group spread evenly over the folds."""
    numbers = np.empty(len(X), dtype=np.intp)
    for rows in _shuffled_groups(X, groups, seed):
        numbers[rows] = np.arange(len(rows)) % folds
    return numbers


def calibration_rows(X: Floats, groups: Ints, seed: int, rotation: int = 0) -> Ints:
    """A third of each group, or up to half where that brings it to 20 patients."""
    chosen = []
    for rows in _shuffled_groups(X, groups, seed):
        third = ceil(len(rows) / ROTATIONS)
        chosen.append(np.roll(rows, -rotation * third)[: max(third, min(_LEAST_CALIBRATION, len(rows) // 2))])
    return np.sort(np.concatenate(chosen))


def _shuffled_groups(X: Floats, groups: Ints, seed: int) -> Iterator[Ints]:
    # Each column is weighted by its own content, so the key ignores column order; the columns only break ties.
    key = np.round(X @ np.cos(7 * np.sqrt(np.abs(X)).mean(axis=0)), 8)
    order = np.lexsort((*X.T, key))
    for group in np.unique(groups):
        rows = order[groups[order] == group]
        yield np.random.default_rng([seed, len(rows)]).permutation(rows)
