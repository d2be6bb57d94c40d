"""From an uploaded table to a cohort that every page can use."""

from collections.abc import Hashable

import streamlit as st

from reliability.cohorts.cohort import Cohort, cohort_from_table
from reliability.cohorts.columns import column_names
from reliability.cohorts.definition import Visit, definition_toml, parse_definition
from reliability.cohorts.repeats import find_patient_column
from reliability.cohorts.review.proposal import Proposal, propose
from reliability.reports.numbers import counted, patients_in_rows
from reliability.tables.table import Table
from reliability.ui import menu
from reliability.ui.parts.cohort_picker import use_own_cohort
from reliability.ui.parts.field_review import review_fields
from reliability.ui.parts.text import bullets, explained, heading, write
from reliability.ui.parts.uploads import Upload, asking, show_reading, upload
from reliability.ui.parts.widgets import session_cached

_TABLE, _DEFINITION = "cohort table", "cohort definition"
_AS_THEY_ARE = "Keep every diagnosis"
_VISITS: dict[Visit, str] = {"first": "the first", "last": "the last", "every": "each as a patient of its own"}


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
        table = session_cached(
            f"upload/{_TABLE}", key, lambda: file.table(column_names(definition) if definition else ())
        )
        heading("1. What was read")
        show_reading(table, table.notes)
        heading("2. The outcome and the patients")
        if definition:
            write(f"From the definition: {definition.outcome.column}.")
        proposal = Proposal(definition, ()) if definition else _propose(file, table)
        if proposal is None:
            return
        heading("3. The findings")
        reviewed = review_fields(proposal, table, (key, proposal.definition.patient, proposal.definition.visit))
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
        positive_place = st.container()
    rows = _pick_rows(file, table, outcome)
    key = (file.key, outcome, rows)
    whole = session_cached(f"upload/{_TABLE}/proposal", key, lambda: propose(table, outcome, None, (), *rows))
    found = whole.definition.outcome
    if not found.labels:
        return whole
    positive = positive_place.selectbox(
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
    return session_cached(
        f"upload/{_TABLE}/positive", (key, positive), lambda: propose(table, outcome, positive, (), *rows)
    )


def _pick_rows(file: Upload, table: Table, outcome: str) -> tuple[str | None, Visit]:
    """The column that identifies patients, and which row of each counts."""
    others = [position for position, header in enumerate(table.header) if header != outcome]
    found = find_patient_column(table, others)
    with st.container(horizontal=True):
        patient = st.selectbox(
            "Column that identifies the patient",
            [table.header[position] for position in others],
            index=None if found is None else others.index(found),
            placeholder="none",
            key=f"patient column/{file.digest}/{outcome}",
            persist_state="session",
            help="A patient with several rows must count once, or every result is flattered.",
        )
        visit = st.selectbox(
            "Of a patient's rows, count",
            list(_VISITS),
            format_func=_VISITS.__getitem__,
            key=f"visit/{file.digest}",
            persist_state="session",
        )
    return patient, visit


def _offer(file: Upload, table: Table, proposal: Proposal, key: Hashable, current: Cohort) -> None:
    definition = proposal.definition
    cohort = session_cached(
        f"upload/{_TABLE}/cohort",
        (key, definition),
        lambda: cohort_from_table(table, definition, file.answers.get("coding")),
    )
    counts = "; ".join(f"'{label}': {(cohort.outcome == k).sum():,}" for k, label in enumerate(cohort.labels))
    patients = patients_in_rows(len(cohort), len(cohort) + cohort.repeats)
    write(f"{patients} and {counted(len(definition.fields), 'finding')}. {counts}{'.' if counts else ''}")
    bullets(note for note in cohort.notes if note not in table.notes)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Use this cohort", type="primary", on_click=use_own_cohort, args=(cohort,), disabled=cohort == current
        )
        text = definition_toml(definition)
        st.download_button("Download the definition", text, "definition.toml", on_click="ignore")
        if cohort == current:
            st.page_link(menu.PATIENT, label="**Every page now uses this cohort.** Diagnose a patient with it.")
