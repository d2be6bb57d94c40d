"""The chosen cohort's Model Facts label."""

import streamlit as st

from reliability.clinical.fitting.method import Method
from reliability.clinical.steps import has_work_up
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.scored import is_slow_to_score
from reliability.evaluation.stepwise import Stepwise, evaluate_stepwise
from reliability.reports.markup import element
from reliability.reports.model_facts import Section, model_facts
from reliability.ui.pages.cohort import evaluation_when_asked
from reliability.ui.parts.report_view import show_table
from reliability.ui.parts.text import explained, heading
from reliability.ui.parts.waiting import when_asked
from reliability.ui.parts.widgets import pick_settings

_STYLE = """<style>
dl.facts.facts { padding: 0; display: grid; grid-template-columns: 11rem minmax(0, 55rem); gap: 0.3rem 1rem; }
@media (max-width: 640px) { dl.facts.facts { grid-template-columns: minmax(0, 1fr); } }
.facts dt { font-weight: 600; }
.facts dt, .facts dd { margin: 0; overflow-wrap: anywhere; }
</style>"""


def model_facts_page(cohort: Cohort) -> None:
    method, epsilon, prior = pick_settings(cohort)
    st.html(_STYLE)
    with explained():
        if result := evaluation_when_asked(cohort, method, epsilon, prior):
            stepwise = _stepwise_when_asked(cohort, method, epsilon, prior) if has_work_up(cohort) else None
            for section in model_facts(cohort, result, stepwise):
                _show_section(section)


def _show_section(section: Section) -> None:
    with st.container(border=True, gap="xsmall"):
        heading(section.title)
        facts = (element("dt", name) + element("dd", words) for name, words in section.facts)
        st.html(f'<dl class="facts">{"".join(facts)}</dl>')
        for table in section.tables:
            show_table(table)


def _stepwise_when_asked(cohort: Cohort, method: Method, epsilon: float, prior: str | None) -> Stepwise | None:
    return when_asked(
        f"stepwise/{method.model}",
        (cohort.digest, epsilon, prior),
        lambda progress: evaluate_stepwise(cohort, method, epsilon, prior, progress),
        slow_part=is_slow_to_score(cohort, method) and (cohort.digest, method),
        button="Measure it on the cohort",
        doing=f"Testing the {method.title} on each patient, at each step",
    )
