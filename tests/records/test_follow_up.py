import json
import sqlite3
from dataclasses import asdict, replace

import numpy as np
import pytest

from reliability import FollowUp, InputError, assess, load_cohort
from reliability.clinical.assessment import assess_values
from reliability.records.follow_up import everything
from reliability.records.outcomes_file import outcome_rows
from reliability.records.saved_cohorts import SavedCohorts
from reliability.reports.clinic.sheets import records_sheet, waiting_sheet
from reliability.reports.files import csv_bytes, xlsx_bytes
from reliability.tables.table import read_table
from tests.tables import table_of


def outcomes(follow_up):
    return {each.kept.reference: each.kept.outcome for each in everything(follow_up.store)}


def confirm_file(follow_up, content, name="outcomes.csv"):
    return follow_up.confirm_rows(outcome_rows(read_table(content, name), follow_up.cohort.definition))


def test_the_answer_stays_as_it_was_given_and_corrections_are_logged(follow_up, answer):
    follow_up.keep(" A 1 ", answer)
    assert follow_up.confirm({"a 1": "cad"}) == 1 and follow_up.confirm({"A 1": "CAD"}) == 0
    colleague = replace(follow_up, store=replace(follow_up.store, user="second"))
    with pytest.raises(InputError, match=r"confirmed as 'CAD'.*correction"):
        colleague.confirm({"A 1": "No CAD"})
    colleague.confirm({"A 1": "No CAD"}, correct=True)
    kept, given, log = follow_up.find("A 1")
    assert given == json.loads(json.dumps(asdict(answer))) and kept.outcome == "No CAD"
    assert [(each.outcome, each.entered_by) for each in log] == [("CAD", "first"), ("No CAD", "second")]
    for change in ("records SET risk = 0", "answers SET answer = ''", "ranks SET in_set = 1"):
        with pytest.raises(sqlite3.IntegrityError, match="never changes"), follow_up.store.writing() as connection:
            connection.execute(f"UPDATE {change}")


@pytest.mark.parametrize(("second", "reason"), [("a", "given twice"), (" ", "needs a reference")])
def test_patients_are_kept_all_or_none(follow_up, answer, second, reason):
    with pytest.raises(InputError, match=reason):
        follow_up.keep_all([("A", answer), (second, answer)])
    assert outcomes(follow_up) == {}


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("C,CAD", "Row 3.*'C'.*no patient"),
        ("a,No CAD", "Row 3.*'a'.*given twice"),
        ("B,maybe", "Row 3.*'maybe'.*'No CAD', 'CAD'"),
    ],
)
def test_a_file_with_a_faulty_row_enters_nothing(follow_up, answer, row, reason):
    follow_up.keep_all([("A", answer), ("B", answer)])
    with pytest.raises(InputError, match=reason):
        confirm_file(follow_up, f"Reference,Confirmed diagnosis\nA,CAD\n{row}\n".encode())
    assert outcomes(follow_up) == {"A": None, "B": None}


@pytest.mark.parametrize(("build", "name"), [(csv_bytes, "waiting.csv"), (xlsx_bytes, "waiting.xlsx")])
def test_the_list_of_who_waits_can_be_filled_in_and_given_back(follow_up, answer, build, name):
    names = ["007", "1.50", "=1+1", "-5 Ng", "Zoë", "NA", "later"]
    follow_up.keep_all([(each, answer) for each in names])
    header, rows = waiting_sheet(follow_up.waiting())
    assert confirm_file(follow_up, build(header, [[*row[:-1], "CAD"] for row in rows[:-1]] + rows[-1:]), name) == 6
    assert [each.reference for each in follow_up.waiting()] == ["later"]


def test_the_export_holds_every_finding_and_the_whole_answer(follow_up, answer):
    follow_up.keep("A", answer)
    header, (row,) = records_sheet(follow_up.store)
    cells = dict(zip(header, row, strict=True))
    assert (cells["finding: age"], cells["p_value: CAD"]) == (61, answer.p_values["CAD"])
    assert json.loads(cells["whole answer"])["probabilities"] == answer.probabilities


def test_cohorts_keep_their_patients_apart(follow_up, answer):
    follow_up.keep("A", answer)
    other = FollowUp(follow_up.store, load_cohort("new-thyroid"))
    assert other.waiting() == []
    with pytest.raises(InputError, match="another cohort"):
        other.keep("B", answer)


def test_a_saved_cohort_answers_as_before_and_is_private_until_shared(store, cad):
    mine, theirs = SavedCohorts(store), SavedCohorts(replace(store, user="second"))
    saved = mine.save(cad)
    loaded, patient = mine.load(saved), next(iter(cad.definition.examples.values()))
    np.testing.assert_array_equal(loaded.values, cad.values)
    assert assess(loaded, patient) == assess(cad, patient)
    with pytest.raises(InputError, match="already"):
        mine.save(cad)
    assert theirs.listed() == []
    with pytest.raises(InputError, match="no saved cohort"):
        theirs.load(saved)
    mine.share(saved)
    assert len(theirs.load(saved)) == len(cad)
    with pytest.raises(InputError, match="Only its owner"):
        theirs.remove(saved)
    mine.remove(saved)
    assert theirs.listed() == mine.listed() == []


def test_a_reference_may_be_a_number_or_in_any_case(follow_up, answer):
    follow_up.keep_all([(np.int64(4471), answer), ("Müller", answer)])
    assert follow_up.confirm({4471.0: "CAD", "MÜLLER": "CAD"}) == 2


def test_patients_kept_with_the_cohort_of_their_own_join_the_others(follow_up, cad):
    follow_up.keep_all([(at, each) for at, each in enumerate(assess_values(cad, cad.values[:30]))])
    follow_up.confirm({at: cad.labels[y] for at, y in enumerate(cad.outcome[:30])})
    own = follow_up.confirmed()
    FollowUp(follow_up.store, own).keep("later", assess(own, {"age": 50}))
    assert [each.reference for each in follow_up.waiting()] == ["later"]


def test_records_outlast_a_new_column_and_are_never_read_in_another_unit(store):
    def ward(*headers):
        columns = {header: np.arange(40) / 4 + 3 + at * (np.arange(40) % 7) for at, header in enumerate(headers)}
        return FollowUp(store, load_cohort(table_of(columns | {"ill": ["no", "yes", "no", "no"] * 10}), "ill"))

    first = ward("glucose (mmol/L)")
    first.keep("A", assess(first.cohort, {"glucose": 6}))
    first.confirm({"A": "yes"})
    np.testing.assert_array_equal(ward("glucose (mmol/L)", "weight").confirmed().values, [[6, np.nan]])
    with pytest.raises(InputError, match="kept with it in mmol/L"):
        ward("glucose (mg/dL)").confirmed()
