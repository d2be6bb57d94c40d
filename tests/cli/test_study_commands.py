import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from reliability import InputError, load_cohort
from reliability.cli import app
from reliability.evaluation.studies import paper
from reliability.evaluation.studies.journal import journal_study
from reliability.evaluation.studies.measures import compare_measures
from reliability.paths import DATA
from reliability.reports.report import decimal


def hedgedx(command):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my patients.csv").write_text("\n".join((DATA / "cohorts" / "cad.csv").read_text().splitlines()[:61]))
    y, generator = np.arange(60) % 2, np.random.default_rng(0)
    X = 1000 * generator.lognormal(size=(60, 5)) * (1 + 2 * y[:, None])
    np.savez("arrays.npz", X=X, y=y, is_test=np.arange(60) >= 45)


OWN = "--cohort 'my patients.csv' --definition cad"


@pytest.mark.parametrize(
    "arguments",
    [
        f"measures {OWN} --protocol paper --seed 3 --gamma 0.01 --resamples 50",
        f"physicians {OWN} --model rvm --prior esc-2019 --resamples 50",
        f"settings {OWN} --vary C --values 0.3 --values 3 --no-label-conditional --resamples 50",
        f"settings {OWN} --kernel linear --vary degree --values 2 --gamma 0.01 --degree 4 --resamples 50",
        "online --cohort new-thyroid --positive Normal --ignore thyroxine --seed 5",
        "drift --cohort arrays.npz --gene-filter --split",
        "examples --cohort arrays.npz --split --examples 1",
        f"shuffles {OWN} --shuffles 2 --physicians-input",
        "journal --test cad-switzerland --threshold 20% --centre sex --by chest_pain --by age --resamples 50",
        f"work-up {OWN} --epsilon 0.2",
        f"next-test {OWN} --epsilon 0.2",
        "intervals --findings age=50 --findings sex=2 --kernel linear --epsilon 0.2",
    ],
    ids=lambda arguments: arguments.split()[0],
)
def test_the_recorded_command_repeats_the_study(arguments):
    first = json.loads(hedgedx(f"study {arguments} --format json"))
    assert first["tables"]
    assert json.loads(hedgedx(f"{first['command'].removeprefix('hedgedx ')} --format json")) == first


def test_the_command_gives_the_librarys_figures_and_never_overwrites():
    command = "study journal --test cad-long-beach --resamples 50 --out figures"
    rows = json.loads(hedgedx(f"{command} --format json"))["tables"]["Discrimination and calibration"]
    expected = journal_study(load_cohort("cad"), test=load_cohort("cad-long-beach"), resamples=50).validations[1].model
    assert (rows[2]["AUC"], rows[2]["Brier score high"]) == (expected.auc.value, expected.brier.high)
    assert {path.suffix for path in Path("figures").iterdir()} == {".csv", ".html", ".md", ".svg"}
    with pytest.raises(InputError, match="already holds"):
        hedgedx(command)


def test_the_results_page_sets_our_figures_beside_the_papers(monkeypatch):
    def with_stand_ins(name, **more):
        """Small ones for Table 1."""
        cohort = load_cohort("new-thyroid" if name == "wdbc" else name, **more)
        return cohort if name == "cad" else cohort.among(np.flatnonzero(cohort.recorded.all(axis=1))[::2][-54:])

    monkeypatch.setattr(paper, "load_cohort", with_stand_ins)
    page = hedgedx("study paper --leukemia arrays.npz --resamples 50 --format markdown")
    ours = compare_measures(with_stand_ins("hepatitis"), protocol="paper", resamples=50).figures["SVM TRE"].gain
    assert f"| hepatitis | SVM TRE | 0.120 | {decimal(ours)} |" in page
    assert "| leukemia | RVM RE | 0.089 | 0." in page
    assert "| CAD | Physicians | Published, on other patients | 72.0% | 4.0% | 0.790 |" in page
    assert "| CAD | Physicians | The paper's protocol | 75.5% " in page
    assert "than the physicians | Does not hold | Supported for No CAD; contradicted for CAD." in page


@pytest.mark.parametrize(
    ("outcomes", "values", "cause"),
    [
        ("a" * 20, range(20), "needs two labels"),
        ("a" * 19 + "b", range(20), r"'b' \(1\)"),
        ("ababab", [1, 2, 1, 3, 3, 2], "Too few patients: 6"),
        ("ab" * 10, [1] * 20, "No column is left"),
    ],
    ids=["one label", "a label with one patient", "six rows", "constant"],
)
def test_a_cohort_that_cannot_teach_is_refused_with_its_cause(outcomes, values, cause):
    rows = (f"{value / 2},{label}" for value, label in zip(values, outcomes, strict=True))
    Path("bad.csv").write_text("\n".join(["score,outcome", *rows]))
    with pytest.raises(InputError, match=cause):
        hedgedx("study measures --cohort bad.csv --outcome outcome")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("online --cohort diabetes", "is a number"),
        ("online --cohort arrays.npz --outcome y", "does not apply to an .npz"),
        ("drift --split", "only where the cohort is an .npz"),
        ("journal --by height", "no finding 'height'"),
        ("intervals --findings age", "NAME=VALUE"),
        ("intervals --findings age=550", "550"),
        ("measures --gamma nan", "above 0"),
        ("measures --resamples 0", "from 50"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        hedgedx(f"study {arguments}")


def test_help_imports_nothing_heavy():
    script = "import sys; from reliability.cli import app; app(['--help'], standalone_mode=False); "
    output = subprocess.check_output([sys.executable, "-c", script + "print('numpy' in sys.modules)"], text=True)
    assert "research study" in output
    assert output.endswith("False\n")
