import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

from reliability.models.nearest_neighbour import NearestNeighbourLearner
from reliability.solvers.neighbours import LARGEST_RATIO

learner = NearestNeighbourLearner()


@st.composite
def cohorts(draw):
    """Small cohorts, often with twins, with labels that nobody has, or far from the origin."""
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    n, n_labels = draw(st.integers(2, 14)), draw(st.integers(2, 4))
    X = rng.integers(2, size=(n, 2)) * 0.7 if draw(st.booleans()) else rng.normal(size=(n, 3))
    return X + draw(st.sampled_from([0.0, 0.1, 1e7])), rng.integers(n_labels, size=n), n_labels


def scores_from_nothing(X, y):
    table = cdist(X, X) + np.diag(np.full(len(y), np.inf))
    same = np.where(y[:, None] == y, table, np.inf).min(axis=1)
    other = np.where(y[:, None] != y, table, np.inf).min(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.minimum(np.nan_to_num(same / other, nan=1.0), LARGEST_RATIO)


@given(cohorts())
def test_completions_equal_scores_from_nothing(cohort):
    X, y, n_labels = cohort
    n = len(y) // 2
    trial = learner.fit(X[:n], y[:n], n_labels).try_patients(X[n:])
    for label in range(n_labels):
        scores = trial.scores_with(label, pooled=True)
        expected = [scores_from_nothing(np.vstack([X[:n], x]), np.append(y[:n], label)) for x in X[n:]]
        np.testing.assert_allclose(np.column_stack([scores.cohort, scores.own]), expected, rtol=1e-9)


@given(cohorts())
def test_left_out_rows_equal_new_patients_of_the_rest(cohort):
    X, y, n_labels = cohort
    rows = np.arange(len(y))[::-1]
    trial = learner.fit(X, y, n_labels).try_left_out(rows)
    for place, row in enumerate(rows):
        rest = np.arange(len(y)) != row
        expected = learner.fit(X[rest], y[rest], n_labels).outputs(X[[row]])
        np.testing.assert_allclose(trial.outputs[place], expected[0], atol=1e-9)
        for label in range(n_labels):
            scores = trial.scores_with(label, pooled=True)
            completion = np.where(rest, scores.cohort[place], scores.own[place])
            np.testing.assert_allclose(completion, scores_from_nothing(X, np.where(rest, y, label)), rtol=1e-9)


@given(cohorts())
def test_learning_one_by_one_equals_fitting_at_once_and_leaves_the_old_model(cohort):
    X, y, n_labels = cohort
    first = grown = learner.fit(X[:0], y[:0], n_labels)
    for x, label in zip(X, y, strict=True):
        after = grown.try_patients(x[None]).outputs_with(np.array([label]))
        grown = grown.with_example(x, label)
        np.testing.assert_allclose(after, grown.outputs(x[None]), atol=1e-9)
    whole = learner.fit(X, y, n_labels)
    np.testing.assert_allclose([grown.same, grown.other], [whole.same, whole.other], rtol=1e-9)
    assert not first.outputs(X).any()


@given(cohorts())
def test_outputs_are_finite_and_opposite_for_two_labels(cohort):
    X, y, n_labels = cohort
    assert np.isfinite(learner.fit(X[1:], y[1:], n_labels).outputs(X)).all()
    outputs = learner.fit(X[1:], y[1:] % 2, 2).outputs(X)
    np.testing.assert_allclose(outputs[:, 0], -outputs[:, 1], atol=1e-12)


def test_diagnoses_are_scikit_learns():
    X, y = load_digits(return_X_y=True)
    X = X + np.random.default_rng(0).normal(scale=0.01, size=X.shape)  # no tied distances
    expected = KNeighborsClassifier(1).fit(X[:500], y[:500]).predict(X[500:])
    np.testing.assert_array_equal(learner.fit(X[:500], y[:500], 10).outputs(X[500:]).argmax(axis=1), expected)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("reliability.solvers.neighbours.BLOCK_CELLS", 50_000)


def test_a_large_cohort_is_worked_in_blocks(small_blocks):
    rng = np.random.default_rng(0)
    X, y, rows = rng.normal(size=(2000, 3)), rng.integers(2, size=2000), np.array([3, 1999])
    learner.fit(X[:3], y[:3], 2).outputs(X[:3])  # compile first
    tracemalloc.start()
    fit = learner.fit(X, y, 2)
    outputs = fit.try_left_out(np.arange(2000)).outputs
    scores = fit.try_left_out(rows).scores_with(1 - y[-1], pooled=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000**2 * 8 / 10
    np.testing.assert_allclose(np.exp(-outputs[np.arange(2000), y]), scores_from_nothing(X, y), rtol=1e-9)
    relabelled = scores_from_nothing(X, np.append(y[:-1], 1 - y[-1]))
    np.testing.assert_allclose(scores.cohort[1, :-1], relabelled[:-1], rtol=1e-9)
