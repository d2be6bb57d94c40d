import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict

from reliability import Method
from reliability.hedging.conformal import Ranking
from reliability.hedging.predictor import Plan, conformal_predictor
from reliability.hedging.resampling import cross_fit
from reliability.hedging.resampling.cross_fit import CrossFit, variance_inflation
from tests.tables import logistic_patients

X, Y = logistic_patients(40, np.array([1.5, 1.0]))
ROWS = np.arange(40)
TRAIN = Method("logistic").trainer(2)


def outputs_of(engine):
    return engine.trials(lambda trial, rows: (trial.outputs[:, 1],))[0]


@pytest.mark.parametrize("kept_up_to", [0, 1000])
def test_folds_and_leave_one_out_are_scikit_learns(monkeypatch, kept_up_to):
    monkeypatch.setattr(cross_fit, "_KEPT_UP_TO", kept_up_to)
    folds = np.random.default_rng(0).integers(4, size=40)
    engines = CrossFit.in_folds(TRAIN, X, Y, folds, 3), CrossFit.leave_one_out(TRAIN(X, Y), np.arange(40), 7)
    for engine, splits in zip(engines, (PredefinedSplit(folds), LeaveOneOut()), strict=True):
        expected = cross_val_predict(LogisticRegression(), X, Y, cv=splits, method="decision_function")
        assert outputs_of(engine) == pytest.approx(expected, abs=2e-3)


def test_a_folds_own_level_does_not_count_against_its_labels():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    wide, train = (
        rng.normal(size=(60, 300)) + 0.25 * y[:, None],
        Method(balanced=False, loss="hinge", kernel="rbf").trainer(2),
    )
    engine = CrossFit.in_folds(train, wide, y, np.arange(60) % 30, 32)
    assert roc_auc_score(y, outputs_of(engine)) < 0.5
    assert roc_auc_score(y, engine.outputs(train(wide, y), wide)[:, 1]) > 0.9


def test_the_variance_is_doubled_for_noise_and_kept_for_signal():
    y = np.arange(100) % 2
    separated = np.eye(2)[y]
    inflations = [variance_inflation(separated, y, share * separated, y) for share in (1.2, 1, 0.75, 0, -1)]
    assert inflations == [1, 1, 1.25, 2, 2]


@pytest.mark.parametrize("model", ["svm", "rvm", "1nn", "logistic"])
@pytest.mark.parametrize("label_conditional", [True, False])
def test_true_p_values_are_those_of_leaving_each_row_out(model, label_conditional):
    ranking = Ranking(Y, 2, label_conditional, strata=np.arange(40) % 2, eligible=np.arange(40) % 5 > 0)
    predictor, rows = (
        conformal_predictor(Method(model).trainer(2), X, ranking, None, Plan("folds", True, 8), ROWS > 1),
        ROWS[3:30],
    )
    assert predictor.true_p_values(rows) == pytest.approx(predictor.own_p_values(rows)[np.arange(27), Y[rows]])
    as_new = predictor.p_values(predictor.fit.try_patients(X[:2]), ROWS[:2])
    assert predictor.own_p_values(ROWS[:5])[:2] == pytest.approx(as_new)
