"""From an uploaded table to a cohort that every page can use."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Definition, Visit, definition_toml, parse_definition
from reliability.cohorts.reading.cohort_table import cohort_from_table
from reliability.cohorts.reading.columns import column_names
from reliability.cohorts.review.proposal import Proposal, propose, usual_rows
from reliability.cohorts.review.revision import with_patient
from reliability.reports.numbers import patients_in_rows
from reliability.tables.table import Table
from reliability.ui import menu
from reliability.ui.parts.cohorts.cohort_picker import choose_cohort, entries, own_cohorts, use_own_cohort
from reliability.ui.parts.cohorts.field_review import review_fields
from reliability.ui.parts.cohorts.own_cohort_list import list_own_cohorts
from reliability.ui.parts.session import session_cached
from reliability.ui.parts.text import bullets, explained, heading, plain, write
from reliability.ui.parts.uploads import Upload, asking, show_reading, upload
from reliability.words import counted

_TABLE, _DEFINITION = "cohort table", "cohort definition"
_AS_THEY_ARE = "Keep every diagnosis"
_VISITS: dict[Visit, str] = {
    "first": "the first",
    "last": "the last",
    "joined": "all, joined into one",
    "every": "each as a patient of its own",
}


def own_cohort_page(chosen: str) -> None:
    write("Give a table of past patients whose diagnosis is known. It is held in memory only, and for you alone.")
    table_side, definition_side = st.columns(2)
    with table_side:
        file = upload(_TABLE, "The table: CSV, Excel, SPSS, Stata, SAS or Parquet")
    with definition_side:
        stored = upload(_DEFINITION, "Its definition, if you saved one before", ["toml"])
    if file:
        with st.container(), explained(), asking(_TABLE, file):
            _review(file, stored, chosen)
    list_own_cohorts()


def _review(file: Upload, stored: Upload | None, chosen: str) -> None:
    definition = parse_definition(stored.data) if stored else None
    reading = file.reading.as_before(definition) if definition and definition.is_of(file.name) else file.reading
    heading("1. What was read")
    table = file.table(_TABLE, column_names(definition) if definition else (), reading)
    show_reading(table, table.notes)
    heading("2. The outcome and the patients")
    if (proposal := _as_stored(file, table, definition) if definition else _propose(file, table)) is None:
        return
    heading("3. The findings")
    key = (file.digest, table.sheet, table.header, stored and stored.digest)
    definition = review_fields(proposal, table, key, reading.answers).definition
    heading("4. Use it")
    cohort = session_cached(
        f"upload/{_TABLE}/cohort",
        (file.key, definition),
        lambda: cohort_from_table(table, definition, reading.coding, True, reading.answers),
    )
    _offer(cohort, table.notes, chosen)


def _as_stored(file: Upload, table: Table, definition: Definition) -> Proposal:
    write(f"From the definition: {definition.outcome.column}.")
    others = [header for header in table.header if definition.resolve(header) != definition.outcome.column]
    patient = definition.patient if definition.patient in others else None
    rows = _pick_rows(f"{file.digest}/{hash(definition)}", others, patient, definition.visit)
    is_changed = rows != (patient, definition.visit)
    return Proposal(with_patient(definition, table, *rows) if is_changed else definition, ())


def _propose(file: Upload, table: Table) -> Proposal | None:
    with st.container(horizontal=True):
        outcome = st.selectbox(
            "Column that holds the diagnosis",
            table.header,
            index=None,
            key=f"outcome/{file.digest}/{table.sheet}",
            persist_state="session",
        )
        if outcome is None:
            return None
        positive_place = st.container()
    found, visit = usual_rows(table, table.header.index(outcome))
    others, patient = [each for each in table.header if each != outcome], None if found is None else table.header[found]
    rows = _pick_rows(f"{file.digest}/{table.sheet}/{outcome}", others, patient, visit)

    def proposal(slot: str, positive: str | None) -> Proposal:
        key: Hashable = (file.key, outcome, positive, rows)
        return session_cached(
            f"upload/{_TABLE}/{slot}", key, lambda: propose(table, outcome, positive, (), *rows, file.reading.answers)
        )

    whole = proposal("proposal", None)
    labels, likely = whole.definition.outcome.labels, whole.definition.outcome.positive
    if not labels:
        return whole
    positive = positive_place.selectbox(
        "Label that means ill",
        labels,
        index=labels.index(likely) if likely else None,
        placeholder=_AS_THEY_ARE,
        key=f"positive/{file.digest}/{outcome}/{labels}",
        persist_state="session",
        help="With more than two diagnoses, choosing one sets it against all the others.",
    )
    return whole if positive == likely else proposal("positive", positive)


def _pick_rows(key: str, columns: list[str], patient: str | None, visit: Visit) -> tuple[str | None, Visit]:
    """The column that identifies patients, and which rows of each count."""
    with st.container(horizontal=True):
        return st.selectbox(
            "Column that identifies the patient",
            columns,
            index=columns.index(patient) if patient in columns else None,
            placeholder="none",
            key=f"patient column/{key}",
            persist_state="session",
            help="A patient with several rows must count once, or every result is flattered.",
        ), st.selectbox(
            "Of a patient's rows, count",
            list(_VISITS),
            index=list(_VISITS).index(visit),
            format_func=_VISITS.__getitem__,
            key=f"visit/{key}",
            persist_state="session",
        )


def _offer(cohort: Cohort, said_already: Sequence[str], chosen: str) -> None:
    definition = cohort.definition
    counts = "; ".join(f"'{label}': {(cohort.outcome == k).sum():,}" for k, label in enumerate(cohort.labels))
    patients = patients_in_rows(len(cohort), len(cohort) + cohort.repeats)
    write(f"{patients} and {counted(len(definition.fields), 'finding')}. {counts}{'.' if counts else ''}")
    bullets(note for note in cohort.notes if note not in said_already)
    mine = (each for each in entries().values() if each.is_mine and each.definition.name == definition.name)
    namesakes = {each.name: each.load() for each in mine}
    same = next((key for key, own in namesakes.items() if _retitled(own, definition.title) == cohort), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        kept = namesakes[same] if same else cohort
        use = partial(choose_cohort, same) if same else partial(use_own_cohort, cohort)
        label = "Use it as a further cohort" if namesakes and not same else "Use this cohort"
        st.button(label, type="primary", on_click=use, disabled=same == chosen)
        for key in () if same else filter(own_cohorts().__contains__, namesakes):
            own = namesakes[key]
            arguments = _retitled(cohort, own.definition.title), key
            st.button(plain(f"Replace '{own.definition.title}'"), on_click=use_own_cohort, args=arguments)
        stored = definition_toml(kept.definition)
        st.download_button("Download the definition", stored, "definition.toml", on_click="ignore")
        if same == chosen:
            page, doing = (
                (menu.PATIENT, "Diagnose a patient") if cohort.labels else (menu.INTERVALS, "Predict a number")
            )
            st.page_link(page, label=f"**Every page now uses this cohort.** {doing} with it.")


def _retitled(cohort: Cohort, title: str) -> Cohort:
    return replace(cohort, definition=cohort.definition.replace(title=title))
