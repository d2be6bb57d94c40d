import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from reliability.cohorts.catalog import load_cohort
from reliability.cohorts.encoding import Encoder
from reliability.hedging.measures.tre import divergence_with
from reliability.models import rvm
from reliability.models.defaults import kernel_for
from reliability.models.rvm import RVMLearner
from reliability.solvers.kernels import Kernel
from reliability.solvers.rvm import fit as sparse_bayes

KERNEL = Kernel("rbf", 0.1)
LEARNERS = [RVMLearner(KERNEL, way, cap) for way in ("incremental", "retrain") for cap in (None, 15)]


def cohort(n, n_labels=2, seed=0, binary=False):
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(n) % n_labels)
    X = random.normal(size=(n, 4)) + 1.5 * np.eye(4)[y]
    return ((X > 0.5).astype(float) if binary else X), y


def scores(learner, X, y, n_labels):
    """The rivals' lead over each row's own label, after a fit from nothing. With two labels it is −y·logit."""
    outputs, is_own = learner.fit(X, y, n_labels).outputs(X), np.arange(n_labels) == y[:, None]
    rivals = np.logaddexp.reduce(np.where(is_own, -np.inf, outputs), axis=1)
    return rivals - outputs[is_own] if n_labels > 2 else rivals


@pytest.fixture(scope="module")
def cleveland():
    cad = load_cohort("cad")
    X = Encoder.learn(cad, tuple(range(13))).encode(cad.values)
    return RVMLearner(kernel_for(X, "rbf", None, 3, 0.0)), X, cad.outcome


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("n_labels", [2, 3])
@pytest.mark.parametrize("binary", [False, True])
class TestTrials:
    def test_new_patients_equal_explicit_fits(self, learner, n_labels, binary):
        X, y = cohort(54, n_labels, binary=binary)
        fit = learner.fit(X[:50], y[:50], n_labels)
        trial = fit.try_patients(X[50:])
        assert_array_equal(trial.outputs, fit.outputs(X[50:]))
        after, completions = trial.outputs_with(y[50:]), trial.scores_with(1, pooled=True)
        for i, (x, label) in enumerate(zip(X[50:], y[50:], strict=True)):
            assert_allclose(after[i], fit.with_example(x, label).outputs(x[None])[0], atol=1e-9)
            expected = scores(learner, np.vstack([X[:50], x]), np.append(y[:50], 1), n_labels)
            assert_allclose(np.append(completions.cohort[i], completions.own[i]), expected, atol=1e-9)

    def test_left_out_rows_equal_explicit_fits(self, learner, n_labels, binary):
        X, y = cohort(50, n_labels, binary=binary)
        rows, labels = np.array([3, 49, 0, 20, 21]), np.array([0, 1, 1, 0, 1])
        trial = learner.fit(X, y, n_labels).try_left_out(rows)
        before, after, completions = trial.outputs, trial.outputs_with(labels), trial.scores_with(1, pooled=True)
        for i, row in enumerate(rows):
            others = np.arange(50) != row
            without = learner.fit(X[others], y[others], n_labels)
            assert_allclose(before[i], without.outputs(X[[row]])[0], atol=1e-9)
            assert_allclose(after[i], without.with_example(X[row], labels[i]).outputs(X[[row]])[0], atol=1e-9)
            expected = scores(learner, X, np.where(others, y, 1), n_labels)
            assert_allclose(completions.cohort[i, others], expected[others], atol=1e-9)
            assert completions.own[i] == pytest.approx(expected[row], abs=1e-9)


def test_retraining_forgets_and_completions_of_a_continued_model_start_cold():
    X, y = cohort(60)
    fits = [learner.fit(X[:20], y[:20], 2) for learner in (LEARNERS[1], LEARNERS[3])]
    for x, label in zip(X[20:], y[20:], strict=True):
        fits = [fit.with_example(x, label) for fit in fits]
    continued, retrained = fits
    expected = scores(LEARNERS[1], X, y, 2)
    assert_allclose(-retrained.outputs(X)[np.arange(60), y], expected, atol=1e-9)
    assert not np.allclose(continued.outputs(X), retrained.outputs(X))
    assert_allclose(continued.try_left_out(np.array([0])).scores_with(y[0], True).cohort[0], expected, atol=1e-9)


@given(st.integers(0, 10**6), st.integers(6, 60), st.booleans(), st.sampled_from([None, 5]))
def test_row_order_changes_nothing(seed, n, binary, max_bases):
    X, y = cohort(n, 3, seed, binary)
    learner, order = RVMLearner(KERNEL, max_bases=max_bases), np.random.default_rng(seed).permutation(n)
    assert_array_equal(learner.fit(X[order], y[order], 3).outputs(X), learner.fit(X, y, 3).outputs(X))


@given(st.integers(0, 10**6), st.sampled_from([None, 20]))
def test_column_order_and_label_order_change_nothing(seed, max_bases):
    X, y = cohort(80, seed=seed)
    learner = RVMLearner(KERNEL, max_bases=max_bases)
    expected = learner.fit(X, y, 2).outputs(X)
    assert_allclose(learner.fit(X[:, ::-1], y, 2).outputs(X[:, ::-1]), expected, atol=1e-3)
    assert_allclose(learner.fit(X, 1 - y, 2).outputs(X)[:, ::-1], expected, atol=1e-3)


