import csv
import io
import json

import openpyxl
import pytest

from reliability import assess, load_cohort
from reliability.clinical.assessment import assess_list
from reliability.cohorts.patients import read_patients
from reliability.reports.files import csv_text, json_text, xlsx_bytes
from reliability.reports.patient_list import AssessedList
from reliability.tables.table import read_table
from tests.tables import cohort_of, logistic_patients, table_of

NAMES = ["=1+1", "007", "<b>Łukasz</b>", "{=SUM(A1)}", "http://example.test"]


def assessed(text):
    cad = load_cohort("cad")
    patients = read_patients(read_table(text.encode(), "list.csv"), cad.definition)
    return AssessedList(cad, patients, assess_list(cad, patients))


@pytest.fixture(scope="module")
def listed():
    ages = [60, 550, 41, 50, 50]
    return assessed("MRN,age,sex\n" + "\n".join(f"{name},{age},m" for name, age in zip(NAMES, ages, strict=True)))


def test_json_keeps_the_identifier_and_a_refused_row_does_not_stop_the_others(listed):
    first, refused, *_ = records = json.loads(json_text(listed.records()))
    assert [record["MRN"] for record in records] == NAMES
    assert first["p_values"] == assess(listed.cohort, {"age": 60, "sex": "male"}).p_values
    assert refused["error"].startswith("Row 3, column 'age', value '550'") and "diagnosis" not in refused


def test_a_formula_stays_text_in_csv_and_xlsx(listed):
    rows = list(csv.DictReader(io.StringIO(csv_text(*listed.sheet()))))
    assert [row["MRN"] for row in rows] == ["'=1+1", *NAMES[1:]]
    assert float(rows[0]["p_value: CAD"]) == listed.results[0].p_values["CAD"]
    cells = openpyxl.load_workbook(io.BytesIO(xlsx_bytes(*listed.sheet()))).active["A"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [(name, "s", None) for name in NAMES]


def test_an_identifier_named_like_a_result_is_kept_apart():
    record = assessed("notes,age\nfirst,50\nsecond,60").records()[0]
    assert (record["notes (from the file)"], record["notes"]) == ("first", [])


def test_labels_that_are_codes_are_named_in_the_table_and_left_alone_in_the_export():
    cohort = cohort_of(*logistic_patients(80, [3.0]))
    patients = read_patients(table_of({"f0": [1.5]}), cohort.definition)
    listed = AssessedList(cohort, patients, assess_list(cohort, patients))
    table = listed.overview()
    shown = dict(zip((column.name for column in table.columns), table.rows[0], strict=True))
    assert shown["Likeliest"] == "y = 1" and "% for y = 1, " in shown["Baseline"] and "Probability of y = 1" in shown
    assert listed.records()[0]["diagnosis"] == "1"
