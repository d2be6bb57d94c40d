"""Leave-one-out coverage holds by construction, so validity is tested on patients that no model has seen."""

import numpy as np
import pytest
from scipy.stats import betabinom, binom

from reliability import RVM, SVM, HedgedClassifier, Method, evaluate
from tests.tables import cohort_of, logistic_patients

SURE = 0.999


@pytest.mark.parametrize("estimator", [SVM(gamma=0.1), SVM(kernel="linear"), RVM(gamma=0.1)], ids=repr)
def test_errors_are_binomial_for_each_label_with_a_fresh_cohort_of_thirty_for_each_patient(estimator):
    X, y = logistic_patients(31 * 400, np.array([2.0, 1.0, 0.0]), intercept=-0.8)
    p_values, truth = [], y[30::31]
    for start in range(0, len(y), 31):
        cohort = slice(start, start + 30)
        p_values.append(HedgedClassifier(estimator).fit(X[cohort], y[cohort]).p_values(X[[start + 30]])[0])
    p_values = np.array(p_values)
    for epsilon in (0.1, 0.2):
        for label in (0, 1):
            lost = p_values[truth == label, label] <= epsilon
            assert lost.sum() <= binom.ppf(SURE, len(lost), epsilon)
    assert ((p_values > 0.2).sum(axis=1) == 1).mean() > 0.5


@pytest.mark.parametrize("model", ["svm", "rvm"])
@pytest.mark.parametrize("conformal", ["full", "split"])
def test_errors_on_one_split_are_beta_binomial_for_the_rare_label_too(model, conformal):
    X, y = logistic_patients(1400, np.array([2.0, 1.5, 0.5, 0.0]), intercept=-2.5, seed=3)
    cohort, test = cohort_of(X[:400], y[:400]), cohort_of(X[400:], y[400:])
    result = evaluate(cohort, Method(model, conformal=conformal), epsilon=0.1, test=test)
    for label, group in enumerate(result.by_label):
        peers = np.sum(y[:400] == label) // (3 if conformal == "split" else 1)
        rank = int(0.1 * (peers + 1))
        assert round(group.error_rate * group.n) <= betabinom.ppf(SURE, group.n, rank, peers + 1 - rank)
    assert result.single_rate > 0.5
