"""What the reports say holds for the figures beside it, also on an untidy cohort whose labels are 0 and 1."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reliability import FollowUp, Method, assess, evaluate, load_cohort, open_store
from reliability.clinical.next_test import next_tests
from reliability.evaluation.studies.journal import journal_study
from reliability.evaluation.studies.physicians import against_physicians
from reliability.evaluation.studies.settings import vary_settings
from reliability.records.audit import audit
from reliability.records.saved_cohorts import SavedCohorts
from reliability.reports.clinic.audit import audit_report
from reliability.reports.model_facts import model_facts
from reliability.reports.patient.next_test import next_test_report
from reliability.reports.studies.journal import journal_report
from reliability.reports.studies.journal.patients import flow
from reliability.reports.studies.physicians import physicians_report
from reliability.reports.studies.settings import settings_report

BARE_LABEL = re.compile(r"\b(for|lost|had|with|and|often:) [01](?=[ ,]| ?\.(?!\d))(?! of| patient)|^[01] was")
ONE_OF_MANY = re.compile(r"(?<![\d.,])(?<!= )1 (more )?\w+s\b")


@pytest.fixture(scope="module")
def cohort():
    random, y = np.random.default_rng(0), np.arange(96) % 2
    table = pd.DataFrame((random.normal(size=(96, 3)) + y[:, None]).round(2), columns=list("abc"))
    table.loc[:3, "a"], table.loc[4, "b"] = np.nan, np.nan
    return load_cohort(table.assign(ill=np.where(np.arange(96) < 90, y, np.nan)), "ill")


@pytest.fixture(scope="module")
def journal(cohort):
    return journal_study(cohort, resamples=50)


def items(study):
    return {topic.title.partition(". ")[2]: " ".join(topic.words) for topic in journal_report(study).outline}


def test_a_coded_label_is_named_with_its_outcome(cohort, journal, tmp_path):
    follow_up = FollowUp(open_store(tmp_path / "store", create=True), cohort)
    follow_up.keep("A", assess(cohort, {"a": 1}))
    follow_up.confirm({"A": "1"})
    physicians = physicians_report(against_physicians(cohort, resamples=50))
    facts = [words for section in model_facts(cohort, evaluate(cohort), None) for _, words in section.facts]
    for report in (journal_report(journal).summary, physicians.summary, audit_report(audit(follow_up)).summary, facts):
        assert "ill = 1" in " ".join(report)
        assert [each for each in report if BARE_LABEL.search(each) or ONE_OF_MANY.search(each)] == []


def test_the_journal_says_how_this_model_was_trained(cohort, journal, monkeypatch):
    said = items(journal)
    assert "90 of the 90" in said["Model development"] and "nearest" not in said["Missing data"]
    assert "weighted inversely" in said["Class imbalance"] and "standardised" in said["Data preparation"]

    monkeypatch.setattr("reliability.evaluation.scored._MOST_MODELS", 1)
    said = items(journal_study(cohort, Method(conformal="split", balanced=False, scaling="common"), resamples=50))
    assert 40 <= int(re.search(r"from (\d+) of the 90", said["Model development"])[1]) <= 60
    assert "5 patients got the nearest" in said["Missing data"]
    assert "no label was weighted" in said["Class imbalance"] and "common spread" in said["Data preparation"]


def test_a_saved_cohort_accounts_for_the_same_rows(cohort, journal, tmp_path):
    saved = SavedCohorts(open_store(tmp_path / "store", create=True))
    counts = flow(replace(journal, cohorts=(saved.load(saved.save(cohort)),))).rows
    assert counts == flow(journal).rows and counts[0] == ("Rows read", 96)


def test_model_facts_warns_of_the_labels_that_a_patient_is_told_of(cohort):
    method = Method(conformal="split")
    told = assess(cohort, {"a": 0, "b": 0, "c": 0}, method, 0.03).too_few_to_rule_out
    facts = dict(fact for each in model_facts(cohort, evaluate(cohort, method, 0.03), None) for fact in each.facts)
    assert len(told) == 2 and "ill = 0 and ill = 1" in facts["Too few patients"]


def test_a_note_names_no_variant_that_is_not_there(cohort):
    assert "Tuned" not in " ".join(settings_report(vary_settings(cohort, vary="ranking", resamples=50)).notes)


def test_with_local_patients_no_note_speaks_of_what_was_not_given():
    cad, here, patient = load_cohort("cad"), load_cohort("cad-hungary").among(slice(None, None, 6)), {"age": 60}
    report = next_test_report(next_tests(cad, patient, local=here), assess(cad, patient, local=here))
    assert "this hospital" in " ".join(report.summary) and "are similar" not in " ".join(report.summary)
    assert "second cohort" not in " ".join(evaluate(cad, local=here).notes)
