"""One screen: the findings on one side, the answer on the other."""

from dataclasses import replace

import streamlit as st

from reliability.clinical.assessment import assess
from reliability.clinical.fitting.findings_model import Fields, is_prepared, prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import model_fields
from reliability.clinical.results import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Definition
from reliability.cohorts.patients import Entry, read_findings, template_csv
from reliability.errors import InputError
from reliability.ui import menu
from reliability.ui.parts.cohorts.second_cohort import pick_local
from reliability.ui.parts.patient.answer_view import show_answer, show_waiting
from reliability.ui.parts.patient.bedside import Patient, show_bedside
from reliability.ui.parts.patient.findings_form import FindingsForm, clear_patient
from reliability.ui.parts.patient.keeping import offer_to_keep
from reliability.ui.parts.patient.setting_picker import PickedSetting, pick_setting
from reliability.ui.parts.session import forget, session_cached
from reliability.ui.parts.text import bullets, explained, plain, write
from reliability.ui.parts.uploads import Upload, asking, held, hold, pick_file, release, show_held, uploaded_patients
from reliability.ui.parts.waiting import when_asked
from reliability.ui.parts.widgets import pick_settings
from reliability.words import listed


def patient_page(cohort: Cohort) -> None:
    form = FindingsForm(cohort.definition)
    findings_side, answer_side = st.columns([9, 11], gap="medium")
    with findings_side, st.container(key="findings", gap="xsmall"):
        _starting_points(form)
        # While a file waits, the form still holds the previous patient, who would pass for the file's.
        if not (file_waits := _file_waits(form, cohort)):
            write("Leave out what is not known. Click a choice again to clear it.", style="small")
            form.draw()
            form.draw_name()
    with answer_side, st.container(gap="xsmall"):
        top = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
        answer, more, choices = (st.container(gap="xsmall") for _ in range(3))
        ranked = pick_local(cohort)
        with top:
            setting = pick_setting(ranked or cohort)
        with choices:
            method, epsilon, prior = pick_settings(ranked or cohort, setting.name)
        with answer, explained():
            if file_waits:
                show_waiting(
                    "Nothing was taken from the file", "See to the message under its name, or remove the file."
                )
            elif ranked is None:
                show_waiting("The local patients are not ready", "See to the message below, or clear that choice.")
            elif result := _assessment(ranked, form, method, epsilon, prior, setting):
                result = replace(result, notes=(*result.notes, *form.file_notes))
                show_answer(result, form.name)
                with top:
                    offer_to_keep(cohort, result, form.name, form.patient_key)
                entered = form.patient_key, form.name, form.findings, form.units
                with more:
                    show_bedside(Patient(ranked, *entered, method, prior, setting.keywords, result))


def _assessment(
    cohort: Cohort, form: FindingsForm, method: Method, epsilon: float, prior: str | None, setting: PickedSetting
) -> Assessment | None:
    findings, units, where = form.findings, form.units, setting.keywords
    if not findings:
        how = "Enter what is known, in any order, or load an example. Nothing is guessed."
        show_waiting("No findings yet", f"{how} {form.definition.scope}")
        if example := next(iter(form.definition.examples.values()), None):
            st.button("Load an example", type="primary", on_click=_replace_patient, args=(form, Entry(example)))
        return None
    if form.problems:
        wrong = listed([form.definition.field(name).label for name in form.problems])
        show_waiting(f"Check {wrong}", "What is allowed is shown at the field. Nothing that you entered was changed.")
        return None
    fields = model_fields(cohort, read_findings(cohort.definition, findings, units), method, epsilon)
    if not _has_model(cohort, fields, method):
        return None
    return assess(cohort, findings, method, epsilon, prior, units, **where)


def _has_model(cohort: Cohort, fields: Fields, method: Method) -> bool:
    """The wait is for the model and not for the patient, so an edit meanwhile does not start it again."""
    if is_prepared(cohort, fields, method):
        return True
    card, key, is_slow = st.container(), (cohort.digest, fields, method), method.is_slow(cohort)
    # The session keeps no model: the shared cache bounds their memory.
    if when_asked(
        "model",
        key,
        lambda progress: bool(prepare(cohort, fields, method, progress=progress)),
        is_slow and key,
        "Calculate",
    ):
        return True
    with card:
        show_waiting("No answer yet", "This set of findings needs a model of its own, which takes a moment.")
    return False


def _starting_points(form: FindingsForm) -> None:
    examples = form.definition.examples

    def load_example() -> None:
        _replace_patient(form, Entry(examples[st.session_state["example"]]))

    with st.container(horizontal=True, gap="xsmall"):
        st.button("New patient", on_click=_new_patient)
        if examples:
            st.menu_button("Examples", list(examples), key="example", format_func=plain, on_click=load_example)
        # A new key for each file closes the box once it has been chosen.
        with st.popover("From a file", key=f"from a file/{id(held(form.key))}"):
            pick_file(form.key, "A table with one row a patient")
            offer_template(form.definition)


def _file_waits(form: FindingsForm, cohort: Cohort) -> bool:
    """Fill the form from its file, if it has one. True while a question or a fault stands in the way."""
    if (file := held(form.key)) is None:
        return False
    with st.container(border=True, gap="xsmall"):
        show_held(form.key, file)
        with explained(), asking(form.key, file):
            _take_from_file(form, file, cohort)
            return False
    return True


def offer_template(definition: Definition) -> None:
    template = template_csv(definition, with_hints=True).encode("utf-8-sig")
    st.download_button("Download the template", template, "template.csv", "text/csv", on_click="ignore")


def _new_patient() -> None:
    clear_patient()
    release("patient/")
    forget("patient")


def _replace_patient(form: FindingsForm, entry: Entry, name: str = "") -> None:
    hold(form.key, None)
    forget("patient")
    form.fill(entry, name)


def _take_from_file(form: FindingsForm, file: Upload, cohort: Cohort) -> None:
    _, patients = uploaded_patients(form.key, file, cohort)
    if len(patients) > 1:
        hold(menu.PATIENT_LIST, file)
        hold(form.key, None)
        st.switch_page(menu.PATIENT_LIST)
    bullets(patients.notes)
    entry = patients.entries[0]
    if not entry.findings and not entry.unread:
        raise InputError(patients.problems[0])
    # Once for each file, so that later edits to the form are kept.
    session_cached(f"upload/{form.key}/taken", file.key, lambda: form.fill(entry, patients.name(0)))


def open_patient(form: FindingsForm, entry: Entry, name: str) -> None:
    """Go to the patient page with this patient in the form."""
    _replace_patient(form, entry, name)
    st.switch_page(menu.PATIENT)
