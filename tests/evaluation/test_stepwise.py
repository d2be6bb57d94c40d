from collections import Counter

import numpy as np
import pytest

from reliability import InputError, Method, assess, evaluate, load_cohort
from reliability.clinical.next_test import next_tests
from reliability.clinical.steps import fields_by_step
from reliability.cohorts.patients import describe_findings
from reliability.evaluation import stepwise
from reliability.evaluation.next_test_check import FOLDS, check_next_tests
from reliability.evaluation.scored import score_cohort
from reliability.evaluation.stepwise import evaluate_stepwise
from reliability.hedging.resampling.splitter import Splitter
from tests.stepped import stepped_cohort

CAD = load_cohort("cad")


@pytest.mark.parametrize(
    ("cohort", "method", "epsilon"),
    [(CAD, Method(), 0.05), (stepped_cohort(90, ("a", "b", "c")), Method("rvm", conformal="split"), 0.2)],
)
def test_the_counts_equal_a_walk_through_each_patient(cohort, method, epsilon, monkeypatch):
    monkeypatch.setattr(stepwise, "stopping_levels", lambda p_values, y, n_labels, epsilon: epsilon / 2)
    looks = {step: score_cohort(cohort, method, epsilon, used=used) for step, used in fields_by_step(cohort).items()}
    counts, lost = Counter(), []
    for row, (values, truth) in enumerate(zip(cohort.values, cohort.outcome, strict=True)):
        had = {cohort.definition.field(name).step for name in describe_findings(cohort.definition, values)}
        stop = None
        for step in (step for step in looks if step in had):
            if stop is not None:
                counts[step, "spared"] += 1
                continue
            own = looks[step].predictions
            remaining, best = np.flatnonzero(own.p_values[row] > epsilon / 2).tolist(), own.diagnosis[row]
            clear = own.p_values[row, best] > epsilon and own.intervals[row, best, 0] > 0.5 and own.familiar[row]
            stop = best if remaining == [best] and clear else None
            counts[step, "settled"] += stop is not None
            counts[step, "wrong"] += stop not in (None, truth)
        lost.append(stop not in (None, truth))

    result = evaluate_stepwise(cohort, method, epsilon)
    for step in result.steps:
        assert (step.spared, step.settled, step.wrong) == tuple(
            counts[step.step, what] for what in ("spared", "settled", "wrong")
        )
    assert result.settled and result.overall.stopping.value == np.mean(lost)
    for label, group in enumerate(result.by_label):
        assert group.stopping.value == np.mean(np.array(lost)[cohort.outcome == label])


def test_the_cohort_stops_by_the_whole_work_ups_guarantee():
    result = evaluate_stepwise(CAD)
    assert result.overall.one_look.value == evaluate(CAD).error_rate
    assert result.overall.stopping.value < 0.06 and result.settled > 0.4 * len(CAD)


def test_calibration_by_sex_needs_such_a_field():
    groups = evaluate_stepwise(CAD).by_sex
    women, probabilities = CAD.values[:, 1] == 0, evaluate(CAD).patients.predictions.probabilities[:, 1]
    assert [(each.step, each.sex) for each in groups] == [
        (s, x) for s in CAD.definition.steps[:4] for x in ("female", "male")
    ]
    assert groups[0].observed.value == CAD.outcome[women].mean()
    assert groups[-2].predicted == pytest.approx(probabilities[women].mean())
    assert evaluate_stepwise(stepped_cohort()).by_sex == ()


def test_next_test_estimates_come_true_on_held_out_patients():
    check = check_next_tests(CAD)
    assert check.overall.n > 500 and check.auc.low > 0.6
    for each in (*check.by_step, *check.by_band):
        error = np.sqrt(each.estimated * (1 - each.estimated) / each.n)
        assert abs(each.estimated - each.observed.value) < max(0.1, 3 * error)


def test_a_forecast_is_what_a_cohort_without_that_patient_shows():
    folds = Splitter.of(CAD.values, CAD.outcome, 0).folds(FOLDS)
    for forecast in check_next_tests(CAD).forecasts[::60]:
        (position,) = np.flatnonzero(CAD.rows == forecast.row)
        kept = folds != folds[position]
        rest = CAD.among(kept)
        steps, findings = CAD.definition.steps, describe_findings(CAD.definition, CAD.values[position])
        done = steps[: steps.index(forecast.after) + 1]
        before, after = (
            {name: value for name, value in findings.items() if CAD.definition.field(name).step in known}
            for known in (done, (*done, forecast.step))
        )
        assert {test.step: test.chance for test in next_tests(rest, before, setting="cohort").tests}[
            forecast.step
        ] == forecast.chance
        assert assess(rest, after, setting="cohort").reliable == forecast.settled


def test_a_small_cohort_gives_no_figure_or_a_message():
    assert check_next_tests(stepped_cohort(20)).overall is None
    with pytest.raises(InputError, match="at least 5"):
        check_next_tests(stepped_cohort(12, ("a", "b", "c")))
