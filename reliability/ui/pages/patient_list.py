"""Many patients from a file, as a sortable table with exports."""

from functools import partial

import pandas as pd
import streamlit as st

from reliability.clinical.assessment import assess_list
from reliability.clinical.results import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.reports.patient.patient_list import AssessedList
from reliability.reports.report import ReportTable
from reliability.ui import menu
from reliability.ui.pages.patient import offer_template, open_patient
from reliability.ui.parts.cohorts.second_cohort import pick_local
from reliability.ui.parts.patient.findings_form import FindingsForm
from reliability.ui.parts.patient.keeping import offer_to_keep_all
from reliability.ui.parts.patient.setting_picker import pick_setting
from reliability.ui.parts.session import session_cached
from reliability.ui.parts.text import bullets, explained, heading, write
from reliability.ui.parts.uploads import asking, show_reading, upload, uploaded_patients
from reliability.ui.parts.waiting import when_asked
from reliability.ui.parts.widgets import pick_settings
from reliability.words import counted

_FILE = menu.PATIENT_LIST
_RESULTS = f"upload/{_FILE}/results"
_MOST_LISTED = 50
_FORMATS = {"percent": "%.1f%%", "fine": "%.6f"}


def list_page(cohort: Cohort) -> None:
    top, choices = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    if (ranked := pick_local(cohort)) is None:
        return
    cohort = ranked
    with top:
        setting = pick_setting(cohort)
    with choices:
        method, epsilon, prior = pick_settings(cohort, setting.name)
    file = upload(_FILE, "A table with one row a patient. Leave a cell empty where a finding is not known.")
    if file is None:
        offer_template(cohort.definition)
        return
    with explained(), asking(_FILE, file):
        table, patients = uploaded_patients(_FILE, file, cohort)
        bullets(patients.notes)
        with st.expander("The first rows, as read"):
            show_reading(table, ())
        key = (file.key, cohort.digest, method, epsilon, prior, setting)
        assessed = when_asked(
            _RESULTS,
            key,
            lambda progress: AssessedList(
                cohort, patients, assess_list(cohort, patients, method, epsilon, prior, progress, **setting.keywords)
            ),
            slow_part=method.is_slow(cohort) and (file.key, cohort.digest, method),
            button=f"Assess {counted(len(patients), 'patient')}",
            doing=f"Assessing {counted(len(patients), 'patient')}",
        )
        if assessed:
            _show_results(assessed, f"list/{hash(key)}")


def _show_results(assessed: AssessedList, key: str) -> None:
    answered = [result for result in assessed.results if isinstance(result, Assessment)]
    reliable, refusals = sum(result.reliable for result in answered), assessed.refusals
    flagged = sum(bool(result.flags) for result in answered)
    counts = f"Assessed: {len(answered):,}. Reliable: {reliable:,}. Refused: {len(refusals):,}."
    write(f"{counts} With a red flag: {flagged:,}." if flagged else counts, style="title")
    write(assessed.conditions, style="small")
    table = session_cached(f"{_RESULTS}/overview", key, assessed.overview)
    frame = _sorted(table)
    # Positions stand for the column names, since the user's identifier column may share a name with one of ours.
    settings = {
        str(position): st.column_config.NumberColumn(column.name, format=_FORMATS[column.kind])
        if column.kind in _FORMATS
        else st.column_config.Column(column.name)
        for position, column in enumerate(table.columns)
    }
    chosen = st.dataframe(
        frame,
        column_config=settings,
        hide_index=True,
        placeholder="",
        key=key,
        on_select="rerun",
        selection_mode="single-row",
        alt="The assessed patients",
    )
    for position in chosen.selection.rows:
        _open(assessed, int(frame.index[position]))
    with st.container(horizontal=True):
        for kind in ("csv", "xlsx", "json"):
            content = partial(assessed.export, kind)
            st.download_button(f"Download {kind.upper()}", content, f"assessments.{kind}", on_click="ignore")
        offer_to_keep_all(assessed, key)
    for title, lines in (("Refused rows", refusals), ("Notes", assessed.notes)):
        if lines:
            heading(title)
            bullets([*lines[:_MOST_LISTED], *["The exports list the rest."] * (len(lines) > _MOST_LISTED)])


def _sorted(table: ReportTable) -> pd.DataFrame:
    """By controls of our own: the grid forgets its order when a patient is opened."""
    names = list(dict.fromkeys(column.name for column in table.columns))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        by = st.selectbox(
            "Sort by",
            names,
            index=None,
            placeholder="the file's order",
            key=f"list order/{'/'.join(names)}",
            persist_state="session",
            width=260,
        )
        falling = st.toggle("Highest first", key="list order/falling", persist_state="session")
        write("Tick a row to open that patient.", style="small")
    frame = pd.DataFrame(table.rows, columns=list(map(str, range(len(table.columns)))))
    for position, column in enumerate(table.columns):
        if column.kind == "percent":
            frame[str(position)] = (100 * frame[str(position)].astype(float)).round(1)
    if by is None:
        return frame
    position = [column.name for column in table.columns].index(by)
    return frame.sort_values(str(position), ascending=not falling, kind="stable")


def _open(assessed: AssessedList, position: int) -> None:
    patients = assessed.patients
    if (entry := patients.entries[position]).findings or entry.unread:
        open_patient(FindingsForm(assessed.cohort.definition), entry, assessed.name(position))
    else:
        write(f"This row cannot be opened. {' '.join(map(str, patients.problems[position]))}")
