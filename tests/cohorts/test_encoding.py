import numpy as np
import pytest
from sklearn.preprocessing import scale

from reliability import assess, evaluate, load_cohort
from reliability.cohorts.encoding import Encoder
from tests.tables import cohort_of, logistic_patients


def test_numbers_are_standardised_levels_marked_and_gaps_neutral():
    cad = load_cohort("cad")
    age, sex, thallium = map(cad.definition.index, ("age", "sex", "thallium"))
    X = Encoder.learn(cad, (age, sex, thallium)).encode(cad.values)
    assert X.shape == (303, 1 + 1 + 3)
    assert X[:, 0] == pytest.approx(scale(cad.values[:, age]))
    assert np.ptp(X[:, 1:], axis=0) == pytest.approx(1)
    assert X[np.isnan(cad.values[:, thallium]), 2:].tolist() == [[0, 0, 0]] * 2


def test_a_mistyped_value_does_not_cost_its_column_and_such_a_patient_is_still_a_stranger():
    X, y = logistic_patients(500, [1.5, 0.3, 0.0])
    mistyped = X.copy()
    mistyped[0, 0] = 370
    cohort = cohort_of(mistyped, y)
    assert evaluate(cohort).auc == pytest.approx(evaluate(cohort_of(X, y)).auc, abs=0.01)
    assert assess(cohort, {"f0": 37, "f1": 0, "f2": 0}).unlike_cohort


def test_a_skewed_concentration_is_put_on_a_logarithmic_scale_and_other_numbers_are_not():
    rng = np.random.default_rng(0)
    logs, even = rng.normal(size=500), rng.normal(50, 10, size=500)
    X = np.column_stack([np.exp(1.5 * logs), np.where(logs < -1, 0, np.exp(logs)), even, np.exp(logs) - 5])
    cohort = cohort_of(X, np.arange(500) % 2)
    encoded = Encoder.learn(cohort, (0, 1, 2, 3)).encode(cohort.values)
    assert np.corrcoef(encoded[:, 0], logs)[0, 1] > 0.99 and np.corrcoef(encoded[:, 1], logs)[0, 1] > 0.95
    assert np.corrcoef(encoded[:, 2], even)[0, 1] == pytest.approx(1)
    assert np.corrcoef(encoded[:, 3], X[:, 3])[0, 1] > 0.99
