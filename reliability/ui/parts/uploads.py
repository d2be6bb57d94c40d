"""A user's files, held in memory for that session, and the questions that reading them raises."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from reliability.cohorts.columns import column_names
from reliability.cohorts.definition import Definition
from reliability.cohorts.patients import PatientList, read_patients
from reliability.tables.question import Question
from reliability.tables.table import SUFFIXES, Table, read_table
from reliability.ui.parts.text import bullets, plain, write
from reliability.ui.parts.widgets import forget, session_cached

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 8, 60


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    data: bytes = field(repr=False)
    digest: str
    answers: dict[str, str] = field(default_factory=dict)
    """The user's answers about this file, by option: sheet, decimal, coding."""

    @property
    def key(self) -> Hashable:
        return self.name, self.digest, tuple(self.answers.items())

    def table(self, wanted: Sequence[str] = ()) -> Table:
        return read_table(self.data, self.name, self.answers.get("sheet"), self.answers.get("decimal"), wanted)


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
    if file.answers:
        st.button("Change my answers about this file", key=f"ask again/{slot}", on_click=file.answers.clear)
    try:
        yield
    except Question as question:
        _ask(f"question/{slot}/{file.digest}/{question.option}", question, file)


def _ask(key: str, question: Question, file: Upload) -> None:
    def keep() -> None:
        file.answers[question.option] = st.session_state[key]

    st.radio(
        plain(str(question)),
        list(question.choices),
        index=None,
        format_func=lambda choice: plain(question.choices[choice]),
        key=key,
        on_change=keep,
    )


def uploaded_patients(slot: str, file: Upload, definition: Definition) -> tuple[Table, PatientList]:
    def read() -> tuple[Table, PatientList]:
        table = file.table(column_names(definition))
        return table, read_patients(table, definition, file.answers.get("coding") if definition.codings else None)

    return session_cached(f"upload/{slot}", (file.key, definition), read)


def show_reading(table: Table, notes: Sequence[str]) -> None:
    """How a file was read, and its first rows as they were found."""
    bullets(notes)
    preview = table.frame(_PREVIEW_ROWS).iloc[:, :_PREVIEW_COLUMNS]
    preview.columns = [
        f"{name} ({at + 1})" if table.header.count(name) > 1 else name for at, name in enumerate(preview)
    ]
    st.dataframe(preview, alt="The first rows of the file")
