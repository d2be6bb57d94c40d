"""A program that follows a release's manual must keep working, so these stay where they are, with these arguments."""

import inspect
from pkgutil import resolve_name

import pytest

LEADING_ARGUMENTS = {
    ":assess": "cohort findings model epsilon prior units",
    ":evaluate": "cohort model epsilon test prior",
    ".clinical.work_up:work_up": "cohort findings model epsilon prior",
    ".clinical.next_test:next_tests": "cohort findings model epsilon",
    ".clinical.reasons:reasons": "cohort findings model",
    ".clinical.reasons:what_if": "cohort findings changes model epsilon prior",
    ".cohorts.simulator:simulate": "size seed",
    ".evaluation.stepwise:evaluate_stepwise": "cohort model epsilon prior",
    ".evaluation.next_test_check:check_next_tests": "cohort model epsilon",
    ".evaluation.studies.drift:watch_for_drift": "cohort",
    ".evaluation.studies.examples:example_p_values": "cohort",
    ".evaluation.studies.intervals:ridge_intervals": "cohort",
    ".evaluation.studies.journal:journal_study": "cohort",
    ".evaluation.studies.measures:compare_measures": "cohort method",
    ".evaluation.studies.online:online_protocol": "cohort",
    ".evaluation.studies.paper:repeat_paper": "",
    ".evaluation.studies.physicians:against_physicians": "cohort",
    ".evaluation.studies.settings:compare_methods": "cohort",
    ".evaluation.studies.settings:vary_settings": "cohort",
    ".evaluation.studies.shuffles:shuffle_labels": "cohort",
    ".evaluation.studies.spreading:cluster": "scheduler",
    ".hedging.martingale:simple_jumper": "p_values",
    ".hedging.online:run_online": "learner X y",
    ".hedging.ridge:RidgeConfidenceMachine": "ridge kernel",
    ".models.nearest_neighbour:NearestNeighbourLearner": "",
    ".records.audit:audit": "follow_up",
    ".reports.model_facts:model_facts": "cohort result stepwise",
    ".reports.patient_pdf:patient_pdf": "cohort result name",
    ".reports.patient_text:note_text": "cohort result name",
}


@pytest.mark.parametrize("name", LEADING_ARGUMENTS)
def test_a_documented_name_keeps_its_place_and_its_arguments(name):
    expected = LEADING_ARGUMENTS[name].split()
    assert list(inspect.signature(resolve_name(f"reliability{name}")).parameters)[: len(expected)] == expected
