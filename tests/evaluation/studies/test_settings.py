from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from reliability import InputError, Method, assess, evaluate, load_cohort
from reliability.evaluation.studies.held_out import hold_out
from reliability.evaluation.studies.inputs import encoded
from reliability.evaluation.studies.settings import vary_settings
from reliability.hedging.resampling.tuning import TunedLearner
from reliability.models.svm import SVMLearner
from reliability.physicians.baseline import baseline_course
from reliability.solvers.kernels import Kernel


def test_a_comparator_is_scikit_learns_on_the_same_folds(small):
    folds, method = np.arange(len(small)) % 4, Method("logistic", conformal="full")
    expected = cross_val_predict(
        LogisticRegression(),
        encoded(small, method).X,
        small.outcome,
        cv=PredefinedSplit(folds),
        method="decision_function",
    )
    assert hold_out(small, [method], folds)[0].outputs[:, 1] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("method", [Method(tuned=True), Method(physicians_input=True), Method("1nn")], ids=str)
def test_a_folds_own_labels_change_nothing_in_its_predictions(small, method):
    folds = np.arange(len(small)) % 3
    flipped = replace(small, outcome=np.where(folds == 0, 1 - small.outcome, small.outcome))
    (before,), (after,) = hold_out(small, [method], folds), hold_out(flipped, [method], folds)
    assert np.array_equal(before.outputs[folds == 0], after.outputs[folds == 0])
    assert np.array_equal(before.p_values[folds == 0], after.p_values[folds == 0])
    assert not np.allclose(before.outputs[folds == 1], after.outputs[folds == 1])


def test_tuning_finds_the_kernel_that_the_data_need():
    X = np.random.default_rng(0).normal(size=(120, 2))
    linear, rbf = SVMLearner(Kernel("linear")), SVMLearner(Kernel("rbf"))
    assert TunedLearner((linear, rbf)).chosen(X, (X[:, 0] * X[:, 1] > 0).astype(int), 2) is rbf


def test_every_setting_and_comparator_is_tried(cad, part_of):
    variants = {each.name: each for each in vary_settings(part_of(cad, slice(60)), epsilon=0.1, resamples=50).variants}
    assert {each.method.model for each in variants.values()} == {"svm", "rvm", "1nn", "logistic", "bayes", "forest"}
    assert {"Kernel linear", "C = 1.5", "Loss: hinge", "Kernel poly, degree 5", "Pooled", "Tuned"} < set(variants)
    assert variants["Split conformal"].conformal == "split"
    margin, bare = vary_settings(part_of(cad, slice(60)), Method(loss="hinge"), "score", (), 0.1, 50).variants
    assert bare.single_rate.value == 0 < margin.single_rate.value
    for each in variants.values():
        assert each.auc.value > 0.65
        assert each.error_rate.low <= 0.1


def test_the_physicians_log_odds_come_from_the_tables_and_from_known_findings_alone(cad):
    method, history = Method(physicians_input=True), (0, 1, 2)
    seen = np.where(np.arange(cad.values.shape[1]) < 3, cad.values, np.nan)
    expected = logit(baseline_course(cad, seen).probabilities[:, 1])
    assert encoded(cad, method, history).X[:, -1] == pytest.approx((expected - expected.mean()) / expected.std())
    patient = {"age": 55, "sex": "male", "chest_pain": "atypical"}
    assert assess(cad, patient, method).probabilities != assess(cad, patient).probabilities
    with pytest.raises(InputError, match="would leak"):
        evaluate(load_cohort("hepatitis"), method)


@pytest.mark.parametrize("change", [{"gamma": 1e-9}, {"gamma": 1e9}, {"C": 0.01}], ids=str)
def test_an_extreme_setting_is_not_scored_worse_than_chance(cad, change):
    result = evaluate(cad, Method(**change))
    assert result.auc >= (0.85 if "C" in change else 0.5)


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda cohort: Method(tuned=True, conformal="full"), "needs split conformal"),
        (lambda cohort: Method("bayes", tuned=True), "no C or γ to tune"),
        (lambda cohort: vary_settings(cohort, "rvm", "C"), "nothing to compare"),
        (lambda cohort: vary_settings(cohort, vary="degree", values=["2.5"]), "whole numbers"),
        (lambda cohort: vary_settings(cohort, vary="C", values=[0]), "above 0"),
        (lambda cohort: vary_settings(cohort, values=[1]), "only when C, gamma or degree"),
    ],
)
def test_a_setting_that_cannot_be_is_refused(small, work, cause):
    with pytest.raises(InputError, match=cause):
        work(small)
