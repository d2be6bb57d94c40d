import csv
import io
import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass

import pytest

from reliability import assess, evaluate, load_cohort
from reliability.cli import main
from reliability.cohorts.definition import SHIPPED, definition_toml
from reliability.reports.files import csv_text
from reliability.tables.table import read_table
from tests.browser.harness import HEDGEDX
from tests.tables import logistic_patients

ASSESS_KEYS = {"diagnosis", "probabilities", "tre", "reliable", "p_values", "best_fit", "confidence", "credibility"}
ASSESS_KEYS |= {"prediction_set", "unlike_cohort", "baseline", "notes", "probability_intervals"}
EVALUATE_KEYS = {"n", "accuracy", "sensitivity", "specificity", "auc", "single_rate", "error_rate", "reliable_rate"}
EVALUATE_KEYS |= {"reliable_accuracy", "baseline"}


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def hedgedx(monkeypatch, capsys, tmp_path):
    """Run a command line in a folder that holds the given files."""
    monkeypatch.chdir(tmp_path)

    def run(*words, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        monkeypatch.setattr(sys, "argv", ["hedgedx", *map(str, words)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Run(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.mark.parametrize("model", ["svm", "rvm"])
def test_assess_gives_the_librarys_answer(hedgedx, model):
    words = f"assess p.csv --cohort cad --model {model} --epsilon 0.1 --format json".split()
    run = hedgedx(*words, p="Age,SEX,Chest Pain\n55,M,Typical")
    (record,) = json.loads(run.out)
    expected = assess(load_cohort("cad"), {"age": 55, "sex": "male", "chest_pain": "typical"}, model, 0.1)
    assert run.status == 0 and record.keys() >= ASSESS_KEYS
    assert record["baseline"].keys() >= {"probabilities", "verdict", "steps"}
    assert (record["p_values"], record["tre"]) == (expected.p_values, expected.tre)
    assert record["prediction_set"] == list(expected.prediction_set)


@pytest.mark.parametrize(
    ("words", "keywords"),
    [
        ("", {}),
        ("--setting cohort", {"setting": "cohort"}),
        ("--prevalence 20%", {"prevalence": 0.2}),
        ("--prevalence CAD=0.2", {"prevalence": 0.2}),
    ],
)
def test_every_format_names_the_setting_the_flags_and_the_scope(hedgedx, words, keywords):
    expected = assess(load_cohort("cad"), {"age": 55, "resting_bp": 85}, **keywords)
    as_json, as_csv, as_table = (
        hedgedx("assess", "p.csv", *words.split(), "--format", each, p="age,resting_bp\n55,85\n60,120").out
        for each in ("json", "csv", "table")
    )
    record, row = json.loads(as_json)[0], next(csv.DictReader(io.StringIO(as_csv)))
    assert record["probabilities"] == pytest.approx(expected.probabilities)
    assert record["setting"] == row["setting"] == expected.setting
    assert record["flags"] == [row["flags"]] == ["The systolic pressure is under 90 mmHg."]
    assert "valve disease" in record["not_considered"] and "valve disease" in row["scope"]
    assert all(each in as_table for each in (expected.setting_title, "Red flag", "valve disease"))


def test_a_refused_row_exits_2_and_the_others_are_answered(hedgedx):
    run = hedgedx("assess", "p.csv", "--format", "csv", p="id,age,pulse\na,55,70\nb,550,70")
    good, bad = csv.DictReader(io.StringIO(run.out))
    assert (run.status, good["id"], good["error"], bad["diagnosis"]) == (2, "a", "", "")
    assert "Row 3, column 'age', value '550'" in run.err and "'pulse'" in run.err


def test_tables_show_markup_as_text(hedgedx):
    assert "[red]a[/red]" in hedgedx("assess", "p.csv", p="id,age\n[red]a[/red],55\nb,60").out
    assert "remain possible" in hedgedx("assess", "p.csv", p="age\n55").out


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("", "", "is empty"),
        ("age,cp\n55,4", "", "--coding 'uci'"),
        ("age,cholesterol\n55,5.2", "", "mmol/L"),
        ("age,chest_pain\n55,crushing", "", "non-anginal"),
        ("age\n55", "--epsilon 5", "between 0 and 1"),
        ("age\n55", "--cohort nothing", "cad-hungary"),
        ("age\n55", "--model tree", "svm"),
        ("age\n55", "--setting ward", "clinic, cohort"),
        ("age\n55", "--prevalence 100%", "below 100%"),
        ("age\n55", "--prevalence 0", "above 0"),
        ("age\n55", "--prevalence many", "'many' is not a number"),
    ],
)
def test_bad_input_exits_2_with_the_cause(hedgedx, text, words, message):
    run = hedgedx("assess", "p.csv", *words.split(), p=text)
    assert run.status == 2 and message in run.err


def test_evaluate_gives_the_librarys_figures(hedgedx):
    record = json.loads(hedgedx("evaluate", "--cohort", "cad", "--format", "json").out)
    assert record.keys() >= EVALUATE_KEYS and "patients" not in record
    assert record["auc"] == evaluate(load_cohort("cad")).auc
    assert "200 patients of cad-long-beach" in hedgedx("evaluate", "--test", "cad-long-beach").out


def test_an_own_cohort_by_its_outcome_or_its_definition(hedgedx, tmp_path):
    X, y = logistic_patients(120, [2.0, 1.0])
    rows = ([f"P{row}", *X[row].round(2).tolist(), ["well", "ill"][y[row]]] for row in range(120))
    own = ["--cohort", "own.csv", "--outcome", "state", "--positive", "ill", "--ignore", "b"]
    direct = hedgedx("evaluate", *own, "--format", "json", own=csv_text(["patient id", "a", "b", "state"], rows))
    assert "'patient id'" in direct.err and json.loads(direct.out)["auc"] > 0.7
    (tmp_path / "own.toml").write_text(definition_toml(load_cohort("own.csv", "state", "ill", ["b"]).definition))
    assert hedgedx("evaluate", "--cohort", "own.toml", "--format", "json").out == direct.out
    assert json.loads(hedgedx("assess", "p.csv", *own, "--format", "json", p="a\n2.1").out)[0]["diagnosis"] == "ill"
    assert json.loads(hedgedx("evaluate", *own, "--test", "own.csv", "--format", "json").out)["tested_on"] == "own.csv"


@pytest.mark.parametrize("hospital", ["hungarian", "switzerland", "va"])
def test_the_archives_own_files(hedgedx, reference_data, hospital):
    path = reference_data / "heart_uci" / f"processed.{hospital}.data"
    records = json.loads(hedgedx("assess", path, "--setting", "cohort", "--coding", "uci", "--format", "json").out)
    ill = [record for record, line in zip(records, path.read_text().split(), strict=True) if line[-1] != "0"]
    assert sum(record["diagnosis"] == "CAD" for record in ill) / len(ill) >= 0.70


def test_data_commands(hedgedx, tmp_path, monkeypatch):
    monkeypatch.setenv("HEDGEDX_DATA", str(tmp_path / "data"))
    assert "not fetched" in hedgedx("data", "list").out
    assert hedgedx("data", "template", "cad").out.startswith("patient_id,age,sex,chest_pain,")
    run = hedgedx("data", "get", "appendicitis", "--from", "p.csv", p="age\n5")
    assert run.status == 2 and "CC BY-NC" in run.out and not (tmp_path / "data").exists()


def test_help_imports_no_heavy_library():
    code = "import sys, reliability.cli; print({'numpy', 'streamlit', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_the_patient_column_and_the_visit_can_be_named(hedgedx):
    X, y = logistic_patients(90, [2.0, 1.0])
    table = csv_text(["who", "a", "b", "y"], [[row // 3 * 7, *X[row].tolist(), int(y[row])] for row in range(90)])
    words = ("evaluate", "--cohort", "ward.csv", "--outcome", "y", "--patient", "who", "--visit", "last")
    run = hedgedx(*words, "--format", "json", ward=table)
    assert [json.loads(run.out)[name] for name in ("n", "rows")] == [30, 90] and "by its last row" in run.err
    assert "30 patients in 90 rows" in hedgedx(*words).out


def test_questions_are_refused_with_the_flags_that_settle_them(hedgedx):
    X, y = logistic_patients(90, [2.0, 1.0])
    rows = [
        [row, 999 if row < 5 else round(120 + 10 * X[row, 0]), -9 if row < 3 else row % 5, y[row]] for row in range(90)
    ]
    words = ["evaluate", "--cohort", "own.csv", "--outcome", "y", "--format", "json"]
    refused = hedgedx(*words, own=csv_text(["id", "sbp", "it's", "y"], rows))
    flags = [shlex.split(line.split(": ")[0]) for line in refused.err.splitlines() if "=gaps" in line]
    assert (refused.status, refused.out, flags) == (2, "", [["--answer", "sbp=gaps"], ["--answer", "it's=gaps"]])
    answered = hedgedx(*words, *flags[0], *flags[1], "--keep", "id")
    assert json.loads(answered.out)["n"] == 90 and "'id' is in at your request" in answered.err
    other = csv_text(["sbp", "y"], [[15 + row % 3, row % 2] for row in range(20)])
    for command in ("evaluate", "study journal"):
        tested = hedgedx(*command.split(), *words[1:], "--answer", "*=gaps", "--test", "other.csv", other=other)
        assert tested.status == 2 and "--answer 'new:sbp=ignore'" in tested.err


def test_the_encoding_can_be_given(hedgedx, tmp_path):
    (tmp_path / "p.csv").write_bytes("name,age\nИван,55\n".encode("koi8-r"))
    assert "Patient: Иван" in hedgedx("assess", "p.csv", "--encoding", "koi8-r").out
    assert "--encoding 'cp1251'" in hedgedx("assess", "p.csv", "--encoding", "utf-8").err


def test_output_goes_to_a_file_in_the_format_of_its_ending(hedgedx, tmp_path):
    for name in ("a.csv", "a.json", "a.xlsx", "a.txt"):
        run = hedgedx("assess", "p.csv", "--output", name, p="id;age\nA;55\nB;60")
        assert (run.status, run.out) == (0, "")
    for name in ("a.csv", "a.xlsx"):
        assert read_table((tmp_path / name).read_bytes(), name).columns[0] == ("A", "B")
    assert len(json.loads((tmp_path / "a.json").read_text())) == 2 and "Verdict" in (tmp_path / "a.txt").read_text()
    hedgedx("evaluate", "--output", "a.json")
    assert json.loads((tmp_path / "a.json").read_text())["n"] == 303


@pytest.mark.parametrize("target", ["p.csv", "./link.csv", "ours.csv", "ours.toml", "missing/a.csv", "."])
def test_output_never_goes_over_an_input(hedgedx, tmp_path, target):
    (tmp_path / "link.csv").symlink_to("p.csv")
    (tmp_path / "ours.toml").write_text('format = 1\nextends = "cad"\nname = "ours"\ntitle = "Ours"')
    table = (SHIPPED / "cad.csv").read_text()
    run = hedgedx("assess", "p.csv", "--cohort", "ours.toml", "--output", target, p="age\n55", ours=table)
    assert (run.status, (tmp_path / "p.csv").read_text(), (tmp_path / "ours.csv").read_text()) == (2, "age\n55", table)


@pytest.mark.skipif(sys.platform != "linux", reason="the limit on a file's size is Linux's")
@pytest.mark.parametrize(("words", "unbuffered"), [("> out.csv", "1"), ("> /dev/full", ""), ("--output out.csv", "")])
def test_a_write_that_fails_is_one_line_and_no_success(tmp_path, words, unbuffered):
    (tmp_path / "p.csv").write_text("age\n" + "55\n" * 300)
    (tmp_path / "out.csv").write_text("earlier")
    assess(load_cohort("cad"), {"age": 55})  # So that nothing is left to compile under the limit.
    command = f"ulimit -f 40; {shlex.quote(HEDGEDX)} assess p.csv --format csv {words}"
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    run = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 1 and "not written" in run.stderr.splitlines()[-1] and len(run.stderr.splitlines()) == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.csv", "p.csv"]
    assert ((tmp_path / "out.csv").read_text() == "earlier") == (words != "> out.csv")


def test_follow_up_from_keeping_to_deleting(hedgedx, tmp_path, monkeypatch):
    monkeypatch.setenv("HEDGEDX_STORE", str(store := tmp_path / "store.sqlite"))
    keeping = ("assess", "p.csv", "--cohort", "cad", "--follow-up")
    refused = hedgedx(*keeping, p="name,patient_id,age,sex\nAl,A,50,male\nBo,B,60,female\nCy,C,70,male")
    assert refused.status == 2 and "follow-up start" in refused.err and not store.exists()
    assert hedgedx("follow-up", "start").out.strip() == str(store)
    assert "Nobody was kept" in hedgedx("assess", "q.csv", *keeping[2:], q="patient_id,age\nA,50\nB,500").err
    assert hedgedx(*keeping).status == 0 and "already" in hedgedx(*keeping).err
    assert hedgedx("follow-up", "confirm", "A", "CAD").status == 0
    assert hedgedx("follow-up", "confirm", "o.csv", o="reference,diagnosis\nB,no cad\nC,").status == 0
    assert hedgedx("follow-up", "waiting", "--output", "w.csv").status == 0
    waiting = csv.DictReader((tmp_path / "w.csv").read_text("utf-8-sig").splitlines())
    assert [row["reference"] for row in waiting] == ["C"]
    result = json.loads(hedgedx("follow-up", "audit", "--format", "json").out)
    assert (result["kept"], result["confirmed"]) == (3, 2)
    assert "1 of the 3 who were kept" in " ".join(hedgedx("follow-up", "audit").out.split())
    local = json.loads(hedgedx("assess", "p.csv", "--cohort", "cad", "--local", "follow-up", "--format", "json").out)
    assert [each["local"] for each in local] == [2, 2, 2]
    assert hedgedx("follow-up", "export", "--output", store).status == 2
    assert hedgedx("follow-up", "backup", "copy.sqlite").status == hedgedx("follow-up", "delete", "A").status == 0
    for more, kept in (((), ["B", "C"]), (("--store", "copy.sqlite"), ["A", "B", "C"])):
        exported = hedgedx("follow-up", "export", *more).out
        assert [row["reference"] for row in csv.DictReader(io.StringIO(exported))] == kept


def test_evaluate_takes_local_patients_from_a_file(hedgedx):
    shown = hedgedx("evaluate", "--cohort", "cad", "--local", SHIPPED / "cad-long-beach.csv", "--format", "json")
    expected = evaluate(load_cohort("cad"), local=load_cohort("cad-long-beach"))
    assert [each["error_rate"] for each in json.loads(shown.out)["by_label"]] == [
        each.error_rate for each in expected.by_label
    ]


@pytest.mark.parametrize(
    "command", ["assess p.csv", "evaluate", "study online", "follow-up waiting", "follow-up export"]
)
def test_no_command_writes_over_the_store_that_it_is_given(hedgedx, tmp_path, command):
    assert hedgedx("follow-up", "start", "--store", "other").status == 0
    before = (tmp_path / "other").read_bytes()
    run = hedgedx(*command.split(), "--store", "other", "--output", "other", p="age\n50")
    assert run.status == 2 and "one of the inputs" in run.err and (tmp_path / "other").read_bytes() == before


@pytest.mark.parametrize("option", ["--store=other", "--port=9000", "--settings=s.toml", "--address=localhost"])
def test_an_option_of_the_app_before_a_command_is_refused_and_not_dropped(hedgedx, option):
    run = hedgedx(option, "data", "list")
    assert run.status == 2 and option.partition("=")[0] in run.err and not run.out