def test_labels_with_no_row_and_one_row():
    X, y = cohort(40)
    y[0] = 2
    fit = RVMLearner(KERNEL).fit(X, y, 4)
    assert_allclose(expit(fit.outputs(X)[:, 3]), 0.5 / 41)
    assert (fit.outputs(X)[1:].argmax(axis=1) < 2).all()
    for trial in (fit.try_left_out(np.arange(2)), fit.try_patients(X[:2] + 0.1)):
        after = trial.outputs_with(np.array([2, 3]))
        assert np.isfinite(after).all()
        assert after[1, 3] > trial.outputs[1, 3]
        assert all(np.isfinite(trial.scores_with(label, True).cohort).all() for label in range(4))


def test_a_left_out_trial_fits_only_what_is_asked_and_keeps_little(monkeypatch):
    X, y = cohort(200)
    fit, sizes = RVMLearner(KERNEL).fit(X, y, 2), []
    monkeypatch.setattr(rvm, "solve", lambda *given: sizes.append(len(given[1])) or sparse_bayes.solve(*given))
    trial = fit.try_left_out(np.arange(40))
    trial.scores_with(1, False)
    assert sizes == [200] * np.count_nonzero(y[:40] == 0)
    trial.outputs_with(trial.outputs.argmax(axis=1))
    assert sizes.count(199) == 40
    assert len(pickle.dumps(trial)) - len(pickle.dumps(fit)) < 40 * 200 * 8 / 2


def test_a_capped_fit_makes_no_square_matrix():
    X, y = cohort(4000)
    learner = RVMLearner(KERNEL, max_bases=50)
    learner.fit(X[:50], y[:50], 2)  # Compiling takes memory too.
    tracemalloc.start()
    fit = learner.fit(X, y, 2)
    fit.try_patients(X[:2] + 1).outputs_with(y[:2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 6
    assert roc_auc_score(y, fit.outputs(X)[:, 1]) > 0.9


def test_threads_get_the_same_answers():
    X, y = cohort(80)
    fit, chunks = RVMLearner(KERNEL).fit(X, y, 2), np.arange(80).reshape(8, 10)

    def transduce(rows):
        return fit.try_left_out(rows).outputs_with(y[rows])

    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(transduce, chunks)), list(map(transduce, chunks)))


def test_cleveland_out_of_sample(cleveland):
    learner, X, y = cleveland
    assert roc_auc_score(y, learner.fit(X, y, 2).try_left_out(np.arange(len(y))).outputs[:, 1]) >= 0.89


def test_shuffled_labels_leak_nothing(cleveland):
    learner, X, y = cleveland
    areas = []
    for seed in range(10):
        shuffled = np.random.default_rng(seed).permutation(y)[:150]
        outputs = learner.fit(X[:150], shuffled, 2).try_left_out(np.arange(150)).outputs
        areas.append(roc_auc_score(shuffled, outputs[:, 1]))
    assert 0.4 < np.mean(areas) < 0.56


def test_a_transduction_measures_the_patient_and_not_the_tolerance(cleveland, monkeypatch):
    learner, X, y = cleveland

    def moves():
        trial = learner.fit(X[:250], y[:250], 2).try_patients(X[250:])
        return (trial.outputs_with(trial.outputs.argmax(axis=1)) - trial.outputs)[:, 1]

    usual = moves()
    monkeypatch.setattr(sparse_bayes, "TOLERANCE", 1e-8)
    assert_allclose(usual, moves(), atol=2e-4)
    assert np.median(np.abs(usual)) > 1e-2


@pytest.mark.parametrize("n_labels", [2, 3])
def test_a_frozen_approximation_moves_nearly_as_the_continued_training_does(n_labels):
    X, y = cohort(700, n_labels)
    learner = RVMLearner(Kernel("linear+rbf", 0.25), max_bases=150)
    trials = [
        each.fit(X[:600], y[:600], n_labels).try_patients(X[600:]) for each in (learner, replace(learner, frozen=True))
    ]
    exact, frozen = (divergence_with(trial, trial.outputs.argmax(axis=1)) for trial in trials)
    assert spearmanr(exact, frozen).statistic > 0.97
    assert np.median(np.sqrt(frozen / exact)) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("n_labels", [2, 3])
def test_a_straight_column_counts_for_its_label_or_not_at_all(n_labels):
    X, y = cohort(200, n_labels)
    learner = RVMLearner(Kernel("linear+rbf", 0.25, straight=(0, 1)), toward=(1, 1))
    for fit in (learner.fit(X, y, n_labels), learner.fit(X[1:], y[1:], n_labels).with_example(X[0], y[0])):
        against, along = (fit.outputs(X + np.eye(4)[column])[:, 1] - fit.outputs(X)[:, 1] for column in (0, 1))
        assert_allclose(against, 0, atol=1e-9)
        assert along.min() > 0.5 and np.ptp(along) < 1e-9
