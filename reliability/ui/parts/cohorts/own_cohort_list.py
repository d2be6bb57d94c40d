"""The user's own cohorts: renaming, keeping, sharing and removing them."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from reliability.errors import InputError
from reliability.server.access import is_shared
from reliability.ui.parts.cohorts import cohort_picker
from reliability.ui.parts.cohorts.cohort_picker import OfferedCohort
from reliability.ui.parts.store_switch import needed_store
from reliability.ui.parts.text import heading, plain, show_error, write
from reliability.words import counted

_FAULT = "own cohorts/fault"


def list_own_cohorts() -> None:
    if own := [entry for entry in cohort_picker.entries().values() if entry.is_mine]:
        heading("Your cohorts")
    if fault := st.session_state.pop(_FAULT, None):
        show_error(fault)
    for entry in own:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _row(entry)


def _row(entry: OfferedCohort) -> None:
    key, title, cohort = entry.name, entry.definition.title, entry.load()
    box = f"title/{key}/{title}"

    def rename() -> None:
        cohort_picker.rename_own_cohort(key, st.session_state[box].strip() or title)

    label = plain(
        f"Title of the cohort from {entry.definition.table or 'follow-up'}, with {counted(len(cohort), 'patient')}"
    )
    st.text_input(label, title, key=box, on_change=partial(_attempt, rename), max_chars=80, width=480)
    remove = partial(_attempt, partial(cohort_picker.remove_own_cohort, key))
    if entry.saved is None:
        st.button(plain(f"Remove '{title}'"), key=f"remove/{key}", on_click=remove)
        # A copy of the follow-up's patients would outlive their deletion.
        if cohort.filed_under is None:
            with st.popover("Keep it after a reload", key=f"save/{key}"):
                if needed_store(key):
                    write("Its findings and diagnoses go into the store. Its identifiers do not.")
                    keep = partial(_attempt, partial(cohort_picker.save_own_cohort, key))
                    st.button("Keep this cohort", key=f"save/{key}/now", type="primary", on_click=keep)
        return
    with st.popover(plain(f"Remove '{title}'"), key=f"remove/{key}"):
        write("Patients who were kept for follow-up with it stay in the store.")
        st.button("Delete it from the store for good", key=f"remove/{key}/now", on_click=remove)
    write("Kept in the store.", style="small")
    if is_shared():
        share = partial(_attempt, partial(cohort_picker.share_own_cohort, key, not entry.saved.shared))
        st.toggle("Share with every user", entry.saved.shared, key=f"share/{key}/{entry.saved.shared}", on_change=share)


def _attempt(change: Callable[[], None]) -> None:
    try:
        change()
    except InputError as error:
        st.session_state[_FAULT] = error
