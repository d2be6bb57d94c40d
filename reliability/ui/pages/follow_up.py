"""Who is waiting for a diagnosis; entering, correcting and deleting."""

import pandas as pd
import streamlit as st

from reliability.cohorts.cohort import Cohort
from reliability.records.follow_up import FollowUp, counts_by_cohort
from reliability.records.outcomes_file import CONFIRMED, REFERENCE, outcome_rows
from reliability.reports.clinic.sheets import answer_words, records_sheet, waiting_sheet, when
from reliability.reports.files import csv_bytes, xlsx_bytes
from reliability.reports.patient_text import finding_texts
from reliability.server.access import is_shared
from reliability.ui.parts.store_switch import needed_store
from reliability.ui.parts.text import bullets, explained, heading, plain, write
from reliability.ui.parts.uploads import asking, hold, upload
from reliability.words import counted, listed

_FILE, _DONE, _FOUND = "confirmed diagnoses", "follow-up/done", "follow-up/reference"
_MOST_SHOWN = 1_000


def follow_up_page(cohort: Cohort) -> None:
    if (store := needed_store("follow-up")) is None:
        return
    follow_up = FollowUp(store, cohort)
    if done := st.session_state.pop(_DONE, None):
        write(done, style="title")
    waiting_side, patient_side = st.columns(2, gap="medium")
    with waiting_side, explained():
        _waiting(follow_up)
    with patient_side:
        with explained():
            _one_patient(follow_up)
        with explained():
            _from_file(follow_up)
    heading("Everything that is kept")
    whose = "every user's" if is_shared() and store.sees_all_records else "your"
    with explained():
        counts = "; ".join(f"{count:,} with {name}" for name, count in counts_by_cohort(store).items())
        write(
            f"These are {whose} patients, with every cohort: {counts or 'none'}. They are in {store.path}.",
            style="small",
        )
    with st.container(horizontal=True):
        for kind, build in (("csv", csv_bytes), ("xlsx", xlsx_bytes)):
            content = lambda build=build: build(*records_sheet(store))  # noqa: E731
            st.download_button(f"Download {kind.upper()}", content, f"follow-up.{kind}", on_click="ignore")


def _done(words: str) -> None:
    st.session_state[_DONE] = words
    st.rerun()


def _waiting(follow_up: FollowUp) -> None:
    waiting = follow_up.waiting()
    heading(f"Waiting for a diagnosis: {len(waiting):,}")
    if not waiting:
        write("Keep a patient with the button beside the setting, on the page One patient.")
        return
    header, rows = waiting_sheet(waiting[:_MOST_SHOWN])
    key = f"waiting/{hash(tuple(each.reference for each in waiting[:_MOST_SHOWN]))}"

    def open_chosen() -> None:
        for position in st.session_state[key].selection.rows:
            st.session_state[_FOUND] = waiting[position].reference

    more = f" The {_MOST_SHOWN:,} who have waited longest are shown." * (len(waiting) > _MOST_SHOWN)
    write(f"Tick a row to enter its diagnosis.{more}", style="small")
    frame = pd.DataFrame(rows, columns=header).drop(columns=CONFIRMED).rename(columns=str.capitalize)
    st.dataframe(
        frame, hide_index=True, key=key, on_select=open_chosen, selection_mode="single-row", alt="Who is waiting"
    )
    st.download_button(
        "Download this list, to fill in", lambda: xlsx_bytes(*waiting_sheet(waiting)), "waiting.xlsx", on_click="ignore"
    )


def _one_patient(follow_up: FollowUp) -> None:
    heading("One patient")
    if not (reference := st.text_input("Reference", key=_FOUND, autocomplete="off").strip()):
        return
    with explained():
        _record(follow_up, reference)
    with st.popover("Delete", key=f"delete/{reference}"):
        write("Every record under this reference is removed for good, with any cohort. Backups are not changed.")
        is_deleted = st.button("Delete this patient")
    if is_deleted:
        count = follow_up.store.delete(reference, of_any_user=is_shared())
        del st.session_state[_FOUND]
        _done(f"{counted(count, 'record')} deleted.")


def _record(follow_up: FollowUp, reference: str) -> None:
    kept, answer, log = follow_up.find(reference)
    definition = follow_up.cohort.definition
    findings = {name: value for name, value in (answer["findings"] | answer["bounds"]).items() if definition.find(name)}
    write(f"{answer_words(kept)}. Still possible: {listed(answer['prediction_set']) or 'none fitted'}.", style="title")
    bullets(
        [
            f"Kept on {when(kept.kept_at)} by {kept.kept_by}.",
            "; ".join(finding_texts(definition, findings, answer["units"])),
            *(f"Red flag: {flag}" for flag in answer["flags"]),
            *(f"Entered as {each.outcome} on {when(each.entered_at)} by {each.entered_by}." for each in log),
        ]
    )
    verb = "Correct" if kept.outcome else "Confirm"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = st.pills("Confirmed diagnosis", follow_up.cohort.labels, format_func=plain, key=f"outcome of/{kept}")
        is_entered = st.button(verb, type="primary", disabled=label in (None, kept.outcome))
    if is_entered and label:
        follow_up.confirm({reference: label}, correct=kept.outcome is not None)
        _done(f"{kept.reference}: {label} was entered.")


def _from_file(follow_up: FollowUp) -> None:
    heading("Many, from a file")
    if (file := upload(_FILE, f"A table with the columns '{REFERENCE}' and '{CONFIRMED}'")) is None:
        return
    with asking(_FILE, file):
        rows = outcome_rows(table := file.table(_FILE, [REFERENCE]), follow_up.cohort.definition)
        bullets([f"Rows with no diagnosis, to be passed over: {len(table) - len(rows):,}."] * (len(rows) < len(table)))
        correct = st.checkbox("Change diagnoses that were confirmed before")
        if st.button(f"Enter the {len(rows):,} in this file", type="primary"):
            entered = follow_up.confirm_rows(rows, correct)
            hold(_FILE, None)
            _done(f"Diagnoses entered: {entered:,}.")
