"""What lies under one patient's answer. Nothing is computed until it is opened, and then only that."""

import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st

from reliability.arrays import Floats
from reliability.clinical.context import SIMULATED
from reliability.clinical.fitting.findings_model import is_prepared
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import model_fields
from reliability.clinical.next_test import next_test_models, next_tests
from reliability.clinical.reasons import reasons, what_if
from reliability.clinical.results import Assessment
from reliability.clinical.steps import has_work_up
from reliability.clinical.work_up import work_up, work_up_models
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.patients import read_findings
from reliability.errors import InputError, Problem
from reliability.parallel import Progress
from reliability.reports.patient.next_test import next_test_report
from reliability.reports.patient.reasons import reasons_report, what_if_table
from reliability.reports.patient.work_up import work_up_report
from reliability.reports.patient_text import note_text
from reliability.reports.report import Chart, Report
from reliability.server.sign_in import gated_fragment
from reliability.ui.parts.patient.answer_view import show_checks
from reliability.ui.parts.patient.choices import NOT_KNOWN, pick_level
from reliability.ui.parts.report_view import show_chart, show_table
from reliability.ui.parts.session import Result, session_cached
from reliability.ui.parts.text import bullets, explained, plain, write
from reliability.ui.parts.waiting import when_asked

_EDIT_IN_FLIGHT = 0.4
"""Seconds. The click on the PDF's button also sends whatever was being typed, and that must arrive first."""


@dataclass(frozen=True)
class Patient:
    """As entered, with the answer."""

    cohort: Cohort
    key: str
    name: str
    findings: Mapping[str, str]
    units: Mapping[str, str]
    method: Method
    prior: str | None
    setting: Mapping[str, Any]
    result: Assessment

    @property
    def keywords(self) -> dict[str, Any]:
        return {"model": self.method, "epsilon": self.result.epsilon, "units": self.units, **self.setting}

    def values(self, changes: Mapping[str, object] | None = None) -> Floats:
        return read_findings(self.cohort.definition, {**self.findings, **(changes or {})}, self.units)

    def computed(
        self, compute: Callable[[Progress], Result], what: str, models: Iterable[tuple[int, ...]], *more: Hashable
    ) -> Result | None:
        """For exactly this patient and these settings, once the `models` that it needs are at hand or asked for."""
        cohort, method = self.cohort, self.method
        is_slow = method.is_slow(cohort)
        missing = tuple(fields for fields in models if is_slow and not is_prepared(cohort, fields, method))
        key = (cohort.digest, self.prior, repr(self.keywords), tuple(self.findings.items()), *more)
        slow_part = missing and (cohort.digest, method, missing)
        return when_asked(f"patient/{what}", key, compute, slow_part, f"Calculate the {what}")


@gated_fragment()
def show_bedside(patient: Patient) -> None:
    views: dict[str, Callable[[Patient], None]] = {"Checks": _checks}
    views |= {"Work-up": _work_up, "Next test": _next_test} if has_work_up(patient.cohort) else {}
    views |= {"Reasons": _reasons, "What if": _what_if, "Notes and PDF": _take_away}
    with st.container(key="views"):
        chosen = st.segmented_control(
            "More on this patient",
            list(views),
            key=f"bedside/{len(views)}",
            label_visibility="collapsed",
            persist_state="session",
            width="stretch",
            wrap=True,
        )
    if chosen:
        with st.container(border=True, gap="xsmall", key="bedside"), explained():
            if patient.result.simulated:
                write(SIMULATED, style="small")
            if patient.result.unlike_cohort:
                write("This patient is unlike anyone in the cohort: do not rely on what follows.", style="title")
            views[chosen](patient)


def _show(report: Report) -> None:
    """In one column, however wide."""
    write(*report.summary)
    for part in report.parts:
        show_chart(part) if isinstance(part, Chart) else show_table(part)


def _checks(patient: Patient) -> None:
    show_checks(patient.result, patient.cohort.definition.caveats)


