"""How long a user waits, by the clock, through the real command and a real browser."""

import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page

from benchmarks.timing import print_table, seconds
from reliability import load_cohort
from reliability.cohorts.definition import Definition
from reliability.cohorts.definition.fields import Field
from reliability.ui.parts.patient.choices import MOST_BUTTONS
from tests.browser import harness

Row = tuple[str, str]

REPEATS = 5
# The page's own clock times from the first key or click to the frame that shows other figures.
_TIME_NEXT_ANSWER = """() => {
    const parts = () => [...document.querySelectorAll(".answer")];
    const figures = () => parts().map(part => part.textContent).join(), before = figures();
    const timing = window.timing = {};
    for (const event of ["input", "pointerdown"])
        document.addEventListener(event, () => timing.start ??= performance.now(), {once: true, capture: true});
    const look = () => {
        if (figures() && figures() !== before) timing.seconds = (performance.now() - timing.start) / 1000;
        else if (window.timing === timing) requestAnimationFrame(look);
    };
    look();
    window.run = "asked";
}"""


def row(wait: str, samples: Sequence[float | None]) -> Row:
    times = [sample for sample in samples if sample is not None]
    spread = f" ({min(times):.2f} to {max(times):.2f})" if len(times) > 1 else ""
    return wait, f"{statistics.median(times):.2f} s{spread}"


def wait_for_answer(page: Page, action: Callable[[], object]) -> float | None:
    """None where the figures stay as they were. Where the page asks, Calculate is clicked at once."""
    page.evaluate(_TIME_NEXT_ANSWER)
    action()
    harness.settle(page)
    if (calculate := page.get_by_role("button", name="Calculate", exact=True)).count():
        calculate.click()
        harness.settle(page)
    return page.evaluate("window.timing.seconds")


def load_example(page: Page) -> None:
    page.get_by_role("button", name="Load an example").click()


@contextmanager
def started(browser: Browser, folder: Path) -> Iterator[tuple[Page, float]]:
    """A new server with an example answered, and the seconds that took. Compiled solvers are kept in `folder`."""
    with harness.new_page(browser) as page:
        page.set_default_timeout(300_000)
        start = time.perf_counter()
        with harness.serve(folder, environment={"NUMBA_CACHE_DIR": str(folder / "compiled")}) as app:
            page.goto(app.url, wait_until="commit")
            load_example(page)
            page.wait_for_function("document.querySelector('.answer') !== null")
            yield page, time.perf_counter() - start


def start_rows(browser: Browser, folder: Path) -> Iterator[Row]:
    times = []
    for _ in range(4):
        with started(browser, folder) as (page, waited):
            times.append(waited)
            harness.settle(page)
            # Later starts are to find the RVM compiled too, as they would after any real use.
            wait_for_answer(page, page.get_by_role("radio", name="RVM").click)
    yield row("First start ever to first answer", times[:1])
    yield row("Start to first answer", times[1:])


def box(page: Page, role: str, field: Field) -> Locator:
    return page.get_by_role(role, name=re.compile(r"\W+".join(re.findall(r"\w+", field.label)))).first


def edit_rows(page: Page, definition: Definition, name: str) -> Iterator[Row]:
    example = next(iter(definition.examples.values()))
    age = box(page, "textbox", definition.fields[definition.index("age")])
    seen = [field for field in reversed(definition.fields) if field.name in example and not field.rule_only]
    removable = [field for field in seen if 0 < len(field.levels) <= MOST_BUTTONS]

    def type_age(years: int, enter: bool) -> None:
        age.fill(str(years))
        if enter:
            page.keyboard.press("Enter")

    for model in ("SVM", "RVM"):
        if not page.get_by_role("radio", name=model).is_checked():
            wait_for_answer(page, page.get_by_role("radio", name=model).click)
        for enter, how in ((True, "confirmed with Enter"), (False, "only typed")):
            ages = [(30, 65)[at % 2] + at + enter for at in range(2 * REPEATS)]
            times = [wait_for_answer(page, partial(type_age, years, enter)) for years in ages]
            yield row(f"Edit to answer, {name}, {model}, {how}", times)
        times = []
        for _ in range(3):
            chosen = box(page, "radiogroup", removable.pop(0)).get_by_role("radio", checked=True)
            times.append(wait_for_answer(page, chosen.click))
        yield row(f"A new set of findings, {name}, {model}", times)


def browser_rows(folder: Path) -> Iterator[Row]:
    with harness.chromium() as browser:
        yield from start_rows(browser, folder)
        with started(browser, folder) as (page, _):
            harness.settle(page)
            yield from edit_rows(page, load_cohort("cad").definition, "CAD")
            wait_for_answer(page, page.get_by_role("radio", name="SVM").click)
            nine = load_cohort("abdominal-pain").definition
            harness.choose(page, "Cohort to learn from", nine.title)
            wait_for_answer(page, partial(load_example, page))
            yield from edit_rows(page, nine, "nine diagnoses")


def command_rows(folder: Path) -> Iterator[Row]:
    (folder / "patient.csv").write_text("age,sex,chest_pain\n55,male,atypical\n")
    for arguments in ("--help", "assess patient.csv --cohort cad"):
        run = partial(
            subprocess.run, [harness.HEDGEDX, *arguments.split()], cwd=folder, check=True, capture_output=True
        )
        run()
        yield row(f"`hedgedx {arguments}`", [seconds(run, repeats=1, one_core=False) for _ in range(REPEATS)])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        header = ["Wait", "Median (range)"]
        print_table("Waits at the command line", header, command_rows(Path(name)))
        print_table("Waits in the browser", header, browser_rows(Path(name)))


if __name__ == "__main__":
    main()
