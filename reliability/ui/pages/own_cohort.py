"""From an uploaded table to a cohort that every page can use."""

from collections.abc import Hashable

import streamlit as st

from reliability.cohorts.cohort import Cohort, cohort_from_table
from reliability.cohorts.columns import column_names
from reliability.cohorts.definition import definition_toml, parse_definition
from reliability.cohorts.review.proposal import Proposal, propose
from reliability.reports.numbers import counted
from reliability.tables.table import Table
from reliability.ui import menu
from reliability.ui.parts.cohort_picker import use_own_cohort
from reliability.ui.parts.field_review import review_fields
from reliability.ui.parts.text import bullets, explained, heading, write
from reliability.ui.parts.uploads import Upload, asking, show_reading, upload
from reliability.ui.parts.widgets import remembered

_TABLE, _DEFINITION = "cohort table", "cohort definition"
_AS_THEY_ARE = "Keep every diagnosis"


def own_cohort_page(current: Cohort) -> None:
    write("Give a table of past patients whose diagnosis is known. It is held in memory only, and for you alone.")
    table_side, definition_side = st.columns(2)
    with table_side:
        file = upload(_TABLE, "The table, with one row a patient")
    with definition_side:
        stored = upload(_DEFINITION, "Its definition, if you saved one before", ["toml"])
    if file is None:
        return
    with explained(), asking(_TABLE, file):
        definition = parse_definition(stored.data) if stored else None
        if definition and definition.sheet:
            file.answers.setdefault("sheet", definition.sheet)
        key = (file.key, stored and stored.digest)
        table = remembered(f"upload/{_TABLE}", key, lambda: file.table(column_names(definition) if definition else ()))
        heading("1. What was read")
        show_reading(table, table.notes)
        heading("2. The outcome")
        if definition:
            write(f"From the definition: {definition.outcome.column}.")
        proposal = Proposal(definition, ()) if definition else _propose(file, table)
        if proposal is None:
            return
        heading("3. The findings")
        reviewed = review_fields(proposal, table, key)
        heading("4. Use it")
        _offer(file, table, reviewed, key, current)


def _propose(file: Upload, table: Table) -> Proposal | None:
    with st.container(horizontal=True):
        outcome = st.selectbox(
            "Column that holds the diagnosis",
            table.header,
            index=None,
            key=f"outcome/{file.digest}",
            persist_state="session",
        )
        if outcome is None:
            return None
        whole = remembered(f"upload/{_TABLE}/proposal", (file.key, outcome), lambda: propose(table, outcome))
        found = whole.definition.outcome
        if not found.labels:
            return whole
        positive = st.selectbox(
            "Label that means ill",
            found.labels,
            index=found.labels.index(found.positive) if found.positive else None,
            placeholder=_AS_THEY_ARE,
            key=f"positive/{file.digest}/{outcome}",
            persist_state="session",
            help="With more than two diagnoses, choosing one sets it against all the others.",
        )
    if positive == found.positive:
        return whole
    return remembered(
        f"upload/{_TABLE}/positive", (file.key, outcome, positive), lambda: propose(table, outcome, positive)
    )


def _offer(file: Upload, table: Table, proposal: Proposal, key: Hashable, current: Cohort) -> None:
    definition = proposal.definition
    cohort = remembered(
        f"upload/{_TABLE}/cohort",
        (key, definition),
        lambda: cohort_from_table(table, definition, file.answers.get("coding")),
    )
    counts = "; ".join(f"'{label}': {(cohort.outcome == k).sum():,}" for k, label in enumerate(cohort.labels))
    write(f"{len(cohort):,} patients and {counted(len(definition.fields), 'finding')}. {counts}{'.' if counts else ''}")
    bullets(note for note in cohort.notes if note not in table.notes)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Use this cohort", type="primary", on_click=use_own_cohort, args=(cohort,), disabled=cohort == current
        )
        text = definition_toml(definition)
        st.download_button("Download the definition", text, "definition.toml", on_click="ignore")
        if cohort == current:
            st.page_link(menu.PATIENT, label="**Every page now uses this cohort.** Diagnose a patient with it.")
