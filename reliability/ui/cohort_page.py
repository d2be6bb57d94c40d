"""How the SVM, the RVM and the physicians do on the chosen cohort."""

import streamlit as st

from reliability.clinical.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.cohort import Evaluation, evaluate
from reliability.reports.cohort_report import cohort_report
from reliability.ui.report_view import show_report
from reliability.ui.text import bullets, explained, heading
from reliability.ui.widgets import CLINICAL_MODELS, pick_settings, progress_bar, remembered


def cohort_page(cohort: Cohort) -> None:
    chosen, epsilon, prior = pick_settings(cohort)
    with explained():
        methods = [chosen, *(Method(model) for model in CLINICAL_MODELS if model != chosen.model)]
        with st.container(horizontal=True):
            wanted = [method for method in methods if _is_wanted(cohort, method)]
        with st.container():
            results = [_evaluation(cohort, method, epsilon, prior) for method in wanted]
        if results:
            show_report(cohort_report(results))
    definition = cohort.definition
    heading("About this cohort")
    licence = definition.licence and f"Licence: {definition.licence}"
    bullets(filter(None, [definition.description, definition.citation, licence, *cohort.notes]))


def _is_wanted(cohort: Cohort, method: Method) -> bool:
    """A slow evaluation waits to be asked for, once."""
    asked, key = st.session_state.setdefault("evaluations asked for", set()), (cohort.digest, method)
    if key in asked or not method.is_slow(len(cohort), len(cohort.labels)):
        return True
    st.button(f"Evaluate the {method.title}", type="primary", on_click=asked.add, args=(key,))
    return False


def _evaluation(cohort: Cohort, method: Method, epsilon: float, prior: str | None) -> Evaluation:
    def compute() -> Evaluation:
        with progress_bar(f"Testing the {method.title} on each patient") as progress:
            return evaluate(cohort, method, epsilon, prior=prior, progress=progress)

    return remembered(f"evaluation/{method.model}", (cohort.digest, epsilon, prior), compute)
