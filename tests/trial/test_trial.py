"""The quick part of the trial. `python -m benchmarks.trial` runs all of it."""

import numpy as np
import pytest
from scipy.stats import binom

from reliability import load_cohort
from reliability.clinical.assessment import assess_values
from reliability.clinical.work_up import work_up
from reliability.cohorts.patients import describe_findings
from reliability.hedging.resampling.splitter import Splitter, each_fold
from tests.trial.promises import run_trial
from tests.trial.scenarios import SCENARIOS

CAD = load_cohort("cad")
CLEVELAND_FOLDS = each_fold(Splitter.of(CAD.values, CAD.outcome, seed=1).folds())


@pytest.mark.parametrize(
    ("name", "model", "cohorts", "fresh"),
    [
        ("180 patients, moderate signal", "svm", 20, 120),
        ("60 patients × 300 findings", "svm", 5, 60),
        ("60 patients, no signal in two findings", "rvm", 25, 30),
        ("4.5% ill, one good test", "rvm", 10, 40),
        ("A finding missing for 60%", "svm", 12, 300),
        ("A finding skipped for the well", "svm", 12, 300),
        ("Five visits a patient, no signal", "svm", 12, 60),
        ("Fresh patients 15% ill, the cohort 46%", "svm", 12, 200),
        ("Another hospital, whose well look ill; 150 local", "svm", 10, 120),
        ("Every row pasted twice", "svm", 10, 120),
        ("A work-up of four steps", "svm", 4, 50),
    ],
)
def test_every_promise_holds(name, model, cohorts, fresh):
    assert run_trial(SCENARIOS[name], model, cohorts, fresh).broken == {}


def test_on_strong_signal_a_quarter_are_reliable():
    outcome = run_trial(SCENARIOS["180 patients, strong signal"], "svm", 20, 200)
    assert outcome.broken == {} and outcome.sharpness["reliable"] >= 0.25


@pytest.mark.parametrize("model", ["svm", "rvm"])
def test_held_out_cleveland_patients_are_often_reliable_and_rightly(model):
    right = [
        result.diagnosis == CAD.labels[truth]
        for held in CLEVELAND_FOLDS
        for result, truth in zip(
            assess_values(CAD.among(~held), CAD.values[held], model), CAD.outcome[held], strict=True
        )
        if result.reliable
    ]
    # Each fold's cohort is a tenth smaller than Cleveland, which widens the intervals.
    assert len(right) >= 0.32 * len(CAD) and np.mean(right) >= 0.92


def test_held_out_cleveland_patients_often_stop_early_and_seldom_wrongly():
    stops = []
    for held in CLEVELAND_FOLDS:
        rest = CAD.among(~held)
        for values, truth in zip(CAD.values[held], CAD.outcome[held], strict=True):
            steps = work_up(rest, describe_findings(CAD.definition, values), setting="cohort")
            stops += [step.stop_with == CAD.labels[truth] for step in steps if step.stop_with][:1]
    assert len(stops) >= 0.4 * len(CAD)
    assert stops.count(False) <= binom.ppf(0.95, len(CAD), 0.05)
