"""The cohorts that this user can choose from: those for everyone, those in the session, and the saved ones."""

from dataclasses import dataclass, replace
from functools import partial
from uuid import uuid4

import streamlit as st

from reliability.cohorts.catalog import list_cohorts, load_cohort
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Definition
from reliability.cohorts.download import fetch
from reliability.errors import InputError
from reliability.records.saved_cohorts import Saved, SavedCohorts
from reliability.server.access import current_store
from reliability.ui.parts.cohorts.holdings import held_for_session
from reliability.ui.parts.session import forget, session_cached
from reliability.ui.parts.text import bullets, explained, show_error, write

_CHOICE, _OWN, _SAVED, _FAULT = "cohort", "own_cohorts", "saved/", "saved cohorts/fault"


@dataclass(frozen=True)
class OfferedCohort:
    name: str
    definition: Definition
    own: Cohort | None = None
    saved: Saved | None = None
    is_mine: bool = False

    @property
    def title(self) -> str:
        whose = "yours" if self.is_mine else self.saved and self.saved.owner
        return f"{self.definition.title} ({whose})" if whose else self.definition.title

    def load(self) -> Cohort:
        if self.own is None:
            return load_cohort(self.name)
        held_for_session(self.own)
        return self.own


def entries() -> dict[str, OfferedCohort]:
    own = [OfferedCohort(key, cohort.definition, cohort, is_mine=True) for key, cohort in own_cohorts().items()]
    listed = [OfferedCohort(entry.name, entry.definition) for entry in list_cohorts()]
    return {entry.name: entry for entry in (*listed, *_saved_entries(), *own)}


def _saved_entries() -> list[OfferedCohort]:
    """A store that cannot be read must not close the pages that do without it."""
    if (store := current_store()) is None:
        return []
    cohorts, found = SavedCohorts(replace(store, patience=1.0)), []
    try:
        for saved in cohorts.listed():
            key = f"{_SAVED}{saved.id}"
            cohort = session_cached(key, saved.title, partial(cohorts.load, saved.id))
            found.append(OfferedCohort(key, cohort.definition, cohort, saved, saved.owner == store.user))
        st.session_state[_SAVED] = found
    except InputError as error:
        st.session_state[_FAULT] = error
    # Those last seen stay, or a moment's lock would move the user to another cohort.
    return st.session_state.get(_SAVED, [])


def pick_cohort(for_clinic: bool) -> OfferedCohort:
    offered = {name: entry for name, entry in entries().items() if not (for_clinic and entry.definition.benchmark)}
    name = st.selectbox(
        "Cohort to learn from",
        list(offered),
        format_func=lambda name: offered[name].title,
        key=_CHOICE,
        persist_state="session",
    )
    if fault := st.session_state.pop(_FAULT, None):
        show_error(fault)
    return offered[name]


def choose_cohort(name: str) -> None:
    """For a widget's callback."""
    st.session_state[_CHOICE] = name


def own_cohorts() -> dict[str, Cohort]:
    """By a key that outlasts a change of title."""
    return st.session_state.setdefault(_OWN, {})


def use_own_cohort(cohort: Cohort, in_place_of: str | None = None) -> None:
    """Add the cohort under a title that no other has, and choose it. For a widget's callback."""
    key = in_place_of or f"yours/{uuid4().hex}"
    own_cohorts()[key] = cohort
    rename_own_cohort(key, cohort.definition.title)
    choose_cohort(key)


def rename_own_cohort(key: str, title: str) -> None:
    taken = {each.definition.title for name, each in entries().items() if each.is_mine and name != key}
    free = next(each for each in (title, *(f"{title} ({n + 2})" for n in range(len(taken)))) if each not in taken)
    if cohort := own_cohorts().get(key):
        own_cohorts()[key] = replace(cohort, definition=cohort.definition.replace(title=free))
    else:
        _saved_cohorts().rename(_id(key), free)
    choose_cohort(st.session_state.get(_CHOICE, key))  # Or the side bar would go on showing the old title.


def remove_own_cohort(key: str) -> None:
    if own_cohorts().pop(key, None) is None:
        _saved_cohorts().remove(_id(key))
        forget(key)
    if st.session_state.get(_CHOICE) == key:
        choose_cohort(next(iter(entries())))


def save_own_cohort(key: str) -> None:
    saved = _saved_cohorts().save(own_cohorts()[key])
    del own_cohorts()[key]
    if st.session_state.get(_CHOICE) == key:
        choose_cohort(f"{_SAVED}{saved}")


def share_own_cohort(key: str, shared: bool) -> None:
    _saved_cohorts().share(_id(key), shared)


def _saved_cohorts() -> SavedCohorts:
    if (store := current_store()) is None:
        raise InputError("The store is off.")
    return SavedCohorts(store)


def _id(key: str) -> int:
    return int(key.removeprefix(_SAVED))


def offer_download(entry: OfferedCohort) -> None:
    definition = entry.definition
    if definition.download is None:
        return
    write("This cohort's licence does not let it come with HedgeDx. Fetch it once, and it is kept on this machine.")
    bullets([definition.description, definition.citation, f"Licence: {definition.licence}"])
    download = st.button("Accept the licence and download", type="primary")
    write(f"Without a network here, get {definition.download.url} elsewhere and give the file.", style="small")
    workbook = st.file_uploader("The downloaded workbook", type="xlsx")
    if download or workbook:
        with explained(), st.spinner("Fetching and checking the cohort"):
            fetch(entry.name, None if download or workbook is None else workbook.getvalue())
            st.rerun()
