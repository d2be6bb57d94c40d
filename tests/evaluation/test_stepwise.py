from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from reliability import InputError, Method, assess, evaluate, load_cohort
from reliability.clinical.next_test import next_tests
from reliability.clinical.prepared import fields_by_step
from reliability.cohorts.patients import describe_findings
from reliability.evaluation.next_test_check import FOLDS, check_next_tests
from reliability.evaluation.scored import score_cohort
from reliability.evaluation.stepwise import evaluate_stepwise
from reliability.hedging.resampling import fold_numbers
from tests.stepped import stepped_cohort

CAD = load_cohort("cad")


@pytest.mark.parametrize(
    ("cohort", "method", "epsilon"),
    [(CAD, Method(), 0.05), (stepped_cohort(90, ("a", "b", "c")), Method("rvm", conformal="split"), 0.2)],
)
def test_the_counts_equal_a_walk_through_each_patient(cohort, method, epsilon):
    sets = {
        step: score_cohort(cohort, method, epsilon, used=used).sets for step, used in fields_by_step(cohort).items()
    }
    counts, lost = Counter(), []
    for row, (values, truth) in enumerate(zip(cohort.values, cohort.outcome, strict=True)):
        had = {cohort.definition.field(name).step for name in describe_findings(cohort.definition, values)}
        stopped = False
        for step in (step for step in sets if step in had):
            if stopped:
                counts[step, "spared"] += 1
                continue
            last = sets[step][row]
            stopped = last.sum() == 1
            counts[step, "settled"] += stopped
            counts[step, "wrong"] += stopped and not last[truth]
        lost.append(not last[truth])

    result = evaluate_stepwise(cohort, method, epsilon)
    for step in result.steps:
        assert (step.spared, step.settled, step.wrong) == tuple(
            counts[step.step, what] for what in ("spared", "settled", "wrong")
        )
    assert result.overall.stopping.value == np.mean(lost)
    for label, group in enumerate(result.by_label):
        assert group.stopping.value == np.mean(np.array(lost)[cohort.outcome == label])


def test_stopping_early_loses_more_than_one_look():
    result = evaluate_stepwise(CAD)
    assert result.overall.one_look.value == evaluate(CAD).error_rate <= 0.05 < result.overall.stopping.low


def test_calibration_by_sex_needs_such_a_field():
    groups = evaluate_stepwise(CAD).by_sex
    women, probabilities = CAD.values[:, 1] == 0, evaluate(CAD).patients.hedges.probabilities[:, 1]
    assert [(each.step, each.sex) for each in groups] == [
        (s, x) for s in CAD.definition.steps for x in ("female", "male")
    ]
    assert groups[0].observed.value == CAD.outcome[women].mean()
    assert groups[-2].predicted == pytest.approx(probabilities[women].mean())
    assert evaluate_stepwise(stepped_cohort()).by_sex == ()


def test_next_test_estimates_come_true_on_held_out_patients():
    check = check_next_tests(CAD)
    assert check.overall.n > 500 and check.auc.low > 0.6
    assert all(abs(each.estimated - each.observed.value) < 0.1 for each in (*check.by_step, *check.by_band))


def test_a_forecast_is_what_a_cohort_without_that_patient_shows():
    folds = fold_numbers(np.nan_to_num(CAD.values), CAD.outcome, 0, FOLDS)
    for forecast in check_next_tests(CAD).forecasts[::60]:
        (position,) = np.flatnonzero(CAD.rows == forecast.row)
        kept = folds != folds[position]
        rest = replace(CAD, values=CAD.values[kept], outcome=CAD.outcome[kept], rows=CAD.rows[kept])
        steps, findings = CAD.definition.steps, describe_findings(CAD.definition, CAD.values[position])
        done = steps[: steps.index(forecast.after) + 1]
        before, after = (
            {name: value for name, value in findings.items() if CAD.definition.field(name).step in known}
            for known in (done, (*done, forecast.step))
        )
        assert {test.step: test.chance for test in next_tests(rest, before).tests}[forecast.step] == forecast.chance
        assert (len(assess(rest, after).prediction_set) == 1) == forecast.settled


def test_a_small_cohort_gives_no_figure_or_a_message():
    assert check_next_tests(stepped_cohort(20)).overall is None
    with pytest.raises(InputError, match="at least 5"):
        check_next_tests(stepped_cohort(12, ("a", "b", "c")))
