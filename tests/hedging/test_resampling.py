import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reliability.hedging.resampling import ROTATIONS, calibration_rows, fold_numbers


@given(st.integers(0, 1000))
def test_folds_ignore_the_order_of_rows_columns_and_labels(seed):
    rng = np.random.default_rng(seed)
    X, y, rows = rng.normal(size=(60, 4)), rng.integers(3, size=60), rng.permutation(60)
    assert np.array_equal(fold_numbers(X[rows, ::-1], 2 - y[rows], seed=0), fold_numbers(X, y, seed=0)[rows])


@given(st.lists(st.integers(1, 120), min_size=2, max_size=4))
def test_splits_keep_twenty_a_label_where_they_can_and_their_rotations_cover_everyone(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    X = np.random.default_rng(0).normal(size=(len(y), 2))
    splits = [calibration_rows(X, y, 0, rotation) for rotation in range(ROTATIONS)]
    assert set(np.concatenate(splits)) == set(range(len(y)))
    assert (np.bincount(y[splits[0]]) >= np.minimum(20, np.array(counts) // 2)).all()


def test_identical_rows_are_not_kept_together():
    X = np.repeat([[0.0], [1.0]], 300, axis=0)
    assert 0.4 < X[calibration_rows(X, np.zeros(600, dtype=int), 0)].mean() < 0.6
