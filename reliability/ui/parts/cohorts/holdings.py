"""Models are shared between users and hold their cohorts' rows. Those of a user's own patients end with the session."""

import weakref

import streamlit as st

from reliability.clinical.fitting.findings_model import forget_models
from reliability.cohorts.cohort import Cohort
from reliability.physicians.baseline import forget_baselines


class _Holdings:
    def __init__(self) -> None:
        self.digests: set[str] = set()
        weakref.finalize(self, _forget, self.digests)


def _forget(digests: set[str]) -> None:
    for digest in digests:
        forget_models(digest)
    forget_baselines()


def held_for_session(cohort: Cohort) -> None:
    if "holdings" not in st.session_state:
        st.session_state["holdings"] = _Holdings()
    st.session_state["holdings"].digests.add(cohort.digest)
