"""What every page starts with: sign-in, the menu, the cohort's name and the intended use."""

from pathlib import Path

import streamlit as st

from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.reports.markup import element
from reliability.reports.patient.verdict_words import INTENDED_USE, cohort_line
from reliability.server.internals import replaces_an_ended_session
from reliability.server.sign_in import require_sign_in
from reliability.ui.menu import MENU
from reliability.ui.parts.cohorts.cohort_picker import OfferedCohort, offer_download, pick_cohort
from reliability.ui.parts.text import alert, show_error

_HERE = Path(__file__).parent
_STYLE = f"<style>{(_HERE / 'style.css').read_text(encoding='utf-8')}</style>"
_UNDERSTOOD = "knows what was cleared"
_CLEARED = (
    "The connection was lost for too long, or the server was restarted. Your uploaded files, the cohorts that you had "
    "not kept, running studies and patients on other pages were cleared. Check what this page still shows. "
    "Whatever you kept in the store is safe."
)


def bare_frame(title: str, for_clinic: bool = False) -> OfferedCohort:
    """For a page that needs no cohort. A page `for_clinic` is not offered benchmark data."""
    # The icon is a file of ours: Streamlit fetches its material icons from another host.
    st.set_page_config(f"{title} · HedgeDx", _HERE / "icon.png", layout="wide", initial_sidebar_state=272)
    require_sign_in()
    st.html(_STYLE)
    _say_what_was_cleared()
    with st.sidebar:
        st.html(element("p", "HedgeDx", "brand"))
        entry = pick_cohort(for_clinic)
        with st.container(gap="xsmall"):
            for group, pages in MENU.items():
                st.html(element("p", group, "group"))
                for script, label in pages:
                    st.page_link(script, label=label)
    return entry


def _say_what_was_cleared() -> None:
    if replaces_an_ended_session() and not st.session_state.get(_UNDERSTOOD):
        alert(_CLEARED)
        st.button("Understood", on_click=st.session_state.update, args=({_UNDERSTOOD: True},))


def show_title(title: str, cohort_words: str = "") -> None:
    st.html(element("h1", title, "page") + element("p", f"{cohort_words} {INTENDED_USE}".lstrip(), "words small"))


def frame(title: str, numeric_outcome: bool | None = False, for_clinic: bool = False) -> Cohort:
    """Draw the frame and return the chosen cohort, or stop the page where there is none to work with.

    `numeric_outcome` says which cohorts the page can use: False for diagnoses, True for numbers, None for both.
    """
    entry = bare_frame(title, for_clinic)
    try:
        cohort = entry.load()
    except InputError as error:
        show_title(title, f"Cohort: {entry.definition.title}.")
        if entry.definition.download:
            offer_download(entry)
        else:
            show_error(error)
        st.stop()
    show_title(title, cohort_line(cohort))
    if numeric_outcome is not None and numeric_outcome == bool(cohort.labels):
        has, needs = ("a diagnosis", "a number") if cohort.labels else ("a number", "a diagnosis")
        show_error(InputError(f"This cohort's outcome is {has}, and this page needs {needs}. Choose another cohort."))
        st.stop()
    return cohort
