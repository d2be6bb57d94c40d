import io
import json
import re
import shlex
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from reliability import load_cohort
from reliability.evaluation.studies.intervals import ridge_intervals
from reliability.evaluation.studies.measures import compare_measures
from reliability.evaluation.studies.physicians import against_physicians
from reliability.paths import DATA
from reliability.reports.numbers import amount
from reliability.reports.report import decimal
from tests.browser import harness


@pytest.fixture
def visit(app, page, settle):
    """Opens a page. Afterwards: no other host was asked for anything, and nothing failed."""
    urls = []
    page.on("request", lambda request: urls.append(request.url))

    def open_page(name):
        page.goto(f"{app.url}/{name}")
        settle(page)

    yield open_page
    assert [url for url in urls if not url.startswith((app.url, "blob:", "data:"))] == []
    assert "A job failed" not in app.log.read_text()
    expect(page.get_by_test_id("stException")).to_have_count(0)


def click(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()
    harness.settle(page)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()  # Scrolling would close the list.
    harness.settle(page)
    box.click()
    click(page, option, "option")


def enter(page, label, text):
    page.get_by_role("textbox", name=label, exact=True).fill(text)
    page.keyboard.press("Enter")
    harness.settle(page)


def set_more(page, label, text):
    page.get_by_text("More settings").click()
    enter(page, label, text)


def run(page):
    page.get_by_role("button", name="Run the study").click()
    return result(page)


def result(page):
    page.get_by_role("heading", name="To repeat it").wait_for()
    harness.settle(page)
    return page.get_by_test_id("stMain").inner_text()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name).first.click()
    return started.value.path().read_bytes()


def give(page, label, name, content):
    picker = page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input")
    picker.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})
    page.get_by_text(f"File: {name}").wait_for()
    harness.settle(page)


def test_measures_with_the_explorer_and_no_stale_result(page, visit):
    visit("measures")
    set_more(page, "Bootstrap resamples", "50")
    expected = compare_measures(load_cohort("cad"), resamples=50)
    assert decimal(expected.differences["SVM TRE", "SVM RE"].gain) in run(page)
    assert ElementTree.fromstring(download(page, "Download SVG")).tag.endswith("svg")
    page.get_by_role("slider").press("ArrowRight")
    page.get_by_role("heading", name="Answering 61% of the patients").wait_for()

    choose(page, "Protocol", "the paper's")
    page.get_by_text("its result is not shown").wait_for()
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(0)
    enter(page, "γ", "0,5")
    expect(page.get_by_role("alert")).to_contain_text("decimal point")
    expect(page.get_by_role("button", name="Run the study")).to_be_disabled()


def test_physicians_and_a_result_that_is_one_users_alone(app, browser, page, visit):
    visit("physicians")
    set_more(page, "Bootstrap resamples", "50")
    assert decimal(against_physicians(load_cohort("cad"), resamples=50).input_gain) in run(page)
    assert download(page, "Download PNG").startswith(b"\x89PNG")
    with harness.new_page(browser) as other:
        other.goto(f"{app.url}/physicians")
        other.get_by_role("button", name="Run the study").wait_for()
        expect(other.get_by_test_id("stPlotlyChart")).to_have_count(0)


def test_settings_survive_a_change_of_page_and_can_be_cancelled(page, visit):
    visit("settings")
    set_more(page, "Bootstrap resamples", "20000")
    page.get_by_role("button", name="Run the study").click()
    page.get_by_role("progressbar").wait_for()
    click(page, "Ready for a journal?", "link")
    page.get_by_role("link", name="Do the settings matter?").click()
    page.get_by_text("Running: ").wait_for()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_text("It was cancelled.").wait_for()

    set_more(page, "Bootstrap resamples", "50")
    choose(page, "Setting to vary", "loss")
    assert "Loss: hinge" in run(page)
    click(page, "Ready for a journal?", "link")
    click(page, "Do the settings matter?", "link")
    assert "Loss: hinge" in result(page)


def test_guarantees_on_a_cohort_and_on_an_uploaded_npz(page, visit):
    visit("guarantees")
    assert "within their 99% binomial bounds" in run(page)
    page.get_by_text("Is a new hospital like this cohort?").click()
    choose(page, "Second cohort", "Budapest")
    assert "The second cohort is unlike the first" in run(page)

    file, y = io.BytesIO(), np.arange(90) % 3
    np.savez(file, X=np.random.default_rng(0).normal(y[:, None], size=(90, 4)), y=y, is_test=np.arange(90) >= 60)
    page.get_by_text("What p-values do examples get?").click()
    harness.settle(page)
    page.get_by_text("Use an .npz file").click()
    give(page, "X and y", "digits.npz", file.getvalue())
    shown = run(page)
    assert "learned from 60 rows" in shown
    assert "--cohort digits.npz --split" in shown


def test_journal_on_own_files_and_its_command_repeats_it(page, visit, tmp_path):
    for name, source in (("ours.csv", "cad"), ("theirs.csv", "cad-hungary")):
        header, *rows = (DATA / "cohorts" / f"{source}.csv").read_text().splitlines()
        (tmp_path / name).write_text("\n".join([header, *rows[::3]]))
    visit("own_cohort")
    give(page, "The table", "ours.csv", (tmp_path / "ours.csv").read_bytes())
    give(page, "Its definition", "ours.toml", b'format = 1\nextends = "cad"\nname = "ours"\ntitle = "Ours"\n')
    click(page, "Use this cohort")
    click(page, "Ready for a journal?", "link")
    choose(page, "Second cohort", "A table of my own")
    give(page, "first cohort's columns", "theirs.csv", (tmp_path / "theirs.csv").read_bytes())
    for label, column in (
        ("Column of centres", "sex"),
        ("Column of dates", "age"),
        ("Existing score", "st_depression"),
    ):
        choose(page, label, column)
    for label, text in (("Decision threshold", "20%"), ("Prevalence", "10%")):
        enter(page, label, text)
    set_more(page, "Bootstrap resamples", "50")
    shown = run(page)
    assert all(words in shown for words in ("female, left out", "Against st_depression", "a prevalence of 10.0%"))
    assert b"27. Usability" in download(page, "Download the report")
    assert b"later" in download(page, "Download each patient's results")
    zipfile.ZipFile(io.BytesIO(download(page, "Download everything"))).extractall(tmp_path)

    command = shlex.split(page.locator("code").inner_text())
    repeated = json.loads(subprocess.check_output([harness.HEDGEDX, *command[1:], "--format", "json"], cwd=tmp_path))
    assert "theirs.csv, external" in repeated["summary"][1]
    assert all(sentence in shown for sentence in [*repeated["summary"], repeated["data_digest"]])
    assert repeated["command"] in (tmp_path / "journal.md").read_text(encoding="utf-8")


def test_intervals_for_one_patient(page, visit):
    visit("intervals")
    click(page, "Switch to")
    page.get_by_text("One patient, for an interval").click()
    enter(page, re.compile("^Age"), "50")
    own = ridge_intervals(load_cohort("diabetes"), {"age": 50}).machines[0].patient
    assert f"from {amount(own.low)} to {amount(own.high)} with 90% confidence" in run(page)
