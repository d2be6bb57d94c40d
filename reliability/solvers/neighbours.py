"""Distances, the nearest-neighbour score, and that score's ranks as patients arrive one by one."""

import math
from collections.abc import Iterator

import numpy as np
from sklearn.utils import gen_batches

from reliability.arrays import Floats, Ints
from reliability.solvers.loops import exact

LARGEST_RATIO = 1e6
"""Stands for an infinite ratio of distances, so that scores and logits stay finite."""

CANCELLATION = 1e-5
"""|a|² + |b|² − 2 a·b has lost too many digits when it is below this share of |a|² + |b|²."""

BLOCK_CELLS = 2**21
"""Distances held at once."""


def row_blocks(rows: int, columns: int) -> Iterator[slice]:
    """Slices of a rows × columns table of distances, each small enough to hold."""
    return gen_batches(rows, max(1, BLOCK_CELLS // max(1, columns))) if rows else iter(())


def distances(A: Floats, B: Floats) -> Floats:
    """Euclidean distances, shape (len(A), len(B)). Equal rows are at exactly 0."""
    A, B = np.ascontiguousarray(A), np.ascontiguousarray(B)
    table = A @ B.T
    _products_to_distances(table, A, B, np.vecdot(A, A), np.vecdot(B, B))
    return table


@exact
def _products_to_distances(table: Floats, A: Floats, B: Floats, norms_a: Floats, norms_b: Floats) -> None:
    for i in range(len(A)):
        for j in range(len(B)):
            norms = norms_a[i] + norms_b[j]
            squared = norms - 2.0 * table[i, j]
            if squared < CANCELLATION * norms:
                squared = 0.0
                for feature in range(A.shape[1]):
                    squared += (A[i, feature] - B[j, feature]) ** 2
            table[i, j] = math.sqrt(squared)


def ratios(same: Floats, other: Floats) -> Floats:
    """The score of each pair of distances, to the nearest row of the same label and of another."""
    same, other = np.broadcast_arrays(same, other)
    return _ratios(same.flatten(), other.flatten()).reshape(same.shape)


@exact
def _ratios(same: Floats, other: Floats) -> Floats:
    scores = np.empty(len(same))
    for i in range(len(same)):
        scores[i] = _ratio(same[i], other[i])
    return scores


@exact
def _ratio(same: float, other: float) -> float:
    if same == other:  # also 0/0 (twins of both kinds) and ∞/∞ (no other row): no evidence either way
        return 1.0
    return LARGEST_RATIO if same >= LARGEST_RATIO * other else same / other


@exact
def rank_in_turn(table: Floats, y: Ints, same: Floats, other: Floats, pooled: bool, tie: float, counts: Ints) -> None:
    """Rank each of the last m rows, with every label, among the rows before it; then learn its true label.

    `table` is (m, n): those rows' distances to all n. `same` and `other` are each row's distances to its nearest
    neighbours so far, and are updated. `counts` is (m, K, 3), and gets how many earlier rows are stranger, are tied
    to within `tie`, and were compared.
    """
    m, n = table.shape
    n_labels = counts.shape[1]
    scores = _ratios(same, other)
    if_same, if_other, nearest = np.empty(n), np.empty(n), np.empty(n_labels)
    for step in range(m):
        new, away = n - m + step, table[step]
        nearest.fill(np.inf)
        for i in range(new):
            nearest[y[i]] = min(nearest[y[i]], away[i])
            if_same[i] = _ratio(away[i], other[i]) if away[i] < same[i] else scores[i]
            if_other[i] = _ratio(same[i], away[i]) if away[i] < other[i] else scores[i]
            if away[i] < same[i] and y[i] == y[new]:
                same[i], scores[i] = away[i], if_same[i]
            elif away[i] < other[i] and y[i] != y[new]:
                other[i], scores[i] = away[i], if_other[i]
        for label in range(n_labels):
            rival = np.inf
            for rival_label in range(n_labels):
                if rival_label != label:
                    rival = min(rival, nearest[rival_label])
            own = _ratio(nearest[label], rival)
            if label == y[new]:
                same[new], other[new], scores[new] = nearest[label], rival, own
            stranger = as_strange = compared = 0
            for i in range(new):
                score = if_same[i] if y[i] == label else if_other[i]
                counted = pooled | (y[i] == label)
                stranger += counted & (score > own + tie)
                as_strange += counted & (score >= own - tie)
                compared += counted
            counts[step, label, 0] = stranger
            counts[step, label, 1] = as_strange - stranger
            counts[step, label, 2] = compared
