from dataclasses import replace

import pytest

from reliability import assess, load_cohort
from reliability.reports.charts.on_page import page_figure
from reliability.reports.numbers import chance
from reliability.reports.patient.charts import p_values_chart
from reliability.reports.patient.verdict_words import checks, verdict
from tests.tables import cohort_of, logistic_patients


@pytest.fixture(scope="module")
def examples():
    cad = load_cohort("cad")
    return [assess(cad, findings, setting="cohort") for findings in cad.definition.examples.values()]


def test_one_diagnosis_is_named_alone_only_when_the_set_is(examples):
    ill, well, open_case, _ = map(verdict, examples)
    assert (ill.status, ill.headline) == ("Reliable", "The findings fit CAD only.")
    assert well.headline == "The findings fit No CAD only."
    assert (open_case.tone, open_case.headline) == ("uncertain", "Both remain possible: CAD and No CAD.")
    assert [check.passed for check in checks(examples[0])] == [True] * 5
    assert not checks(examples[2])[0].passed


def test_a_rare_outcome_that_alone_fits_is_said_to_be_the_less_likely():
    cohort = cohort_of(*logistic_patients(900, [1.0], intercept=-2.6))
    result = assess(cohort, {"f0": 1.9}, "rvm")
    assert (result.diagnosis, result.prediction_set, result.reliable) == ("0", ("1",), False)
    assert verdict(result).headline.startswith("The findings point to y = 1, which is still the less likely: ")


def test_an_empty_set_a_stranger_and_disagreement_are_answers_in_words(examples):
    ill, well, open_case, _ = examples
    assert verdict(replace(open_case, prediction_set=())).headline == "No diagnosis fits these findings well."
    assert verdict(replace(ill, unlike_cohort=True)).headline == "This patient is unlike anyone in the cohort."
    assert verdict(replace(ill, baseline=well.baseline)).sentences[-1].startswith("The methods disagree")
    assert "disagree" not in " ".join(verdict(ill).sentences)


def test_labels_with_too_few_patients_stand_apart_from_the_differential(examples):
    shares = {"A": 0.6, "B": 0.3, "Rare": 0.05, "D": 0.05}
    intervals = dict.fromkeys(shares, (0.01, 0.7))
    many = replace(examples[2], diagnosis="A", probabilities=shares, prevalence=shares, probability_intervals=intervals)
    result = replace(many, prediction_set=("A", "B", "Rare"), too_few_to_rule_out=("Rare",))
    words = verdict(result)
    assert checks(result)[0].finding == "3 remain, 1 of them for want of patients"
    assert words.headline == "2 diagnoses remain possible: A and B."
    assert "Too few patients in the cohort to rule out: Rare." in words.sentences
    words = verdict(replace(many, prediction_set=tuple(shares), too_few_to_rule_out=tuple(shares)))
    assert "Too few patients in the cohort to rule out any diagnosis." in words.sentences


@pytest.mark.parametrize(
    ("probability", "text"), [(0, "under 1%"), (0.004, "under 1%"), (0.996, "over 99%"), (0.5, "50%")]
)
def test_no_patient_is_given_certainty(probability, text):
    assert chance(probability) == text


def test_markup_in_a_label_is_escaped_in_charts(examples):
    chart = p_values_chart(replace(examples[0], p_values={"<b>x</b>": 0.5, "CAD": 0.9}))
    assert page_figure(chart.plot).layout.yaxis.ticktext[1] == "&lt;b&gt;x&lt;/b&gt;"
