"""Twenty users edit CAD patients on one server on loopback, while another runs one study after another.

Afterwards each answer is checked against the library's for that user's patient at that moment.
"""

import argparse
import asyncio
import random
import re
import tempfile
import time
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np
import psutil

from benchmarks.headless_user import Screen, headless_user
from benchmarks.timing import print_table
from reliability import assess, load_cohort
from reliability.clinical.steps import fields_by_step
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.patients import describe_findings
from reliability.paths import DATA
from reliability.reports.patient.figure_words import cards
from reliability.reports.patient.verdict_words import verdict
from tests.browser import harness

USERS = 20
PAUSE_SECONDS = (2.0, 5.0)
EDITS_PER_PATIENT = 10
STUDY_SOURCE, STUDY_TITLE, STUDY_PATIENTS = "wdbc", "A study", 500
MEMORY_SAMPLES = 10
GRACE_SECONDS = 120


@dataclass(frozen=True)
class Edit:
    findings: dict[str, str]
    model: str
    screen: Screen

    @property
    def answer_seconds(self) -> float:
        return next((at for html, at in self.screen.html if 'class="answer' in html), np.inf)


def typed_findings(cohort: Cohort, draw: random.Random) -> dict[str, str]:
    """A patient of the cohort, as a user would type them."""
    findings = describe_findings(cohort.definition, cohort.values[draw.randrange(len(cohort))])
    return {name: value if isinstance(value, str) else f"{value:g}" for name, value in findings.items()}


def new_patient(cohort: Cohort, draw: random.Random) -> dict[str, str]:
    """Worked up to some step. One typed finding in ten is missing, so new models keep being needed."""
    fields = [cohort.definition.fields[index] for index in draw.choice(list(fields_by_step(cohort).values()))]
    known = {field.name for field in fields if field.levels or draw.random() > 0.1}
    return {name: value for name, value in typed_findings(cohort, draw).items() if name in known}


async def clinician(url: str, number: int, end: float) -> list[Edit]:
    cohort, draw, edits = load_cohort("cad"), random.Random(number), []
    model = "rvm" if number % 4 == 0 else "svm"
    await asyncio.sleep(draw.uniform(0, PAUSE_SECONDS[1]))
    async with headless_user(url) as user:
        while time.monotonic() < end:
            if len(edits) % EDITS_PER_PATIENT == 0:
                user.entered.clear()
                await user.run((await user.run()).buttons["New patient"])
                user.select("model", model.upper())
                findings = new_patient(cohort, draw)
            else:
                name = draw.choice(list(findings))
                findings = findings | {name: typed_findings(cohort, draw).get(name, findings[name])}
            for name, value in findings.items():
                (user.select if name in user.segments else user.enter)(name, value)
            edits.append(Edit(findings, model, await user.run_to_the_end()))
            await asyncio.sleep(draw.uniform(*PAUSE_SECONDS))
    return edits


def write_study_cohort(folder: Path, seed: int) -> None:
    """Other rows each time, so that no study finds its models ready."""
    header, *rows = (DATA / f"cohorts/{STUDY_SOURCE}.csv").read_text("utf-8").splitlines()
    sample = random.Random(seed).sample(rows, STUDY_PATIENTS)
    (folder / f"{STUDY_SOURCE}.csv").write_text("\n".join([header, *sample]), "utf-8")
    definition = (DATA / f"cohorts/{STUDY_SOURCE}.toml").read_text("utf-8")
    if not (folder / "study.toml").exists():
        (folder / "study.toml").write_text(re.sub("(?m)^title = .*", f'title = "{STUDY_TITLE}"', definition), "utf-8")


async def researcher(url: str, folder: Path, end: float) -> list[Screen]:
    """The screen at the end of each study that finishes in time."""
    studies: list[Screen] = []
    async with headless_user(url, "measures") as user:
        user.enter("cohort", STUDY_TITLE)
        while True:
            write_study_cohort(folder, len(studies))
            screen = await user.run((await user.run()).buttons["Run the study"])
            while "Cancel" in screen.buttons:
                if time.monotonic() > end:
                    await user.run(screen.buttons["Cancel"])
                    return studies
                await asyncio.sleep(0.5)
                screen = await user.run()
            studies.append(screen)
            if time.monotonic() > end:
                return studies


async def memory(pid: int, seconds: float) -> list[float]:
    server, samples = psutil.Process(pid), []
    for _ in range(MEMORY_SAMPLES):
        await asyncio.sleep(seconds / MEMORY_SAMPLES)
        samples.append(sum(process.memory_info().rss for process in [server, *server.children()]) / 1e6)
    return samples


async def load(app: harness.App, seconds: float) -> tuple[list[Edit], list[Screen], list[float]]:
    async with asyncio.timeout(seconds + GRACE_SECONDS):
        # A server that has been up for a while has its solvers compiled.
        async with headless_user(app.url, "cohort"):
            end = time.monotonic() + seconds
        studies, samples, *edits = await asyncio.gather(
            researcher(app.url, app.data, end),
            memory(app.pid, seconds),
            *(clinician(app.url, number, end) for number in range(USERS)),
        )
    return [edit for own in edits for edit in own], studies, samples


def shows(screen: Screen, edit: Edit) -> bool:
    """Whether the screen has the library's verdict and figures for this edit's patient."""
    result = assess(load_cohort("cad"), edit.findings, edit.model)
    expected = [verdict(result).headline, *(part for each in cards(result) for part in (each.value, each.detail))]
    html = "".join(html for html, _ in screen.html)
    return all(f">{escape(text)}<" in html for text in expected if text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as name:
        cohorts = Path(name, "data")
        cohorts.mkdir()
        write_study_cohort(cohorts, seed=0)
        with harness.serve(Path(name), environment={"HEDGEDX_COHORTS": str(cohorts)}) as app:
            edits, studies, samples = asyncio.run(load(app, seconds))
        logged = app.log.read_text().count("Uncaught")

    screens = [*studies, *(edit.screen for edit in edits)]
    errors = logged + sum(s.exceptions + sum('class="problem"' in html for html, _ in s.html) for s in screens)
    wrong = sum(not shows(edit.screen, edit) for edit in edits)
    swapped = sum(shows(edit.screen, edits[at - len(edits) // 2]) for at, edit in enumerate(edits))
    waits = np.array([edit.answer_seconds for edit in edits])
    print_table(
        f"{USERS} users for {seconds:g} s, while another runs studies",
        ["Measure", "Result"],
        [
            ["Edits", len(edits)],
            [f"Comparisons of all measures finished meanwhile, each on {STUDY_PATIENTS} patients", len(studies)],
            ["Errors", errors],
            ["Answers that are not the library's for that patient", wrong],
            ["Answers that would pass for another user's patient (a check of the check)", swapped],
            ["Answers within 2 s", f"{np.mean(waits <= 2):.1%}"],
            [
                "Wait: median, 95th percentile, longest",
                "{:.2f}, {:.2f}, {:.2f} s".format(*np.percentile(waits, [50, 95, 100], method="higher")),
            ],
            ["Whole page: 95th percentile", f"{np.percentile([edit.screen.seconds for edit in edits], 95):.2f} s"],
            [
                f"Server's memory every {seconds / MEMORY_SAMPLES:g} s, MB",
                ", ".join(f"{mb:.0f}" for mb in samples),
            ],
        ],
    )
    if errors or wrong:
        raise SystemExit("The server gave errors or wrong answers.")


if __name__ == "__main__":
    main()
