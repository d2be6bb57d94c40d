"""Keep, confirm, audit and use what was learned, across a restart; and what a lost connection does."""

import re
import subprocess

from playwright.sync_api import expect

from reliability import FollowUp, assess, load_cohort, open_store
from reliability.paths import DATA
from reliability.records.audit import audit
from reliability.reports.clinic.audit import audit_report
from reliability.reports.files import csv_text
from tests.browser import harness
from tests.browser.actions import (
    assert_shows,
    enter,
    go_to,
    keep,
    main_text,
    pick,
    press,
    save_cohort,
    upload,
    visit,
)

MARKER = "Zqxmarker"
CAD, LONG_BEACH = load_cohort("cad"), load_cohort("cad-long-beach")
EXAMPLE = next(iter(CAD.definition.examples.values()))
_HOLD_SOCKET = "WebSocket = class extends WebSocket { constructor(...a) { super(...a); window.socket = this; } }"


def keep_long_beach(folder):
    """Through the command line, while the app runs. Returns their diagnoses as a file."""
    header, *rows = (DATA / "cohorts/cad-long-beach.csv").read_text().splitlines()
    (folder / "list.csv").write_text("\n".join([f"patient_id,{header}", *(f"P{n},{r}" for n, r in enumerate(rows))]))
    command = [harness.HEDGEDX, "assess", "list.csv", "--cohort", "cad", "--setting", "cohort", "--follow-up"]
    subprocess.run(command, cwd=folder, env=harness.private_environment(folder), check=True, capture_output=True)
    diagnoses = [(f"P{n}", LONG_BEACH.labels[y]) for n, y in enumerate(LONG_BEACH.outcome)]
    return csv_text(["Patient ID", "Diagnosis"], diagnoses)


def test_the_whole_loop_across_a_restart(page, tmp_path):
    with harness.serve(tmp_path) as app:
        visit(page, app.url)
        press(page, "Load an example")
        assert list(tmp_path.rglob("*.sqlite")) == []
        keep(page, MARKER)
        (path,) = tmp_path.rglob("*.sqlite")
        go_to(page, "Add your own cohort")
        save_cohort(page, "ward.csv")
        diagnoses = keep_long_beach(tmp_path)

    with harness.serve(tmp_path) as app:
        visit(page, f"{app.url}/follow_up")
        assert "Waiting for a diagnosis: 201" in main_text(page)
        enter(page, "Reference", MARKER)
        for label, button in (("CAD", "Confirm"), ("No CAD", "Correct")):
            pick(page, "Confirmed diagnosis", label)
            press(page, button)
        assert re.findall("Entered as (.+) on", main_text(page)) == ["CAD", "No CAD"]
        follow_up = FollowUp(open_store(path), CAD)
        assert follow_up.find(MARKER)[1]["p_values"] == assess(CAD, EXAMPLE).p_values
        press(page, "Delete")
        press(page, "Delete this patient")
        files = [each for each in tmp_path.rglob("*") if each.is_file()]
        assert [each for each in files if MARKER.encode() in each.read_bytes()] == []
        upload(page, "diagnoses.csv", diagnoses)
        press(page, "Enter the 200 in this file")
        assert "Waiting for a diagnosis: 0" in main_text(page)

        go_to(page, "One patient")
        press(page, "Load an example")
        assert_shows(page, assess(CAD, EXAMPLE))
        go_to(page, "How is it doing here?")
        report, shown = audit_report(audit(follow_up)), main_text(page)
        assert report.warning.startswith("Alarm") and all(each in shown for each in (report.warning, *report.summary))
        press(page, "Use the local prevalence")
        assert_shows(page, assess(CAD, EXAMPLE, prevalence=0.745))
        go_to(page, "How is it doing here?")
        press(page, "Rank among our patients")
        assert_shows(page, assess(CAD, EXAMPLE, local=LONG_BEACH))
        go_to(page, "How is it doing here?")
        press(page, "Make them a cohort")
        assert "our own patients, 200 patients" in main_text(page) and "Diagnose one patient" in main_text(page)
        go_to(page, "A list of patients")
        upload(page, "later.csv", "patient_id,age,sex\nlater,50,male")
        press(page, "Keep for follow-up")
        press(page, "Keep the findings and answers of 1 patient")
        assert [each.reference for each in follow_up.waiting()] == ["later"]
        page.keyboard.press("Escape")
        harness.choose(page, "Cohort to learn from", "ward (yours)")
        assert "60 patients" in main_text(page)
    assert "Uncaught" not in app.log.read_text()


def test_a_lost_connection_loses_nothing_until_the_limit_and_then_says_what(page, tmp_path):
    def lose_connection(milliseconds):
        page.context.set_offline(True)
        page.evaluate("socket.close(4000)")
        page.wait_for_timeout(milliseconds)
        page.context.set_offline(False)
        page.wait_for_function("socket.readyState === WebSocket.OPEN")
        go_to(page, "One patient")
        go_to(page, "A list of patients")

    (tmp_path / "settings.toml").write_text("server.lost_connection_minutes = 0.05")
    page.add_init_script(_HOLD_SOCKET)
    with harness.serve(tmp_path, "--settings", "settings.toml") as app:
        visit(page, f"{app.url}/patient_list")
        upload(page, "patients.csv", "age,sex\n50,male\n60,female")
        lose_connection(0)
        assert "Assessed: 2." in main_text(page) and "cleared" not in main_text(page)
        lose_connection(3200)
        expect(page.get_by_role("alert")).to_contain_text("Your uploaded files")
        assert "Assessed" not in main_text(page)
        press(page, "Understood")
        assert "cleared" not in main_text(page)
