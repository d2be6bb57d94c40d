import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, roc_auc_score

from reliability import evaluate, load_cohort
from reliability.evaluation.calibration import calibration_intercept, calibration_slope
from reliability.evaluation.studies.journal import journal_study
from reliability.evaluation.studies.journal.validation import RISK_THRESHOLDS
from reliability.reports.studies.journal import journal_report


@pytest.fixture(scope="module")
def study(cad):
    return journal_study(cad, test=load_cohort("cad-hungary"), resamples=100)


@pytest.fixture(params=[0, 1], ids=["cross-validated", "external"])
def scored(study, request):
    validation = study.validations[request.param]
    return validation, validation.patients.predictions.probabilities[:, 1], validation.patients.y


def test_the_calibration_curve_and_brier_score_are_scikit_learns(scored):
    validation, risk, y = scored
    observed, predicted = calibration_curve(y, risk, n_bins=10, strategy="quantile")
    assert [group.observed.value for group in validation.model.curve] == pytest.approx(observed)
    assert [group.predicted for group in validation.model.curve] == pytest.approx(predicted)
    brier = validation.model.brier
    assert brier.low < brier.value == pytest.approx(brier_score_loss(y, risk))


def test_slope_and_intercept_are_those_of_statsmodels(scored):
    validation, risk, y = scored
    slope = sm.Logit(y, sm.add_constant(logit(risk))).fit(disp=0)
    shift = sm.Logit(y, np.ones(len(y)), offset=logit(risk)).fit(disp=0)
    for ours, theirs in ((validation.model.slope, slope), (validation.model.intercept, shift)):
        assert (ours.value, ours.low, ours.high) == pytest.approx((theirs.params[-1], *theirs.conf_int()[-1]), abs=1e-5)


def test_net_benefit_is_that_of_dcurves(scored):
    dca = pytest.importorskip("dcurves", reason="dcurves does not install on Python 3.14").dca
    validation, risk, y = scored
    curves = dca(pd.DataFrame({"y": y, "risk": risk}), "y", ["risk"], RISK_THRESHOLDS.tolist()).groupby("model")
    ours = [each.value for each in validation.model.net_benefit]
    assert ours == pytest.approx(curves.get_group("risk").net_benefit.tolist())
    assert validation.treat_all == pytest.approx(curves.get_group("all").net_benefit.tolist())


def test_subgroups_are_of_their_own_patients(scored):
    validation, _, y = scored
    patients, groups = validation.patients, {each.name: each for each in validation.subgroups}
    older = patients.values[:, 0] > 56
    assert groups["Sex: female"].n + groups["Sex: male"].n == groups["All patients"].n == len(y)
    assert groups["Age: over 56"].auc.value == pytest.approx(
        roc_auc_score(y[older], patients.predictions.log_odds[older, 1])
    )


def test_the_figures_are_the_cohort_pages(cad, study):
    assert study.validations[1].model.auc.value == evaluate(cad, test=load_cohort("cad-hungary")).auc
    assert study.by_step["history"][0].auc.value == pytest.approx(evaluate(cad).auc_by_step["history"].value)


@pytest.mark.parametrize("risk", [[0.5, 0.5, 0.5, 0.5], [0.1, 0.2, 0.8, 1.0]], ids=["one risk", "separated"])
def test_a_slope_that_does_not_exist_is_none(risk):
    assert calibration_slope(np.array(risk), np.array([False, False, True, True])) is None
    assert calibration_intercept(np.array(risk), np.ones(4, dtype=bool)) is None


def test_a_second_cohort_that_repeats_the_first_is_not_passed_off_as_external(cad, small, part_of):
    def summary(rows):
        return " ".join(journal_report(journal_study(small, test=part_of(cad, rows), resamples=50)).summary)

    assert "every finding and the outcome: 20 of 50" in summary(slice(80, 130))
    assert "equal one that" not in summary(slice(100, 150))


def test_a_model_that_does_worse_than_treating_all_is_said_to(cad, small, part_of):
    ill = part_of(cad, 100 + np.flatnonzero(cad.outcome[100:] == 1))
    parts = {each.title: each for each in journal_report(journal_study(small, test=ill, resamples=50)).parts}
    assert (
        "better at no threshold, and clearly worse at 1"
        in parts[f"Decision curve: {cad.definition.title}, external"].reading
    )
