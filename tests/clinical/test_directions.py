"""Findings act the way medicine says, and where a cohort says otherwise the user is told."""

from dataclasses import replace

import numpy as np
import pytest

from reliability import InputError, Method, assess, evaluate, load_cohort
from reliability.clinical.assessment import assess_values
from reliability.clinical.directions import cohort_turns
from reliability.clinical.fitting.findings_model import prepare
from reliability.clinical.reasons import reasons
from reliability.clinical.steps import fields_by_step
from reliability.cohorts.catalog import load_definition
from reliability.cohorts.definition import definition_toml, parse_definition
from reliability.cohorts.encoding import only_fields
from reliability.cohorts.review.revision import with_positive
from reliability.cohorts.simulator import simulate
from reliability.reports.model_facts import model_facts
from reliability.reports.patient.reasons import reasons_report
from tests.tables import cohort_of, logistic_patients

CAD = load_cohort("cad")
MODELS = pytest.mark.parametrize("model", ["svm", "rvm"])
RISING_CAD = {
    "age": range(20, 81, 10),
    "chest_pain": (1, 2, 3),
    "st_depression": range(7),
    "st_slope": range(3),
    "thallium": range(3),
    "calcified_vessels": range(4),
}


def largest_fall(cohort, model, rising):
    """For any patient, at any step of the work-up, as any one finding rises."""
    falls = []
    for fields in {(0, 1, 2), *fields_by_step(cohort).values()}:
        prepared = prepare(cohort, fields, Method(model))
        for name, values in rising.items():
            patients = cohort.values.repeat(len(values), axis=0)
            patients[:, cohort.definition.index(name)] = np.tile(values, len(cohort))
            risks = prepared.calibrated.probabilities(prepared.outputs(patients))[:, 1].reshape(len(cohort), -1)
            falls.append((np.maximum.accumulate(risks, axis=1) - risks).max())
    return max(falls)


@MODELS
def test_no_worse_finding_lowers_the_risk_of_cad(model):
    assert largest_fall(CAD, model, RISING_CAD) <= 0.03


@MODELS
def test_no_worse_finding_lowers_the_risk_of_appendicitis(appendicitis, model):
    rising = {"white_cells": range(2, 41, 4), "crp": (0, 2, 10, 50, 150, 400), "appendix_diameter": range(2, 20, 2)}
    assert largest_fall(appendicitis, model, rising) <= 0.03


@MODELS
@pytest.mark.parametrize("history", [(0, 1, 2), fields_by_step(CAD)["history"]])
def test_history_alone_tells_the_sexes_apart_and_can_reassure(model, history):
    results = assess_values(CAD, only_fields(CAD.values, history), model)
    excess = np.array([result.probabilities["CAD"] for result in results]) - CAD.outcome
    assert all(abs(excess[CAD.values[:, 1] == sex].mean()) < 0.04 for sex in (0, 1))
    woman = CAD.definition.examples["Woman, 45, non-anginal pain and normal tests"]
    known = {name: value for name, value in woman.items() if CAD.definition.index(name) in history}
    assert assess(CAD, known, model, setting="cohort").probabilities["CAD"] < 0.08


@MODELS
def test_cleveland_is_ranked_well_on_history_and_on_everything(model):
    result = evaluate(CAD, model)
    assert result.auc_by_step["history"].value >= 0.83 and result.auc >= 0.905


@pytest.mark.parametrize(("model", "single", "size"), [("svm", 0.3, 2.4), ("rvm", 0.2, 3.3)])
def test_fresh_patients_with_one_of_nine_diagnoses_are_often_left_with_one(model, single, size):
    cohort, fresh = load_cohort("abdominal-pain"), simulate(2000, seed=2027)
    sets = [result.prediction_set for result in assess_values(cohort, fresh.values, model)]
    sizes = np.array(list(map(len, sets)))
    assert np.mean(sizes == 1) >= single and sizes.mean() <= size
    assert np.mean([cohort.labels[truth] not in own for truth, own in zip(fresh.outcome, sets, strict=True)]) < 0.065


@pytest.fixture(scope="module")
def contrary():
    """All three findings are expected to point to the ill. The second points away, and the third nowhere much."""
    cohort = cohort_of(*logistic_patients(400, [1.5, -1.0, 0.2]), positive="1")
    fields = [field.model_copy(update={"toward": "1"}) for field in cohort.definition.fields]
    return replace(cohort, definition=cohort.definition.replace(fields=fields))


@MODELS
def test_model_facts_lists_a_finding_that_the_cohort_turns(contrary, model):
    (turn,) = cohort_turns(contrary, Method(model), 0.05)
    assert (turn.field, turn.lower < turn.higher) == ("f1", True) and 0.3 < turn.fall < 0.7
    facts = dict(fact for section in model_facts(contrary, evaluate(contrary, model), None) for fact in section.facts)
    assert facts["Against expectation"].startswith("f1 should make y = 1 likelier at")


def test_reasons_says_so_where_it_shows_one(contrary):
    patient = {"f0": 1.0, "f1": -1.5, "f2": 0.0}
    result = reasons(contrary, patient)
    assert [push.field for push in result.pushes if push.turn] == ["f1"]
    assert reasons_report(contrary.definition, result).summary[0].startswith("Against expectation: f1 should")
    unmoved = {push.field: push for push in reasons(contrary, patient, "rvm").pushes}["f1"]
    assert unmoved.turn is None and unmoved.log_odds == pytest.approx(0)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("age", {"ordered": True}, "only a category's levels"),
        ("resting_ecg", {"toward": "CAD"}, "ordered = true"),
        ("age", {"toward": "cad!"}, "the label in toward 'cad!' is not defined"),
    ],
)
def test_a_direction_that_means_nothing_is_refused(name, change, message):
    fields = [field.model_dump() | (change if field.name == name else {}) for field in CAD.definition.fields]
    with pytest.raises(InputError, match=message):
        CAD.definition.replace(fields=fields)


def test_directions_are_stored_and_never_carry_over_to_another_outcome():
    assert parse_definition(definition_toml(CAD.definition).encode()) == CAD.definition
    assert with_positive(CAD.definition, "No CAD").field("age").toward == "CAD"
    other = parse_definition(
        b'format = 1\nextends = "appendicitis"\nname = "x"\ntitle = "x"\n'
        b'[outcome]\ncolumn = "operated"\nlabels = ["no", "yes"]\npositive = "yes"\n'
    )
    assert load_definition("appendicitis").field("crp").toward and not any(field.toward for field in other.fields)
    assert other.field("peritonitis").ordered
