"""The store with 50,000 records, by the clock, through the library, the command and a browser."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

from benchmarks.timing import print_table
from benchmarks.waits import REPEATS, Row, row
from reliability import FollowUp, load_cohort, open_store
from reliability.clinical.assessment import assess_values
from reliability.records.audit import audit
from tests.browser import actions, harness

RECORDS = 50_000
_REFERENCES = {("records", 2), ("records", 3)}


def clock(work: Callable[[], object], before: Callable[[], object] = lambda: None) -> list[float | None]:
    times: list[float | None] = []
    for _ in range(REPEATS):
        before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return times


def fill(follow_up: FollowUp) -> None:
    """Budapest's patients over and over, nine in ten of them confirmed. Copying in SQL spares minutes."""
    patients = load_cohort("cad-hungary").among(slice(250))
    answers = assess_values(follow_up.cohort, patients.values)
    follow_up.keep_all([(f"P{at}", answer) for at, answer in enumerate(answers)])
    follow_up.confirm({f"P{at}": patients.labels[y] for at, y in enumerate(patients.outcome) if at % 10})
    with follow_up.store.writing() as connection:
        for table, changed in (("records", 1), ("answers", 1), ("ranks", 1), ("confirmations", 2)):
            rows = connection.execute(f"SELECT * FROM {table}").fetchall()
            copies = (
                [
                    cell + shift if at < changed else f"{cell}/{shift}" if (table, at) in _REFERENCES else cell
                    for at, cell in enumerate(each)
                ]
                for shift in range(len(patients), RECORDS, len(patients))
                for each in rows
            )
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", copies)


def rows(folder: Path) -> Iterator[Row]:
    cohort, path, numbers = load_cohort("cad"), folder / "store.sqlite", count()
    fill(follow_up := FollowUp(open_store(path, create=True), cohort))
    (answer,) = assess_values(cohort, cohort.values[:1])
    yield row("Keep a patient", clock(lambda: follow_up.keep(f"new {next(numbers)}", answer)))
    yield row("Confirm a patient", clock(lambda: follow_up.confirm({f"P{10 * next(numbers)}": "CAD"})))
    yield row("The audit, in the library", clock(lambda: audit(follow_up)))
    command = [str(harness.HEDGEDX), "follow-up", "audit", "--store", str(path)]
    yield row("`hedgedx follow-up audit`", clock(lambda: subprocess.run(command, check=True, capture_output=True)))
    yield row("Delete a patient", clock(lambda: follow_up.store.delete(f"P{next(numbers)}")))
    with (
        harness.serve(folder, "--store", path) as app,
        harness.chromium() as browser,
        harness.new_page(browser) as page,
    ):
        actions.visit(page, app.url)

        def opening(link: str) -> list[float | None]:
            return clock(lambda: actions.go_to(page, link), lambda: actions.go_to(page, "One patient"))

        yield row("Open the audit page", opening("How is it doing here?"))
        yield row("Open the follow-up page", opening("Follow-up"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(f"With {RECORDS:,} records", ["Wait", "Median (range)"], rows(Path(folder)))


if __name__ == "__main__":
    main()
