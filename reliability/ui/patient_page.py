"""One screen: the findings on one side, the answer on the other."""

import streamlit as st

from reliability.clinical.assessment import assess
from reliability.clinical.method import Method
from reliability.clinical.prepared import fields_used, is_prepared
from reliability.clinical.records import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Definition
from reliability.cohorts.encoding import usable_fields
from reliability.cohorts.patients import describe_findings, read_findings, template_csv
from reliability.errors import InputError, Problem
from reliability.ui import menu
from reliability.ui.answer_view import show_basis, show_figures, show_verdict, show_waiting
from reliability.ui.findings_form import FindingsForm, clear_patient
from reliability.ui.text import bullets, explained, plain
from reliability.ui.uploads import Upload, asking, held, hold, show_held, upload, uploaded_patients
from reliability.ui.widgets import forget, pick_settings, progress_bar, remembered

_FILE = "patient"


def patient_page(cohort: Cohort) -> None:
    form = FindingsForm(cohort.definition)
    findings_side, answer_side = st.columns([9, 11], gap="medium")
    with findings_side, st.container(key="findings", gap="xsmall"):
        _starting_points(form)
        form.draw()
    with answer_side, st.container(gap="xsmall"):
        method, epsilon, prior = pick_settings(cohort)
        with explained():
            if result := _assessment(cohort, form, method, epsilon, prior):
                show_verdict(result)
                show_figures(result)
                show_basis(result, cohort.definition.caveats)


def _assessment(
    cohort: Cohort, form: FindingsForm, method: Method, epsilon: float, prior: str | None
) -> Assessment | None:
    findings, units = form.findings, form.units
    if not findings:
        how = "Enter what is known, in any order, or load an example. Leave out what is not known: nothing is guessed."
        show_waiting("No findings yet", how)
        return None
    try:
        values = read_findings(cohort.definition, findings, units)
    except InputError as error:
        labels = {field.name: field.label for field in cohort.definition.fields}
        named = (f"{labels[each.column or '']}, '{each.value}': {each.message}" for each in error.problems)
        raise InputError(map(Problem, named)) from None
    fields = fields_used(usable_fields(cohort), values)
    if fields and method.is_slow(len(cohort), len(cohort.labels)) and not is_prepared(cohort, fields, method):
        place = st.empty()
        with place.container():
            show_waiting("Ready to calculate", "This set of findings needs a model of its own, which takes a moment.")
            if not st.button("Calculate", type="primary"):
                return None
        with place.container(), progress_bar("Learning from the cohort on these findings") as progress:
            result = assess(cohort, findings, method, epsilon, prior, units, progress)
        place.empty()
        return result
    return assess(cohort, findings, method, epsilon, prior, units)


def _starting_points(form: FindingsForm) -> None:
    examples = form.definition.examples
    with st.container(horizontal=True, gap="xsmall"):
        st.button("New patient", on_click=_new_patient)
        if examples:
            with st.popover("Examples"):
                for title, findings in examples.items():
                    st.button(plain(title), type="tertiary", on_click=_new_patient, args=(form, findings))
        with st.popover("From a file"):
            if not held(_FILE):
                upload(_FILE, "A table with one row a patient")
            offer_template(form.definition)
    if file := held(_FILE):
        with st.container(border=True, gap="xsmall"):
            show_held(_FILE, file)
            with explained(), asking(_FILE, file):
                _take_from_file(form, file)


def offer_template(definition: Definition) -> None:
    template = template_csv(definition).encode("utf-8-sig")
    st.download_button("Download the template", template, "template.csv", "text/csv", on_click="ignore")


def _new_patient(form: FindingsForm | None = None, findings: dict[str, str | float] | None = None) -> None:
    clear_patient()
    hold(_FILE, None)
    forget("patient")
    if form and findings:
        form.fill(findings)


def _take_from_file(form: FindingsForm, file: Upload) -> None:
    _, patients = uploaded_patients(_FILE, file, form.definition)
    if len(patients) > 1:
        hold(menu.PATIENT_LIST, file)
        hold(_FILE, None)
        st.switch_page(menu.PATIENT_LIST)
    bullets(patients.notes)
    if patients.problems[0]:
        raise InputError(patients.problems[0])
    name = patients.identifiers[0] if patients.identifier_column else ""
    findings = describe_findings(form.definition, patients.values[0])
    # Once for each file, so that later edits to the form are kept.
    remembered(f"upload/{_FILE}/taken", file.key, lambda: form.fill(findings, name))


def open_patient(form: FindingsForm, findings: dict[str, str | float], name: str) -> None:
    """Go to the patient page with this patient in the form."""
    _new_patient()
    form.fill(findings, name)
    st.switch_page(menu.PATIENT)
