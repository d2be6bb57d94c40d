import csv
import io
import json
import re
from dataclasses import asdict, fields, replace
from inspect import signature
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from reliability import InputError, Method, load_cohort
from reliability.reports.charts.on_page import page_figure
from reliability.reports.numbers import amount, share
from reliability.reports.report import Chart, ReportTable, decimal
from reliability.reports.workbench.catalog import STUDIES
from reliability.reports.workbench.exports import exported_files, markdown, part_file, study_json
from reliability.reports.workbench.running import Request, run_study
from reliability.tables.table import read_table

ON_A_COHORT = [name for name in STUDIES if name not in ("paper", "work-up", "next-test")]
QUICK = {"resamples": 50, "shuffles": 2, "vary": "C"}


def first_rows(name, rows):
    cohort = load_cohort(name)
    return replace(cohort, values=cohort.values[rows], outcome=cohort.outcome[rows], rows=cohort.rows[rows])


def run(name, cohort, test=None, **changes):
    study = STUDIES[name]
    chosen = {each.name: (QUICK | changes).get(each.name, each.default) for each in study.options}
    return run_study(Request(study, chosen, {"cohort": cohort} | ({"test": test} if test else {}), ()))


def assert_sound(finished):
    json.loads(study_json(finished))  # It refuses NaN and infinity.
    charts = [part for part in finished.report.parts if isinstance(part, Chart)]
    assert not re.search(r"\b(nan|inf|None)\b", " ".join([markdown(finished), *(each.reading for each in charts)]))
    for trace in (trace for chart in charts for trace in chart.plot.series):
        assert np.isfinite(np.array([trace.x, trace.y], dtype=float)).all()


@pytest.mark.parametrize("name", ON_A_COHORT)
@pytest.mark.parametrize("gamma", [1e-9, 1e9])
def test_an_extreme_gamma_gives_a_sound_result_or_names_the_cause(name, gamma):
    cohort = first_rows("diabetes" if name == "intervals" else "cad", slice(40))
    assert_sound(run(name, cohort, model="svm", kernel="rbf", gamma=gamma))
    if gamma > 1 and name != "intervals":
        with pytest.raises(InputError, match="Lower gamma"):
            run(name, cohort, model="svm", kernel="poly", gamma=gamma)


@pytest.mark.parametrize("name", ON_A_COHORT)
def test_the_smallest_cohort_with_constant_findings_is_sound(name):
    cohort = first_rows("diabetes" if name == "intervals" else "cad", slice(10))
    constant = np.where(np.arange(cohort.values.shape[1]) == 1, cohort.values, cohort.values[0])
    assert_sound(run(name, replace(cohort, values=constant), findings=("age=50",), epsilon=0.05))


@pytest.mark.parametrize("name", [name for name in ON_A_COHORT if name != "intervals"])
def test_three_labels_are_sound(name):
    assert_sound(run(name, first_rows("new-thyroid", slice(None, None, 4))))


@pytest.mark.parametrize("name", ["drift", "examples", "journal"])
def test_a_second_cohort_may_have_one_label_but_not_other_columns(name):
    cohort = first_rows("cad", slice(60))
    assert_sound(run(name, cohort, first_rows("cad-hungary", slice(6))))
    with pytest.raises(InputError, match="share no column"):
        run(name, cohort, load_cohort("wdbc"))


def test_the_catalogs_defaults_are_the_librarys():
    for study in STUDIES.values():
        defaults = {name: each.default for name, each in signature(study.compute).parameters.items()}
        if study.method_keyword:
            defaults |= asdict(Method.of(defaults[study.method_keyword] or "svm"))
        for option in study.options:
            assert (defaults[option.name] or None) == (option.default or None), (study.name, option.name)


def test_every_export_carries_its_provenance_and_says_simulated():
    cohort = first_rows("abdominal-pain", slice(150))
    finished = run("online", cohort, seed=7)
    files, stamp = exported_files(finished), finished.provenance
    assert sorted(name[-3:] for name in files) == [".md", "csv", "png", "png", "png", "svg", "svg", "svg", "tml"]
    for name, content in files.items():
        text = Image.open(io.BytesIO(content)).text["Description"] if name.endswith("png") else content.decode()
        for part in (cohort.digest, "simulated", "seed 7", stamp.version, stamp.command):
            assert part in text, name
    table = next(part for part in finished.report.parts if isinstance(part, ReportTable))
    rows = list(csv.DictReader(io.StringIO(part_file(table, "csv", stamp).decode("utf-8-sig"))))
    assert [int(row["Err"]) for row in rows] == [each.errors for each in finished.result.levels]
    assert {each.name for each in fields(stamp)} < set(rows[0])


def test_a_users_text_stays_text():
    labels = ("=1+1", r"<b>$\oops{$</b>")
    rows = (f"{index % 7 + 2 * (index % 2)},{labels[index % 2]}" for index in range(40))
    cohort = load_cohort(read_table("\n".join(["score,outcome", *rows]).encode(), "own.csv"), "outcome")
    finished = run("physicians", cohort)
    files = exported_files(finished, ["svg"])
    svg = next(content for name, content in files.items() if name.endswith("svg"))
    assert not [tag for tag in ElementTree.fromstring(svg).iter() if tag.tag.endswith("}b")]
    assert not any("<b>" in trace.name for trace in page_figure(finished.report.parts[0].plot).data)
    assert "<b>" not in files["physicians.md"].decode() + files["physicians.html"].decode()
    sheet = next(content for name, content in files.items() if name.endswith("csv")).decode()
    assert "\n'=1+1," in sheet
    assert "\n=1+1" not in sheet


def test_a_setting_that_changes_nothing_is_not_recorded():
    cohort = first_rows("cad", slice(40))
    by_model = {model: run("online", cohort, model=model).provenance.command for model in ("1nn", "svm")}
    assert "--kernel" in by_model["svm"] and "--degree" not in by_model["svm"] and "--kernel" not in by_model["1nn"]


def test_a_model_that_is_split_already_is_not_compared_with_itself():
    with pytest.raises(InputError, match="nothing to compare"):
        run("settings", first_rows("cad", slice(40)), model="forest", vary="conformal")


@pytest.mark.parametrize(
    ("text", "expected"),
    [(share(0.998), "99.8%"), (share(1), "100%"), (decimal(-0.0004), "-0.0004"), (amount(31_730.2), "31730")],
)
def test_rounding_never_says_all_none_or_an_exponent(text, expected):
    assert text == expected
