"""Either SVM's updates against libsvm, refitted from nothing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from sklearn.metrics.pairwise import linear_kernel, pairwise_kernels, rbf_kernel
from sklearn.svm import SVC

from reliability.hedging.conformal import Ranking
from reliability.hedging.measures.tre import j_divergence, predicted_labels, transductive_reliability
from reliability.solvers.kernels import Kernel

RBF, LINEAR, POLY = Kernel("rbf", 0.1), Kernel("linear"), Kernel("poly", 0.2, 3, 1.0)
MIXED = Kernel("linear+rbf", 0.2, straight=(1,))
TEMPERATURES = {"hinge": 2, "squared_hinge": 4}
PATIENTS = 6
TIE = 1e-4


def cohort(kind, n=70, d=5, n_labels=2, seed=0):
    """Rows, labels and new patients, the first two of whom equal rows of the cohort."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n + PATIENTS, d))
    if kind == "binary":
        X = (X > 0.3).astype(float)
    if kind == "repeated":
        X[: n // 3] = X[n // 3 : 2 * (n // 3)]
    standard = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)
    y = (standard @ random.normal(size=(d, n_labels)) / np.sqrt(d) + random.gumbel(size=(len(X), n_labels)) / 2).argmax(
        1
    )
    X[n : n + 2] = X[:2]
    return X[:n], y[:n], X[n:]


def gram(kernel, A, B):
    if kernel.name == "linear+rbf":
        curved = [np.delete(rows, kernel.straight, axis=1) for rows in (A, B)]
        return kernel.gamma * linear_kernel(A, B) + rbf_kernel(*curved, gamma=kernel.gamma)
    settings = {"metric": kernel.name, "gamma": kernel.gamma, "degree": kernel.degree, "coef0": kernel.coef0}
    return pairwise_kernels(A, B, filter_params=True, **settings)


def libsvm(learner, X, y, n_labels, at):
    """The outputs at `at`, each row's score, and whether it is on a margin where α is not unique."""
    K, K_at, squared = gram(learner.kernel, X, X), gram(learner.kernel, at, X), learner.loss == "squared_hinge"
    weights = np.array(learner.label_weights or [1.0] * n_labels)
    _, point = np.unique(X, axis=0, return_inverse=True)
    outputs, compared, scores, loose = [], [], np.empty(len(y)), np.zeros(len(y), dtype=bool)
    for label in range(n_labels) if n_labels > 2 else [1]:
        own, row_weights = y == label, weights[y]
        if learner.balanced_machines:
            frequency = 1 / (n_labels * weights[label])
            row_weights = 0.5 / np.where(own, frequency, 1 - frequency)
        # libsvm keeps its kernel in single precision, and at this tolerance can go round for ever on the last digits.
        svc = SVC(C=1e9 if squared else learner.C, kernel="precomputed", tol=1e-9, max_iter=300_000)
        # The squared hinge is the hard margin on a kernel with 1 / 2C added to its diagonal.
        svc.fit(K + np.diag(squared / (2 * learner.C * row_weights)), own, sample_weight=row_weights)
        outputs.append(svc.decision_function(K_at))
        alpha, signs, f = np.zeros(len(y)), np.where(own, 1, -1), svc.decision_function(K)
        alpha[svc.support_], margin = np.abs(svc.dual_coef_[0]), signs * f
        compared.append(f - signs * alpha * squared)
        twins = np.equal.outer(2 * point + own, 2 * point + own)
        score = twins @ alpha / (twins @ row_weights) + (1 - margin) * (learner.score == "margin")
        on_margin = (np.abs(margin - 1) < TIE) & (not squared)
        distinct = np.flatnonzero(on_margin)[np.unique(point[on_margin], return_index=True)[1]]
        dependent = len(distinct) and np.linalg.matrix_rank(K[np.ix_(distinct, distinct)] + 1) < len(distinct)
        scored = own | (n_labels == 2)
        scores[scored], loose[scored] = score[scored], (on_margin & bool(dependent))[scored]
    if n_labels > 2 and learner.score == "margin":
        logs = log_softmax(TEMPERATURES[learner.loss] * np.array(compared), axis=0)
        rivals = np.logaddexp.reduce(np.where(np.arange(n_labels)[:, None] == y, -np.inf, logs))
        scores, loose = (rivals - logs[y, np.arange(len(y))]) / TEMPERATURES[learner.loss], loose & False
    return np.column_stack(outputs if n_labels > 2 else [-outputs[0], outputs[0]]), scores, loose


def assert_agrees(learner, X, y, n_labels, x, pooled, outputs, tre, p_values):
    """One patient's results against refits on X and y, which do not hold it."""
    before = libsvm(learner, X, y, n_labels, x[None])[0]
    assert_allclose(outputs, before[0], atol=2e-5)
    for label in range(n_labels):
        after, scores, loose = libsvm(learner, np.vstack([X, x]), np.append(y, label), n_labels, x[None])
        if label == predicted_labels(outputs[None])[0]:
            assert tre == pytest.approx(transductive_reliability(j_divergence(before, after))[0], abs=1e-5)
        peers = np.append((y == label) | pooled, True)
        scores[loose] = learner.C / 2
        least, most = (np.mean(scores[peers] > scores[-1] + TIE), np.mean(scores[peers] > scores[-1] - TIE))
        assert least + 1 / peers.sum() - 1e-12 <= p_values[label] <= most + 1e-12


def hedge(fit, trial, pooled=False, left_out=None):
    p_values = Ranking(fit.y, fit.n_labels, not pooled).full_p_values(trial, left_out=left_out)
    after = trial.outputs_with(predicted_labels(trial.outputs))
    return trial.outputs, transductive_reliability(j_divergence(trial.outputs, after)), p_values


def assert_same_hedges(actual, expected):
    assert_allclose(actual[0], expected[0], atol=1e-6)
    assert_allclose(actual[1], expected[1], atol=1e-6)
    assert_array_equal(actual[2], expected[2])


def assert_exact(learner, X, y, n_labels, patients, pooled=False, n_left_out=PATIENTS):
    fit, rows = learner.fit(X, y, n_labels), np.arange(n_left_out)
    for x, *results in zip(patients, *hedge(fit, fit.try_patients(patients), pooled), strict=True):
        assert_agrees(learner, X, y, n_labels, x, pooled, *results)
    for row, *results in zip(rows, *hedge(fit, fit.try_left_out(rows), pooled, rows), strict=True):
        assert_agrees(learner, np.delete(X, row, axis=0), np.delete(y, row), n_labels, X[row], pooled, *results)