def _work_up(patient: Patient) -> None:
    cohort = patient.cohort
    foreseen = work_up_models(cohort, patient.values(), patient.method, patient.result.epsilon)
    steps = patient.computed(
        lambda progress: work_up(cohort, patient.findings, prior=patient.prior, progress=progress, **patient.keywords),
        "work-up",
        [fields for looks in foreseen.values() for fields in looks.values()],
    )
    if steps is None:
        write("Each step needs a model of its own, which takes a moment.", style="small")
    else:
        _show(work_up_report(steps))


def _next_test(patient: Patient) -> None:
    cohort, result = patient.cohort, patient.result
    models = next_test_models(cohort, patient.values(), patient.method, result.epsilon)
    tests = patient.computed(
        lambda progress: next_tests(
            cohort, patient.findings, prior=patient.prior, progress=progress, **patient.keywords
        ),
        "next test",
        () if result.reliable else models.values(),
    )
    if tests is None:
        write("Each step not done needs a model of its own, which takes a moment.", style="small")
    else:
        _show(next_test_report(tests, result))


def _reasons(patient: Patient) -> None:
    cohort = patient.cohort
    found = patient.computed(
        lambda progress: reasons(cohort, patient.findings, progress=progress, **patient.keywords), "reasons", ()
    )
    if found:
        _show(reasons_report(cohort.definition, found))


def _what_if(patient: Patient) -> None:
    cohort, entered, definition = patient.cohort, patient.result, patient.cohort.definition
    write("Suppose that some findings were different. The entered patient, the notes and the PDF do not change.")
    names = st.multiselect(
        "Findings to suppose different",
        [field.name for field in definition.fields],
        format_func=lambda name: definition.field(name).label,
        placeholder="Choose findings",
        key=f"what-if/{patient.key}",
        persist_state="session",
    )
    with st.container(horizontal=True, gap="xsmall"):
        changes = {name: _supposed(definition.field(name), patient) for name in names}
    if not (changes := {name: value for name, value in changes.items() if value != patient.findings.get(name)}):
        return
    try:
        values = patient.values(changes)
    except InputError as error:
        named = (
            f"{definition.field(each.column or '').label}, '{each.value}': {each.message}" for each in error.problems
        )
        raise InputError(map(Problem, named)) from None
    supposed = patient.computed(
        lambda progress: what_if(
            cohort, patient.findings, changes, prior=patient.prior, progress=progress, **patient.keywords
        ),
        "hypothetical answer",
        [model_fields(cohort, values, patient.method, entered.epsilon)],
        tuple(changes.items()),
    )
    if supposed:
        show_table(what_if_table(definition, entered, supposed))
        bullets(f"Hypothetical: {note}" for note in supposed.notes if note not in entered.notes)


def _supposed(field: Field, patient: Patient) -> str | None:
    """Starts as the entered value, in its unit, and again whenever that is edited."""
    entered, unit = patient.findings.get(field.name), patient.units.get(field.name, field.unit)
    label = plain(f"What if {field.label} ({unit}) were" if unit else f"What if {field.label} were")
    key = f"what-if/{patient.key}/{field.name}/{entered}/{unit}"
    st.session_state.setdefault(key, entered if field.levels else entered or "")
    if field.levels:
        return pick_level(field, label, key)
    typed = st.text_input(
        label, key=key, placeholder=NOT_KNOWN, autocomplete="off", live=True, persist_state="session", width=280
    )
    return (typed or "").strip() or None


def _take_away(patient: Patient) -> None:
    latest = session_cached("patient/to print", None, dict[str, Patient])
    latest["patient"] = patient

    def pdf() -> bytes:
        # The PDF library takes a while to import, and most answers are never printed.
        from reliability.reports.patient_pdf import patient_pdf

        time.sleep(_EDIT_IN_FLIGHT)
        return patient_pdf(latest["patient"].cohort, latest["patient"].result, latest["patient"].name)

    # The file's name is part of its address, so it holds nothing of the patient.
    st.download_button("Download a one-page PDF", pdf, "hedgedx-report.pdf", "application/pdf", on_click="ignore")
    write("For the notes: copy the text with the button in its corner.", style="small")
    st.code(note_text(patient.cohort, patient.result, patient.name), language=None, wrap_lines=True)
