import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from reliability.evaluation.metrics import auc_estimate, diagnostic_auc, rate_estimate


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=30))
def test_auc_equals_scikit_learns_with_ties(rows):
    scores, positive = np.array([row[0] for row in rows], dtype=float), np.array([row[1] for row in rows])
    estimate = auc_estimate(scores, positive)
    if positive.all() or not positive.any():
        assert estimate is None
    else:
        assert estimate.value == pytest.approx(roc_auc_score(positive, scores))
        assert 0 <= estimate.low <= estimate.value + 1e-12 and estimate.value - 1e-12 <= estimate.high <= 1


@pytest.mark.parametrize("n_labels", [2, 3])
def test_the_interval_is_as_wide_as_the_bootstraps(n_labels):
    rng = np.random.default_rng(0)
    y = rng.integers(n_labels, size=300)
    scores = rng.normal(size=(300, n_labels)) + np.eye(n_labels)[y]
    estimate = diagnostic_auc(scores, y)
    labels = [1] if n_labels == 2 else range(n_labels)
    assert estimate.value == pytest.approx(np.mean([roc_auc_score(y == label, scores[:, label]) for label in labels]))
    resampled = [diagnostic_auc(scores[rows], y[rows]).value for rows in rng.integers(300, size=(800, 300))]
    assert logit(estimate.high) - logit(estimate.low) == pytest.approx(3.92 * np.std(logit(resampled)), rel=0.1)


@pytest.mark.parametrize("events", [0, 7, 20])
def test_rates_have_wilsons_interval(events):
    estimate = rate_estimate(np.arange(20) < events)
    assert (estimate.low, estimate.high) == pytest.approx(
        binomtest(events, 20).proportion_ci(method="wilson"), abs=1e-6
    )


@pytest.mark.parametrize("ill", [[50, 51, 52], [30]])
def test_an_auc_of_a_few_patients_is_not_certain(ill):
    scores = np.append(np.arange(40) + 0.5, ill)
    estimate = auc_estimate(scores, np.arange(len(scores)) >= 40)
    # If a case outscored everyone only half of the time, so few would still all do so in over 2.5% of cohorts.
    assert estimate.low < 0.5 < estimate.value <= estimate.high
