"""Take the manual's pictures from the running app: python -m scripts.take_pictures, with the test extra installed."""

import re
import tempfile
from pathlib import Path

import pandas as pd
from playwright.sync_api import Locator, Page

from reliability.paths import DATA, ROOT
from tests.browser import actions, harness

PICTURES = ROOT / "docs" / "pictures"
HOSPITALS = {
    "Cleveland": "cad",
    "Budapest": "cad-hungary",
    "Switzerland": "cad-switzerland",
    "Long Beach": "cad-long-beach",
}
_TALL = {"width": harness.VIEWPORT["width"], "height": 1800}


def take(name: str, part: Page | Locator) -> None:
    page = part if isinstance(part, Page) else part.page
    page.mouse.move(0, 0)
    page.evaluate("document.activeElement.blur()")
    part.screenshot(path=PICTURES / f"{name}.png", animations="disabled")


def at_the_bedside(page: Page) -> None:
    actions.press(page, "Load an example")
    take("patient-page", page)
    page.set_viewport_size(_TALL)
    actions.switch_to(page, "Work-up")
    take("work-up", page.locator(".st-key-bedside"))
    actions.press(page, "New patient")
    actions.enter(page, re.compile("^Age"), "58")
    actions.pick(page, "Sex", "female")
    actions.pick(page, "Chest pain", "typical")
    actions.switch_to(page, "Next test")
    take("next-test", page.locator(".st-key-bedside"))
    actions.enter(page, "pressure", "85")
    take("red-flag", page.locator(".answer").first)


def for_a_paper(page: Page) -> None:
    tables = (pd.read_csv(DATA / f"cohorts/{file}.csv").assign(hospital=name) for name, file in HOSPITALS.items())
    page.set_viewport_size(_TALL | {"height": 900})
    actions.go_to(page, "Add your own cohort")
    actions.upload(page, "four.csv", pd.concat(tables).to_csv(index=False))
    harness.choose(page, "Column that holds the diagnosis", "diagnosis")
    take("own-cohort", page)
    actions.press(page, "Use this cohort")
    actions.go_to(page, "Ready for a journal?")
    harness.choose(page, "Column of centres", "hospital")
    actions.enter(page, "Decision threshold", "30%")
    actions.press(page, "Run the study")
    take("journal", page)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        harness.serve(Path(folder)) as app,
        harness.chromium() as browser,
        harness.new_page(browser) as page,
    ):
        actions.visit(page, app.url)
        at_the_bedside(page)
        for_a_paper(page)


if __name__ == "__main__":
    main()
