"""What lies under one patient's answer. Nothing is computed until it is opened, and then only that."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import streamlit as st

from reliability.arrays import Floats
from reliability.clinical.context import SIMULATED
from reliability.clinical.findings_model import is_prepared
from reliability.clinical.method import Method
from reliability.clinical.next_test import next_test_models, next_tests
from reliability.clinical.reasons import reasons, what_if
from reliability.clinical.records import Assessment
from reliability.clinical.routing import model_fields
from reliability.clinical.steps import has_work_up
from reliability.clinical.work_up import work_up, work_up_models
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Field
from reliability.cohorts.patients import read_findings
from reliability.parallel import Progress
from reliability.reports.patient_text import note_text
from reliability.reports.reasons import reasons_report, what_if_table
from reliability.reports.report import Chart, Report
from reliability.reports.work_up import next_test_report, work_up_report
from reliability.ui.parts.answer_view import show_figures
from reliability.ui.parts.report_view import show_chart, show_table
from reliability.ui.parts.text import bullets, explained, plain, write
from reliability.ui.parts.waiting import when_asked
from reliability.ui.parts.widgets import Result

_FIGURES = "Figures"


@dataclass(frozen=True)
class _Patient:
    cohort: Cohort
    result: Assessment
    method: Method
    prior: str | None
    name: str

    def values(self, changes: Mapping[str, object] | None = None) -> Floats:
        return read_findings(self.cohort.definition, {**self.result.findings, **(changes or {})})

    def computed(
        self, compute: Callable[[Progress], Result], what: str, models: Iterable[tuple[int, ...]], *more: Hashable
    ) -> Result | None:
        """For exactly this patient and these settings, once the `models` that it needs are at hand or asked for."""
        cohort, method = self.cohort, self.method
        is_slow = method.is_slow(cohort)
        missing = tuple(fields for fields in models if is_slow and not is_prepared(cohort, fields, method))
        key = (cohort.digest, method, self.prior, self.result.epsilon, tuple(self.result.findings.items()), *more)
        slow_part = missing and (cohort.digest, method, missing)
        return when_asked(f"patient/{what}", key, compute, slow_part, f"Calculate the {what}")


@st.fragment
def show_bedside(cohort: Cohort, result: Assessment, method: Method, prior: str | None, name: str) -> None:
    views = {"Work-up": _work_up, "Next test": _next_test} if has_work_up(cohort) else {}
    views |= {"Reasons": _reasons, "What if": _what_if, "Notes and PDF": _take_away}
    chosen = st.segmented_control(
        "More on this patient",
        [_FIGURES, *views],
        default=_FIGURES,
        required=True,
        key=f"bedside/{len(views)}",
        label_visibility="collapsed",
        persist_state="session",
        width="stretch",
    )
    if chosen == _FIGURES:
        show_figures(result)
    else:
        with st.container(border=True, gap="xsmall", key="bedside"), explained():
            if result.simulated:
                write(SIMULATED, style="small")
            if result.unlike_cohort:
                write("This patient is unlike anyone in the cohort: do not rely on what follows.", style="title")
            views[chosen](_Patient(cohort, result, method, prior, name))


def _show(report: Report) -> None:
    """In one column, however wide."""
    write(*report.summary)
    for part in report.parts:
        show_chart(part) if isinstance(part, Chart) else show_table(part)


def _work_up(patient: _Patient) -> None:
    cohort, findings, method, epsilon = patient.cohort, patient.result.findings, patient.method, patient.result.epsilon
    foreseen = work_up_models(cohort, patient.values(), method, epsilon)
    steps = patient.computed(
        lambda progress: work_up(cohort, findings, method, epsilon, patient.prior, progress),
        "work-up",
        [fields for looks in foreseen.values() for fields in looks.values()],
    )
    if steps is None:
        write("Each step needs a model of its own, which takes a moment.", style="small")
    else:
        _show(work_up_report(steps))


def _next_test(patient: _Patient) -> None:
    cohort, result = patient.cohort, patient.result
    models = next_test_models(cohort, patient.values(), patient.method, result.epsilon)
    tests = patient.computed(
        lambda progress: next_tests(cohort, result.findings, patient.method, result.epsilon, progress),
        "next test",
        models.values() if len(result.prediction_set) != 1 else (),
    )
    if tests is None:
        write("Each step not done needs a model of its own, which takes a moment.", style="small")
    else:
        _show(next_test_report(tests, result.too_few_to_rule_out))


def _reasons(patient: _Patient) -> None:
    cohort, result = patient.cohort, patient.result
    compute = partial(reasons, cohort, result.findings, patient.method, epsilon=result.epsilon)
    if found := patient.computed(compute, "reasons", ()):
        _show(reasons_report(cohort.definition, found))


def _what_if(patient: _Patient) -> None:
    cohort, entered, definition = patient.cohort, patient.result, patient.cohort.definition
    write("Suppose that some findings were different. The entered patient, the notes and the PDF do not change.")
    prefix = f"what-if/{cohort.digest}"
    names = st.multiselect(
        "Findings to suppose different",
        [field.name for field in definition.fields],
        format_func=lambda name: definition.field(name).label,
        placeholder="Choose findings",
        key=prefix,
    )
    with st.grid(2, min_column_width=200, gap="xsmall"):
        changes = {name: _supposed(definition.field(name), entered.findings.get(name), prefix) for name in names}
    changes = {name: value for name, value in changes.items() if value != entered.findings.get(name)}
    if not changes:
        return
    supposed = patient.computed(
        lambda progress: what_if(
            cohort, entered.findings, changes, patient.method, entered.epsilon, patient.prior, progress
        ),
        "hypothetical answer",
        [model_fields(cohort, patient.values(changes), patient.method, entered.epsilon)],
        tuple(changes.items()),
    )
    if supposed:
        show_table(what_if_table(definition, entered, supposed))
        bullets(f"Hypothetical: {note}" for note in supposed.notes if note not in entered.notes)


def _supposed(field: Field, entered: str | float | None, prefix: str) -> str | float | None:
    """Starts as the entered value, and again whenever that is edited."""
    label = plain(f"What if {field.label} ({field.unit}) were" if field.unit else f"What if {field.label} were")
    key = f"{prefix}/{field.name}/{entered}"
    if field.levels:
        index = None if entered is None else field.levels.index(str(entered))
        options = [*field.levels, None] if entered else field.levels
        return st.selectbox(label, options, index, lambda level: level or "not known", key, placeholder="not known")
    start = "" if entered is None else f"{entered:.6g}"
    typed = st.text_input(label, start, key=key, placeholder="not known", autocomplete="off", live=True)
    return entered if typed == start else typed.strip() or None


def _take_away(patient: _Patient) -> None:
    def pdf() -> bytes:
        # The PDF library takes a while to import, and most answers are never printed.
        from reliability.reports.patient_pdf import patient_pdf

        return patient_pdf(patient.cohort, patient.result, patient.name)

    # The file's name is part of its address, so it holds nothing of the patient.
    st.download_button("Download a one-page PDF", pdf, "hedgedx-report.pdf", "application/pdf", on_click="ignore")
    write("For the notes: point at the text, and copy it with the button in its corner.", style="small")
    st.code(note_text(patient.cohort, patient.result, patient.name), language=None, wrap_lines=True)
