from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from reliability import Method, assess, evaluate, load_cohort
from reliability.cohorts.patients import describe_findings
from reliability.cohorts.peers import shares_for_peers
from reliability.evaluation import scored
from reliability.reports.patient.verdict_words import checks
from tests.tables import cohort_of, logistic_patients

X, Y = logistic_patients(300, np.array([2.0, 2.0, 1.0]))
CLEAR = {"f0": 1.2, "f1": 1.2, "f2": 0.5}


def with_gaps(gaps, rows=X, y=Y):
    cohort = cohort_of(rows, y)
    return replace(cohort, values=np.where(gaps, np.nan, cohort.values))


def recorded_for(well, ill, column=2):
    place = np.where(Y, np.cumsum(Y), np.cumsum(1 - Y))
    return (place > np.where(Y, ill, well))[:, None] & (np.arange(3) == column)


@pytest.mark.parametrize("model", ["svm", "rvm"])
def test_a_patient_is_ranked_among_those_who_had_its_findings(model):
    cohort = with_gaps(recorded_for(24, 49))
    result = assess(cohort, CLEAR, model)
    assert (result.peers, result.unused) == ({"0": 24, "1": 49}, ())
    assert result.p_values["0"] == pytest.approx(1 / 25) and 50 * result.p_values["1"] % 1 == pytest.approx(0)
    assert sum(assess(cohort, CLEAR | {"f2": None}, model).peers.values()) == 300


def test_too_few_peers_leave_the_most_often_missing_finding_out_and_withhold_the_mark():
    cohort = with_gaps(recorded_for(18, 100) | recorded_for(130, 130, column=0))
    result, without = assess(cohort, CLEAR), assess(cohort, CLEAR | {"f2": None})
    assert (result.unused, result.p_values) == (("f2",), without.p_values)
    assert result.notes[0].endswith("too few of the cohort had it recorded with the other findings: f2.")
    assert without.reliable and not result.reliable
    assert [check.finding for check in checks(result) if not check.passed] == ["too few had all of these findings"]


def test_a_smaller_epsilon_or_a_split_needs_more_peers():
    cohort = with_gaps(recorded_for(40, 40))
    assert [assess(cohort, CLEAR, epsilon=epsilon).unused for epsilon in (0.2, 0.05, 0.01)] == [(), (), ("f2",)]
    assert assess(cohort, CLEAR, Method(conformal="split")).unused == ("f2",)


@pytest.mark.parametrize("model", ["svm", "rvm"])
def test_a_lone_finding_that_only_the_ill_had_settles_nothing(model):
    result = assess(with_gaps(recorded_for(0, 60)), {"f2": -1.0}, model)
    assert "0" in result.too_few_to_rule_out and not result.reliable
    low, high = result.probability_intervals["1"]
    assert low < 0.2 and high > 0.8


def test_shares_are_adjusted_for_gaps_by_label_and_not_for_gaps_by_a_finding():
    rows, y = logistic_patients(3000, np.array([2.0, 2.0, 1.0]))
    chance, last = np.random.default_rng(0).random(3000), np.arange(3) == 2
    by_label, by_finding = chance < np.where(y, 0.2, 0.8), chance < np.where(rows[:, 0] > 0, 0.2, 0.8)
    also_first = (np.random.default_rng(1).random(3000) < 0.3)[:, None] & (np.arange(3) == 0)
    for gaps, expected in ((by_label, y.mean()), (by_finding, y[~by_finding].mean())):
        assert abs(y[~gaps].mean() - y.mean()) > 0.12
        for all_gaps in (gaps[:, None] & last, gaps[:, None] & last | also_first):
            adjusted, own = shares_for_peers(with_gaps(all_gaps, rows, y), (0, 1, 2))[:, 1]
            assert (adjusted, own) == (pytest.approx(expected, abs=0.03), y[~all_gaps.any(axis=1)].mean())


def test_a_finding_is_not_given_up_for_blank_patients_or_for_the_last_few():
    y = (np.arange(200) < 20).astype(int)
    rows = np.random.default_rng(0).normal(size=(200, 3)) + [3, 0, 0] * y[:, None]
    for gaps in ((np.arange(200) < 6)[:, None], (np.arange(200) < 2)[:, None] & (np.arange(3) == 0)):
        result = assess(with_gaps(gaps, rows, y), {"f0": 3.5, "f1": 0, "f2": 0})
        assert (result.unused, result.diagnosis, result.too_few_to_rule_out) == ((), "1", ("1",))


def test_which_patients_had_a_test_does_not_score_as_signal():
    y, covered = np.arange(300) % 2, []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        gaps = (rng.random(300) < np.where(y, 0.1, 0.7))[:, None] & (np.arange(4) == 1)
        result = evaluate(with_gaps(gaps, rng.normal(size=(300, 4)), y))
        covered.append(result.auc_interval[0] <= 0.5 <= result.auc_interval[1] and result.accuracy < 0.65)
    assert sum(covered) >= 7


@pytest.mark.parametrize("model", ["svm", "rvm"])
def test_evaluate_gives_each_patient_the_model_of_its_own_findings(model):
    cohort = load_cohort("cad")
    result = evaluate(cohort, model).patients
    for row in (0, *np.flatnonzero(~cohort.recorded.all(axis=1))[:3]):
        alone = assess(
            cohort.among(np.arange(303) != row), describe_findings(cohort.definition, cohort.values[row]), model
        )
        grid = np.array(list(alone.peers.values())) + 1
        ranks = result.predictions.p_values[row] * grid
        assert ranks == pytest.approx(ranks.round())
        assert result.predictions.p_values[row] == pytest.approx(list(alone.p_values.values()), abs=0.06)


def test_evaluate_says_whom_it_could_not_score_as_a_clinician_would(monkeypatch):
    gaps = np.random.default_rng(0).random(X.shape) < 0.2
    monkeypatch.setattr(scored, "_MOST_MODELS", 4)
    result = evaluate(with_gaps(gaps))
    assert result.n == 300 - gaps.all(axis=1).sum() < 300
    assert f"the model of the nearest pattern scored {np.sum(gaps.sum(axis=1) == 2)} patients" in result.notes[0]
    assert result.notes[1].startswith("Not scored")


@pytest.mark.parametrize("model", ["svm", "rvm"])
def test_gaps_that_go_with_the_label_do_not_teach_that_any_unusual_value_is_ill(model):
    rng, y = np.random.default_rng(0), np.arange(900) % 2
    gaps = (rng.random(900) < np.where(y, 0.1, 0.85))[:, None] & (np.arange(2) == 0)
    cohort = with_gaps(gaps, rng.normal(size=(900, 2)) + [1.5, 0.5] * y[:, None], y)
    risks = [assess(cohort, {"f0": value, "f1": 0.25}, model).probabilities["1"] for value in (-1, 1.3, 2.5)]
    assert risks == pytest.approx(expit(1.5 * (np.array([-1, 1.3, 2.5]) - 0.75)), abs=0.15)
