"""Patient data reaches no other host, log, URL, file or user, whatever the user's own Streamlit settings say."""

import os
import re
import signal
import time
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.browser import harness
from tests.browser.actions import cohort_table, download, enter, go_to, press, upload, use_own_cohort

MARKER = "Zqxmarker"
CARELESS_CONFIG = """
browser.gatherUsageStats = true
logger.level = "debug"
server.enableCORS = false
theme.light.font = "Remote:https://fonts.test/remote.css"
"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    """A server that notes what it writes and whom it calls."""
    folder = tmp_path_factory.mktemp("watched")
    for place in (folder, folder / "home"):
        (place / ".streamlit").mkdir(parents=True)
        (place / ".streamlit/config.toml").write_text(CARELESS_CONFIG)
    environment = {
        "PYTHONPATH": str(Path(__file__).parent / "watch"),
        "WATCH_NOTES": str(folder / "notes"),
        "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "true",
    }
    with harness.serve(folder, environment=environment) as app:
        yield app


def noted(app, kind):
    lines = (app.folder / "notes").read_text().splitlines()
    return [line.removeprefix(f"{kind} ") for line in lines if line.startswith(kind)]


def patient_list(name, rows, padding=0):
    lines = [f"{name}-{row},{50 + row},male,{name * padding}" for row in range(rows)]
    return "\n".join(["patient_id,age,sex,remark", *lines, f"{name}-bad,{name},male,"])


def test_a_run_through_all_pages_leaves_no_trace(watched, page):
    urls = []
    page.context.on("request", lambda request: urls.append(request.url))
    page.on("websocket", lambda socket: urls.append(socket.url.replace("ws:", "http:")))
    page.on("framenavigated", lambda frame: urls.append(frame.url))
    page.on("download", lambda file: urls.append(file.url))
    page.goto(watched.url)
    page.get_by_role("button", name="Load an example").click()
    page.locator(".answer").wait_for()
    for label in ("Name or reference", re.compile("^Age")):
        enter(page, label, MARKER)
    assert MARKER in page.get_by_role("alert").inner_text()
    enter(page, re.compile("^Age"), "61")

    go_to(page, "A list of patients")
    large = patient_list(MARKER, 40, padding=3000)
    assert len(large) > 2**20, "large enough that Streamlit alone would put it in a temporary file"
    upload(page, f"{MARKER}.csv", large)
    assert download(page, "Download XLSX")
    go_to(page, "Add your own cohort")
    upload(page, f"{MARKER}.csv", cohort_table(MARKER, 60))

    visited = set()
    for link in page.get_by_test_id("stSidebar").get_by_role("link").all():
        link.click()
        harness.settle(page)
        assert page.get_by_test_id("stException").count() == 0, page.url
        visited.add(page.url.removeprefix(watched.url))
    assert visited == set(harness.page_paths())
    go_to(page, "Add your own cohort")
    use_own_cohort(page)
    go_to(page, "Which measure is best?")
    assert "60 patients" in page.inner_text("body")
    press(page, "Run the study")
    assert download(page, "Download everything")

    assert [url for url in urls if not url.removeprefix("blob:").startswith(f"{watched.url}/")] == []
    assert noted(watched, "host") == []
    assert [url for url in urls if MARKER.lower() in url.lower()] == []
    assert MARKER not in str(page.context.storage_state())
    # Compiled code and Matplotlib's list of fonts are all that the server writes, even for a moment.
    assert [path for path in noted(watched, "write") if not re.search("__pycache__|fontlist", path)] == []
    files = [path for path in watched.folder.rglob("*") if path.is_file()]
    assert watched.log in files
    assert [path for path in files if MARKER.lower().encode() in path.read_bytes().lower()] == []


def test_another_site_cannot_connect_and_causes_no_look_up(watched):
    stream = f"{watched.url.replace('http', 'ws')}/_stcore/stream"
    with connect(stream, origin=watched.url, proxy=None, open_timeout=60):
        pass
    with pytest.raises(InvalidStatus, match="403"), connect(stream, origin="https://other.test", proxy=None):
        pass
    assert noted(watched, "host") == []


def test_two_users_with_files_of_one_name_see_only_their_own(watched, browser):
    with harness.new_page(browser) as first, harness.new_page(browser) as second:
        users = [(first, "Annika", "Bertil", 40), (second, "Bertil", "Annika", 50)]
        received = {first: [], second: []}
        for page, name, _, rows in users:
            page.on(
                "websocket", lambda socket, page=page: socket.on("framereceived", lambda f: received[page].append(f))
            )
            page.goto(f"{watched.url}/patient_list")
            upload(page, "patients.csv", patient_list(name, rows))
        for page, name, _, rows in users:
            assert f"Assessed: {rows}." in page.inner_text("body")
            go_to(page, "Add your own cohort")
            upload(page, "ward.csv", cohort_table(name, rows))
        for page, *_ in users:
            use_own_cohort(page)
        for page, name, other, rows in users:
            go_to(page, "One patient")
            page.get_by_role("textbox", name=name).fill("5.5")
            page.locator(".answer").wait_for()
            assert f"{rows} patients" in page.inner_text("body")
            everything = b"".join(received[page])
            assert f"{name}-1".encode() in everything
            assert other.encode() not in everything


def held(app):
    """How many uploads, studies and threads of studies the server has."""
    before = len(noted(app, "held"))
    os.kill(app.pid, signal.SIGUSR1)
    while len(noted(app, "held")) == before:
        time.sleep(0.05)
    return list(map(int, noted(app, "held")[-1].split()))


def test_a_closed_tabs_files_and_studies_end_by_themselves(watched, browser):
    with harness.new_page(browser) as page:
        page.goto(f"{watched.url}/patient_list")
        upload(page, "patients.csv", patient_list("Annika", 3))
        assert held(watched)[0]
        go_to(page, "Which measure is best?")
        harness.choose(page, "Cohort to learn from", "Acute abdominal pain")
        page.get_by_role("button", name="Run the study").click()
        page.get_by_role("button", name="Cancel").wait_for()
        assert held(watched)[2]
        page.goto("about:blank")
    # A study ends after its current task, which takes long on a busy machine. Left alone it would run for minutes.
    deadline = time.monotonic() + 45
    while any(left := held(watched)) and time.monotonic() < deadline:
        time.sleep(1)
    assert left == [0, 0, 0]
