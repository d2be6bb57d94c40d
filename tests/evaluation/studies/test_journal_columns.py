"""Validation by centre and by date, an existing score, a threshold and the sample size, each against an oracle."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_auc_score

from reliability import InputError, evaluate, load_cohort
from reliability.cohorts.side_columns import SideColumn
from reliability.evaluation.calibration import smooth_calibration
from reliability.evaluation.metrics import Estimate
from reliability.evaluation.studies.drift import watch_for_drift
from reliability.evaluation.studies.journal import journal_study
from reliability.evaluation.studies.journal.accuracy import accuracy_at
from reliability.evaluation.studies.journal.sample_size import riley_sizes
from reliability.reports.studies.journal import journal_report

RANDOM = np.random.default_rng(0)
N = 300
ILL = RANDOM.random(N) < 0.4
TABLE = pd.DataFrame(
    {
        "a": (RANDOM.normal(size=N) + ILL).round(2),
        "b": (RANDOM.normal(size=N) + ILL).round(2),
        "hospital name": RANDOM.choice(["North", "north ", "South", "West", None], N, p=[0.2, 0.1, 0.3, 0.37, 0.03]),
        "seen": (pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(900, size=N), "D")).strftime("%d/%m/%Y"),
        "points": np.where(RANDOM.random(N) < 0.1, np.nan, RANDOM.binomial(10, np.where(ILL, 0.45, 0.6))),
        "risk": expit(RANDOM.normal(size=N) + ILL - 1).round(3),
        "same": 3,
        "ill": np.where(ILL, "yes", "no"),
    }
)
RISK = TABLE.risk.to_numpy()


@pytest.fixture(scope="module")
def cohort():
    table = pd.concat([TABLE, TABLE[:2].assign(ill=None, a=9.0)], ignore_index=True)
    return load_cohort(table, "ill", ignore=["hospital name", "risk"])


@pytest.fixture(scope="module")
def study(cohort):
    return journal_study(cohort, resamples=50, centre="hospital name", date="seen", against="points", threshold="30%")


def test_each_centre_and_the_later_patients_are_judged_by_a_model_of_the_rest(study):
    centre, days = TABLE["hospital name"].str.strip().str.lower(), pd.to_datetime(TABLE.seen, dayfirst=True)
    later = (days >= pd.to_datetime(study.validations[-1].cohort.removeprefix("From "), dayfirst=True)).to_numpy()
    splits = [((centre != each) & centre.notna(), centre == each) for each in ("north", "south", "west")]
    plain = load_cohort(TABLE[["a", "b", "ill"]], "ill")
    for validation, (rest, own) in zip(study.validations[1:], [*splits, (~later, later)], strict=True):
        expected = evaluate(plain.among(np.array(rest)), test=plain.among(np.array(own)))
        assert (validation.model.n, validation.model.auc.value) == (own.sum(), pytest.approx(expected.auc))
    assert later.mean() == pytest.approx(1 / 3, abs=0.01)


def test_a_score_that_runs_backwards_is_turned_and_compared_on_those_who_have_it(study):
    first, known = study.validations[0], TABLE.points.notna().to_numpy()
    theirs = roc_auc_score(ILL[known], -TABLE.points[known])
    ours = roc_auc_score(ILL[known], first.patients.predictions.log_odds[known, 1])
    briers = [brier_score_loss(ILL[known], each.risk[known]) for each in (first.model, first.score)]
    assert (first.score.auc.value, first.score.lead.auc.value) == pytest.approx((theirs, ours - theirs))
    assert first.score.lead.brier.value == pytest.approx(briers[0] - briers[1])
    assert "read in reverse" in " ".join(journal_report(study).notes)


def test_a_risk_is_judged_as_it_stands(cohort):
    dca = pytest.importorskip("dcurves", reason="dcurves does not install on Python 3.14").dca
    (first,) = journal_study(cohort, resamples=50, against="risk", threshold=0.3).validations
    risks = pd.DataFrame({"y": ILL.astype(int), "ours": first.model.risk, "theirs": RISK})
    benefit = dca(risks, "y", ["ours", "theirs"], [0.3]).set_index("model").net_benefit
    assert first.score.brier.value == pytest.approx(brier_score_loss(ILL, RISK))
    assert first.score.lead.net_benefit.value == pytest.approx(benefit["ours"] - benefit["theirs"])


def test_likelihood_ratios_are_statsmodels_and_predictive_values_follow_the_prevalence():
    result, table = accuracy_at(RISK, ILL, 0.4, 0.1), pd.crosstab(~ILL, RISK < 0.4).to_numpy()
    for ours, cells in ((result.positive_likelihood_ratio, table), (result.negative_likelihood_ratio, table[:, ::-1])):
        theirs = sm.stats.Table2x2(cells)
        assert (ours.value, ours.low, ours.high) == pytest.approx((theirs.riskratio, *theirs.riskratio_confint()))
    found, cleared = result.sensitivity.value, result.specificity.value
    assert result.positive_predictive_value.value == pytest.approx(0.1 * found / (0.1 * found + 0.9 * (1 - cleared)))
    assert result.negative_predictive_value.value == pytest.approx(0.9 * cleared / (0.9 * cleared + 0.1 * (1 - found)))


def test_the_smooth_curve_and_its_band_are_statsmodels():
    curve, knots = smooth_calibration(RISK, ILL), np.quantile(logit(RISK), [0.05, 0.35, 0.65, 0.95])

    def basis(risk):
        return patsy.cr(logit(risk), knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1])

    fit = sm.GLM(ILL, basis(RISK), sm.families.Binomial()).fit()
    theirs = fit.get_prediction(basis(curve.predicted)).summary_frame()[["mean", "mean_ci_lower", "mean_ci_upper"]]
    np.testing.assert_allclose(np.column_stack([curve.observed, curve.low, curve.high]), theirs, atol=1e-4)


def test_rileys_sizes_are_those_of_pmsampsizes_example():
    assert riley_sizes(24, 0.174, 0.288) == (623, 662, 221)


def test_the_learning_curve_ends_near_the_cross_validated_auc(study):
    curve = study.learning_curve
    assert curve.sizes[-1] == 0.8 * N and curve.sizes[0] == pytest.approx(0.1 * N, abs=2)
    assert curve.aucs[-1].value == pytest.approx(study.validations[0].model.auc.value, abs=0.02)


def test_the_report_accounts_for_every_row_and_lists_every_patient(study):
    report = journal_report(study)
    tables = {part.title.split(":")[0]: part for part in report.parts}
    assert [row[1] for row in tables["From rows to patients scored"].rows] == [N + 2, 0, 2, 0, N, 0, N]
    assert tables["The patients, by outcome"].rows[1][3].startswith(f"{TABLE.a[ILL].median():.4g} (")
    assert [row[6] for row in report.listings[0].rows[:N]] == study.validations[0].model.risk.tolist()
    assert len(report.outline) == 27


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"centre": "same"}, "this column names 1"),
        ({"date": "hospital name"}, "no date like the others"),
        ({"date": "same"}, "at least two dates"),
        ({"against": "same"}, "same for every patient"),
        ({"against": "hospital name"}, "must be a number"),
        ({"centre": "ward"}, "no column 'ward'"),
        ({"threshold": "120%"}, "below 100%"),
    ],
)
def test_a_column_that_will_not_do_is_refused_with_its_cause(cohort, asked, reason):
    with pytest.raises(InputError, match=reason):
        journal_study(cohort, **asked)


def test_dates_are_ordered_only_if_their_order_is_certain(cohort):
    assert SideColumn(cohort, "seen", ["13.01.20", "02.03.20", "01.02.20"]).in_order().tolist() == [1, 3, 2]
    with pytest.raises(InputError, match="if the month comes first"):
        SideColumn(cohort, "seen", ["01/02/2020", "02/01/2020"]).in_order()


@pytest.mark.parametrize("run", [journal_study, watch_for_drift])
def test_the_first_cohort_cannot_be_the_second(cohort, run):
    with pytest.raises(InputError, match="in the cohort too"):
        run(cohort, test=cohort)


def test_drift_goes_by_a_date_column():
    table = TABLE[["a", "b", "seen", "ill"]].drop_duplicates("seen")
    in_order = table.iloc[np.argsort(pd.to_datetime(table.seen, dayfirst=True).to_numpy())]
    by_date, by_file = (
        watch_for_drift(load_cohort(table, "ill"), date="seen"),
        watch_for_drift(load_cohort(in_order, "ill")),
    )
    np.testing.assert_allclose(by_date.in_file_order.log10_capital, by_file.in_file_order.log10_capital)


def test_a_cluster_gets_no_column_but_the_findings(cohort):
    assert "seen" in cohort.source.side_columns and b"/2021" not in pickle.dumps(cohort)


def test_dates_may_be_typed_in_several_ways_that_agree(cohort):
    typed = ["13/01/2020", "2020-01-12", "3.2.20", "", "25 Jan 2020", "1/2/2020 08:30"]
    np.testing.assert_array_equal(SideColumn(cohort, "seen", typed).in_order(), [2, 1, 5, np.nan, 3, 4])
    with pytest.raises(InputError, match="no date like the others"):
        SideColumn(cohort, "seen", ["13/01/2020", "01/13/2020"]).in_order()


def test_a_handful_of_patients_gives_no_firm_figure():
    place = np.where(np.arange(N) % 2, "North", "South").astype(object)
    place[[*np.flatnonzero(ILL)[:1], *np.flatnonzero(~ILL)[:2]]], place[np.flatnonzero(ILL)[1:20]] = "Tiny", "Theatre"
    cohort = load_cohort(TABLE[["a", "b", "ill"]].assign(place=place), "ill", keep=["place"])
    handful = replace(few := cohort.among(slice(4)), values=few.values * [1.01, 1, 1])
    report = journal_report(journal_study(cohort, test=handful, centre="place", resamples=50, prevalence=0.15))
    (centres,) = (each for each in report.summary if "centres" in each)
    assert "cannot be judged at Theatre and Tiny" in centres and ") at Tiny" not in centres
    rows = [row for part in report.parts for row in getattr(part, "rows", ()) if str(row[0]).startswith("Tiny")]
    estimates = [cell for row in rows for cell in row if isinstance(cell, Estimate)]
    assert estimates and all(each.low < each.high for each in estimates)


def test_every_auc_follows_from_the_table_of_patients(study):
    listing = journal_report(study).listings[0]
    table = pd.DataFrame(listing.rows, columns=[column.name for column in listing.columns])
    for validation, (_, own) in zip(study.validations, table.groupby("Validation", sort=False), strict=True):
        for source in validation.sources:
            known = own.dropna(subset=[ranking := f"Ranking by {source.name}"])
            assert source.auc.value == pytest.approx(roc_auc_score(known.Outcome == "yes", known[ranking]))


def test_a_score_is_in_the_decision_curve_or_the_chart_says_why_not(cohort, study):
    def part(result, title):
        return next(each for each in journal_report(result).parts if each.title.startswith(title))

    assert "Some patients lack points" in part(study, "Decision curve").reading
    assert "risk" in [each.name for each in part(journal_study(cohort, resamples=50, against="risk"), "Net b").columns]
