import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from reliability.hedging.resampling.splitter import ROTATIONS, Splitter, fold_count


@given(st.integers(0, 1000))
def test_folds_ignore_the_order_of_rows_columns_and_labels(seed):
    rng = np.random.default_rng(seed)
    X, y, rows = rng.normal(size=(60, 4)), rng.integers(3, size=60), rng.permutation(60)
    assert np.array_equal(Splitter.of(X[rows, ::-1], 2 - y[rows], 0).folds(), Splitter.of(X, y, 0).folds()[rows])


@given(st.lists(st.integers(1, 120), min_size=2, max_size=4))
def test_splits_keep_twenty_a_label_where_they_can_and_their_rotations_cover_everyone(counts):
    y = np.repeat(np.arange(len(counts)), counts)
    splitter = Splitter.of(np.random.default_rng(0).normal(size=(len(y), 2)), y, 0)
    splits = [splitter.calibration_rows(rotation) for rotation in range(ROTATIONS)]
    assert set(np.concatenate(splits)) == set(range(len(y)))
    assert (np.bincount(y[splits[0]]) >= np.minimum(20, np.array(counts) // 2)).all()


def test_identical_rows_are_not_kept_together():
    X = np.repeat([[0.0], [1.0]], 300, axis=0)
    assert 0.4 < X[Splitter.of(X, np.zeros(600, dtype=int), 0).calibration_rows()].mean() < 0.6


def test_a_split_within_kinds_takes_its_share_of_each_and_mostly_the_same_rows():
    rng = np.random.default_rng(0)
    splitter, kind = Splitter.of(rng.normal(size=(900, 2)), np.arange(900) % 2, 0), rng.random(900) < 0.3
    plain, finer = splitter.calibration_rows(), splitter.within(kind).calibration_rows()
    assert abs(kind[finer].sum() - kind.sum() / 3) < 2
    assert len(np.intersect1d(plain, finer)) > 0.9 * len(plain)


def test_a_small_cohort_has_more_folds():
    assert [fold_count(np.arange(size) % 2) for size in (10, 40, 60, 180, 5000)] == [10, 20, 30, 10, 10]
