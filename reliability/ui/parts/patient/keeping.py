"""Keeping the patient who is on the screen for follow-up."""

import streamlit as st

from reliability.clinical.results import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.records.follow_up import FollowUp
from reliability.reports.patient.patient_list import AssessedList
from reliability.ui import menu
from reliability.ui.parts.store_switch import needed_store
from reliability.ui.parts.text import explained, write
from reliability.words import counted


def offer_to_keep(cohort: Cohort, result: Assessment, name: str, patient_key: str) -> None:
    box = st.popover("Keep for follow-up", key=f"keep/{patient_key}", on_change="rerun")
    with box:
        if not box.open or (store := needed_store("patient")) is None:
            return
        with st.form(f"keep/{patient_key}/form", border=False):
            label = "Reference, by which you will find this patient again"
            reference = st.text_input(label, name, autocomplete="off", key=f"keep/{patient_key}/{name}")
            is_asked = st.form_submit_button("Keep the findings and this answer", type="primary")
        if is_asked:
            with explained():
                FollowUp(store, cohort.alone).keep(reference, result)
                write(f"Kept as '{reference.strip()}'.", style="title")
                st.page_link(menu.FOLLOW_UP, label="Enter the diagnosis under **Follow-up**, once it is known.")


def offer_to_keep_all(assessed: AssessedList, key: str) -> None:
    box = st.popover("Keep for follow-up", key=f"keep/{key}", on_change="rerun")
    with box, explained():
        if box.open and (store := needed_store("list")):
            patients = assessed.for_follow_up()
            if st.button(f"Keep the findings and answers of {counted(len(patients), 'patient')}", type="primary"):
                FollowUp(store, assessed.cohort.alone).keep_all(patients)
                write("They were kept.", style="title")
