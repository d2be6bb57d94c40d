import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

from reliability.hedging.calibration import calibrate


class Given(ClassifierMixin, BaseEstimator):
    """Its input is its output."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X.argmax(axis=1)

    def decision_function(self, X):
        return X[:, 1] if X.shape[1] == 2 else X


def platt(outputs, y):
    return CalibratedClassifierCV(FrozenEstimator(Given().fit(outputs, y)), method="sigmoid").fit(outputs, y)


def both_sides(output):
    return np.round(np.column_stack([-output, output]), 4)


@pytest.mark.parametrize("n_labels", [2, 4])
@pytest.mark.parametrize("separation", [0.8, 12])
def test_equals_scikit_learns_platt_scaling_whole_and_cross_fitted(n_labels, separation):
    rng = np.random.default_rng(1)
    y, folds = rng.integers(n_labels, size=300), np.arange(300) % 3
    outputs = np.round(rng.normal(size=(300, n_labels)) + separation * np.eye(n_labels)[y], 4)
    outputs = both_sides(outputs[:, 1]) if n_labels == 2 else outputs
    calibration, cross_fitted = calibrate(outputs, y, folds)
    assert calibration.probabilities(outputs) == pytest.approx(platt(outputs, y).predict_proba(outputs), abs=1e-3)
    without_first = platt(outputs[folds > 0], y[folds > 0])
    assert cross_fitted[folds == 0] == pytest.approx(without_first.predict_proba(outputs[folds == 0]), abs=1e-3)


@pytest.mark.parametrize("slope", [-2.0, 0.0])
def test_outputs_that_mislead_or_never_vary_give_the_base_rate(slope):
    y = (np.arange(200) < 50).astype(int)
    output = slope * (y + np.random.default_rng(0).normal(size=200))
    calibration, _ = calibrate(both_sides(output), y, np.arange(200) % 10)
    assert calibration.probabilities(both_sides(np.array([-3.0, 3.0])))[:, 1] == pytest.approx(0.25, abs=0.01)


def test_a_rare_outcome_with_wild_outputs_converges():
    rng = np.random.default_rng(2)
    output = rng.standard_cauchy(2000).clip(-80, 80)
    y = (rng.random(2000) < expit(output - 5)).astype(int)
    calibration, _ = calibrate(both_sides(output), y, np.arange(2000) % 10)
    assert calibration.probabilities(both_sides(output))[:, 1].mean() == pytest.approx(y.mean(), abs=0.002)
