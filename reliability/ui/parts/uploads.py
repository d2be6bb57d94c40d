"""A user's files, held in memory for that session, and the questions that reading them raises."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import streamlit as st

from reliability.cohorts.cohort import Cohort
from reliability.cohorts.reading.cohort_table import Reading
from reliability.cohorts.reading.columns import column_names
from reliability.cohorts.reading.patient_list import PatientList, read_patients
from reliability.tables.delimited import ENCODINGS
from reliability.tables.question import ANSWERS, Question
from reliability.tables.table import SUFFIXES, Table
from reliability.ui.parts.session import forget, session_cached
from reliability.ui.parts.text import bullets, plain, write
from reliability.words import counted

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 60
_MOST_QUESTIONS = 12


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    data: bytes = field(repr=False)
    digest: str
    answers: dict[str, str] = field(default_factory=dict)
    """The user's answers about this file, by option: sheet, encoding, decimal, coding."""
    about_columns: dict[str, str] = field(default_factory=dict)
    """The others, by their question."""

    @property
    def reading(self) -> Reading:
        said = self.answers.get
        return Reading(
            said("sheet"), said("encoding"), said("decimal"), said("coding"), (*self.about_columns.values(),)
        )

    @property
    def key(self) -> Hashable:
        return self.name, self.digest, self.reading

    def table(self, slot: str, wanted: Sequence[str] = (), reading: Reading | None = None) -> Table:
        """It is not read again for an answer about a column. Text is shown with its encoding, and a way to another."""
        reading = replace(reading or self.reading, answers=(), coding=None)
        key = self.name, self.digest, reading, tuple(wanted)
        table = session_cached(f"upload/{slot}/table", key, lambda: reading.table(self.data, self.name, wanted))
        if table.separator and not self.data.isascii():
            _pick_encoding(f"encoding/{slot}/{self.digest}", str(table.encoding), self)
        return table

    def forget_answers(self) -> None:
        self.answers.clear()
        self.about_columns.clear()


def held(slot: str) -> Upload | None:
    return st.session_state.get(f"upload/{slot}")


def hold(slot: str, file: Upload | None) -> None:
    st.session_state[f"upload/{slot}"] = file
    forget(f"upload/{slot}")


def release(prefix: str) -> None:
    """Empty the slots that begin with `prefix`."""
    for name in [str(name) for name in st.session_state if str(name).startswith(f"upload/{prefix}")]:
        hold(name.removeprefix("upload/"), None)


def show_held(slot: str, file: Upload) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        write(f"File: {file.name}", style="title")
        st.button("Remove the file", key=f"remove/{slot}", on_click=hold, args=(slot, None))


def pick_file(slot: str, label: str, types: Sequence[str] = SUFFIXES) -> None:
    """The chosen file is held in the slot, where it outlives a change of page as it would not in Streamlit's picker."""
    key = f"picker/{slot}/{id(held(slot))}"

    def keep() -> None:
        if picked := st.session_state[key]:
            data = picked.getvalue()
            hold(slot, Upload(picked.name, data, hashlib.sha256(data).hexdigest()))

    st.file_uploader(label, type=list(types), key=key, on_change=keep)


def upload(slot: str, label: str, types: Sequence[str] = SUFFIXES) -> Upload | None:
    """The slot's file with a button to remove it, or else a picker."""
    if file := held(slot):
        show_held(slot, file)
    else:
        pick_file(slot, label, types)
    return file


@contextmanager
def asking(slot: str, file: Upload) -> Iterator[None]:
    """A question that the block raises about the file is put to the user, and the answer joins its `answers`."""
    if file.answers or file.about_columns:
        st.button("Change my answers about this file", key=f"ask again/{slot}", on_click=file.forget_answers)
    try:
        yield
    except Question as first:
        for question in (first, *first.further)[:_MOST_QUESTIONS]:
            _ask(f"question/{slot}/{file.digest}/{question}", question, file)
        if len(first.further) >= _MOST_QUESTIONS:
            write(f"After these: {counted(len(first.further) + 1 - _MOST_QUESTIONS, 'more question')}.", style="small")


def _ask(key: str, question: Question, file: Upload) -> None:
    def keep() -> None:
        if question.option == ANSWERS:
            file.about_columns[str(question)] = st.session_state[key]
        else:
            file.answers[question.option] = st.session_state[key]

    with st.container(border=True):
        st.radio(
            plain(str(question)),
            list(question.choices),
            index=None,
            format_func=lambda choice: plain(question.choices[choice]),
            key=key,
            on_change=keep,
        )


def _pick_encoding(key: str, current: str, file: Upload) -> None:
    titles, key = {current: current.upper()} | ENCODINGS, f"{key}/{current}"
    st.selectbox(
        "Encoding: choose another if the letters look wrong",
        list(titles),
        format_func=titles.__getitem__,
        key=key,
        on_change=lambda: file.answers.update(encoding=st.session_state[key]),
        width=360,
    )


def uploaded_patients(slot: str, file: Upload, cohort: Cohort) -> tuple[Table, PatientList]:
    table, reading = file.table(slot, column_names(cohort.definition)), file.reading
    coding = reading.coding if cohort.definition.codings else None
    return table, session_cached(
        f"upload/{slot}/patients", (file.key, cohort), lambda: read_patients(table, cohort, coding, reading.answers)
    )


def show_reading(table: Table, notes: Sequence[str]) -> None:
    """How a file was read, and its first rows as they were found."""
    bullets(notes)
    preview = table.frame(_PREVIEW_ROWS).iloc[:, :_PREVIEW_COLUMNS]
    st.dataframe(preview, alt="The first rows of the file")
