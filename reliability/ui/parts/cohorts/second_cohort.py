"""Other patients than the cohort's own: a second cohort to be scored, or a hospital's to be ranked among."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import streamlit as st

from reliability.cohorts.alignment import aligned, with_local
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.reading.cohort_table import cohort_from_table
from reliability.cohorts.reading.columns import column_names
from reliability.records.follow_up import FollowUp
from reliability.server.access import current_store
from reliability.tables.cells import key
from reliability.tables.question import ANSWERS, flag_for
from reliability.ui.parts.cohorts.cohort_picker import OfferedCohort, entries
from reliability.ui.parts.cohorts.holdings import held_for_session
from reliability.ui.parts.session import session_cached
from reliability.ui.parts.text import bullets, explained
from reliability.ui.parts.uploads import Upload, asking, upload

_FROM_FILE, CONFIRMED_HERE = "file/", "follow-up/"


@dataclass(frozen=True)
class Second:
    cohort: Cohort
    entry: OfferedCohort | None
    """None for a file."""
    arguments: tuple[str, ...]
    """For the command line: the file, if any, and what was said of it."""


def choose_second(cohort: Cohort, label: str, slot: str, none: str, more: Mapping[str, str] = {}) -> str | None:
    labels = set(map(key, cohort.labels))
    titles = {
        name: entry.title
        for name, entry in entries().items()
        if entry.definition != cohort.definition and set(map(key, entry.definition.outcome.labels)) == labels
    }
    titles = {**more, **titles, _FROM_FILE: "A table of my own"}
    return st.selectbox(
        label,
        titles,
        index=None,
        format_func=titles.__getitem__,
        placeholder=none,
        key=f"{slot}/{cohort.digest}",
        persist_state="session",
        width=416,
    )


def read_second(cohort: Cohort, choice: str, slot: str) -> Second | None:
    """None while a file, or an answer about a column that is unlike the cohort's, is awaited."""
    if choice != _FROM_FILE:
        entry = entries()[choice]
        second = entry.load()
        said = session_cached(f"{slot}/answers", (cohort, second), lambda: Upload(entry.name, b"", second.digest))
        with asking(slot, said):
            source = second.source and replace(second.source, answers=said.reading.answers)
            return _checked(cohort, Second(replace(second, source=source), entry, ()), said, slot)
    elif file := upload(slot, "A table with the first cohort's columns, and the outcome"):
        with asking(slot, file):
            return _checked(cohort, Second(_uploaded(cohort, file, slot), None, ("--test", file.name)), file, slot)
    return None


def _uploaded(cohort: Cohort, file: Upload, slot: str) -> Cohort:
    definition, reading = cohort.definition, file.reading
    table = file.table(slot, column_names(definition))

    def read() -> Cohort:
        second = cohort_from_table(table, definition, reading.coding, False, reading.answers)
        return replace(second, definition=definition.replace(name=file.name, title=file.name))

    second = session_cached(f"upload/{slot}/cohort", (file.key, cohort.digest), read)
    bullets(note for note in second.notes if second.source and note not in second.source.notes)
    return second


def _checked(cohort: Cohort, second: Second, said: Upload, slot: str) -> Second:
    bullets(
        session_cached(f"{slot}/check", (cohort, second.cohort, said.key), lambda: aligned(cohort, second.cohort)[2])
    )
    answers = [*said.answers.items(), *((ANSWERS, each) for each in said.about_columns.values())]
    flags = (word for option, answer in answers for word in (flag_for(option, "test"), answer))
    return replace(second, arguments=(*second.arguments, *flags))


def confirmed_here(follow_up: FollowUp) -> Cohort:
    return session_cached("confirmed here", (follow_up, follow_up.revision()), follow_up.confirmed)


def choose_local(cohort: Cohort, choice: str | None) -> None:
    """For a widget's callback."""
    st.session_state[f"local/{cohort.digest}"] = choice


def pick_local(cohort: Cohort) -> Cohort | None:
    """The cohort, with the local patients if any are chosen. None while those cannot be used."""
    with explained():
        follow_up = (store := current_store()) and FollowUp(store, cohort)
        label, none = "Rank the patient among", "the cohort's own patients"
        choice = choose_second(
            cohort, label, "local", none, {CONFIRMED_HERE: "Our confirmed patients"} if store else {}
        )
        if choice is None:
            return cohort
        if choice == CONFIRMED_HERE and follow_up:
            local = confirmed_here(follow_up)
        elif second := read_second(cohort, choice, "local"):
            local = second.cohort
        else:
            return None
        said = local.source and local.source.answers
        both = session_cached("with local", (cohort, local, said), lambda: with_local(cohort, local))
        held_for_session(both.local or both)
        return both
    return None
