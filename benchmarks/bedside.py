"""The bedside views: how long they take, what stopping early costs, and whether next-test estimates come true."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.timing import print_table, seconds
from benchmarks.waits import started, wait_for_answer
from reliability import InputError, assess, load_cohort
from reliability.clinical.next_test import next_tests
from reliability.clinical.reasons import reasons
from reliability.clinical.work_up import work_up
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.next_test_check import check_next_tests
from reliability.evaluation.stepwise import evaluate_stepwise
from reliability.reports.patient_pdf import patient_pdf
from reliability.reports.report import Column
from tests.browser import actions, harness

PERCENT = Column("", "percent").text
VIEWS = ("Work-up", "Next test", "Reasons", "Notes and PDF")


def library_times(cad: Cohort) -> Iterator[tuple[str, ...]]:
    whole, *_, history = cad.definition.examples.values()
    copies = count()

    def unseen(view: Callable[[Cohort], object]) -> None:
        """Under another title the cohort has another digest, and so no model is at hand."""
        view(replace(cad, definition=cad.definition.replace(title=f"Copy {next(copies)}")))

    views: dict[str, Callable[[Cohort], object]] = {
        "Work-up, four steps": lambda cohort: work_up(cohort, whole),
        "Next test, four steps open": lambda cohort: next_tests(cohort, history),
        "Reasons": lambda cohort: reasons(cohort, whole),
        "PDF": lambda cohort: patient_pdf(cohort, assess(cohort, whole)),
    }
    for name, view in views.items():
        view(cad)
        yield name, *(f"{seconds(work):.3f} s" for work in (partial(unseen, view), partial(view, cad)))


def verdict_waits() -> Iterator[tuple[str, str]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.chromium() as browser,
        started(browser, Path(folder)) as (page, _),
    ):
        age = page.get_by_role("textbox", name="Age").first

        def edit(years: int) -> None:
            age.fill(str(years))
            age.press("Enter")

        for view in ("Checks", *VIEWS):
            actions.switch_to(page, view)
            waits = [wait_for_answer(page, partial(edit, (30, 65)[at % 2] + at)) for at in range(10)]
            yield view, f"{statistics.median(filter(None, waits)):.2f} s"


def stopping(name: str, cohort: Cohort, model: str) -> Iterator[tuple[object, ...]]:
    result = evaluate_stepwise(cohort, model)
    later = result.steps[1:]
    spared = f"{sum(step.spared for step in later):,} of {sum(step.recorded for step in later):,}"
    for group in (result.overall, *result.by_label):
        totals = ("", "") if group.label else (f"{result.settled} ({result.wrong})", spared)
        patients = f"{group.label or 'All'}, {group.n}"
        yield name, model.upper(), patients, PERCENT(group.stopping), PERCENT(group.one_look.value), *totals


def forecasts(name: str, cohort: Cohort, model: str) -> Iterator[tuple[object, ...]]:
    check = check_next_tests(cohort, model)
    for group in filter(None, (check.overall, *check.by_step, *check.by_band)):
        auc = f"{check.auc.value:.2f}" if check.auc and group is check.overall else ""
        yield name, model.upper(), group.name, group.n, PERCENT(group.estimated), PERCENT(group.observed), auc


def main() -> None:
    cad = load_cohort("cad")
    runs = [("cad", cad, "svm"), ("cad", cad, "rvm")]
    try:
        runs.append(("appendicitis", load_cohort("appendicitis"), "svm"))
    except InputError as error:
        print(error)
    header = ("View", "No model at hand", "Models at hand")
    print_table("SVM on CAD, one core", header, library_times(cad))
    print_table("Edit to verdict in a browser, SVM on CAD", ("View open", "Median wait"), verdict_waits())
    print_table(
        "True diagnosis lost at ε = 0.05",
        ("Cohort", "Model", "Patients", "Stopping wrongly", "One look", "Stopped (wrongly)", "Later steps spared"),
        (row for run in runs for row in stopping(*run)),
    )
    print_table(
        "Next-test estimates on held-out patients",
        ("Cohort", "Model", "Estimates", "Count", "Estimated", "Happened", "AUC"),
        (row for run in runs for row in forecasts(*run)),
    )


if __name__ == "__main__":
    main()
