"""Controls that several pages share. Their values outlive a change of page."""

import streamlit as st

from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import COHORT
from reliability.cohorts.setting import settings_of
from reliability.models.registry import DEFAULT, clinical_models, model_named
from reliability.physicians.baseline import has_tables
from reliability.reports.numbers import level

EPSILONS = (0.01, 0.02, 0.05, 0.1, 0.2)


def pick_method() -> Method:
    model = st.segmented_control(
        "Model",
        clinical_models(),
        default=DEFAULT,
        required=True,
        format_func=lambda name: model_named(name).title,
        key="model",
        persist_state="session",
        help="Two ways of learning from the cohort: a support vector machine (SVM) or a relevance vector machine "
        "(RVM). If in doubt, keep the SVM.",
    )
    return Method(model)


def pick_epsilon() -> float:
    return st.segmented_control(
        "Accepted error (ε)",
        EPSILONS,
        default=0.05,
        required=True,
        format_func=level,
        key="epsilon",
        persist_state="session",
        help="How often you accept that the true diagnosis is wrongly ruled out. The lower it is, the more diagnoses "
        "remain possible.",
    )


def pick_prior(cohort: Cohort, setting: str = COHORT) -> str | None:
    """The physicians' pre-test table, where the cohort has more than one. Each setting starts with its own."""
    tables = cohort.definition.baseline
    if tables is None or not has_tables(cohort) or len(tables.priors) < 2:
        return None
    settings = settings_of(cohort)
    own = settings.get(setting, next(iter(settings.values()))).prior
    titles = {prior.name: prior.title for prior in sorted(tables.priors, key=lambda prior: prior.name != own)}
    return st.selectbox(
        "Physicians' pre-test table",
        list(titles),
        format_func=titles.__getitem__,
        key=f"prior/{setting}/{'/'.join(titles)}",
        persist_state="session",
        filter_mode=None,
        width=250,
        help="Where the physicians' rule starts from. It does not affect the model.",
    )


def pick_settings(cohort: Cohort, setting: str = COHORT) -> tuple[Method, float, str | None]:
    """The model, ε and the physicians' prior, on one line."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        return pick_method(), pick_epsilon(), pick_prior(cohort, setting)
