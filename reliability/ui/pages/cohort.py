"""How the SVM, the RVM and the physicians do on the chosen cohort."""

from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.cohort import Evaluation, evaluate
from reliability.evaluation.scored import is_slow_to_score
from reliability.models.registry import clinical_models
from reliability.reports.cohort.report import cohort_report
from reliability.ui.parts.report_view import show_report
from reliability.ui.parts.text import bullets, explained, heading
from reliability.ui.parts.waiting import when_asked
from reliability.ui.parts.widgets import pick_settings


def cohort_page(cohort: Cohort) -> None:
    chosen, epsilon, prior = pick_settings(cohort)
    with explained():
        methods = [chosen, *(Method(model) for model in clinical_models() if model != chosen.model)]
        if results := [
            result for method in methods if (result := evaluation_when_asked(cohort, method, epsilon, prior))
        ]:
            show_report(cohort_report(results))
    definition = cohort.definition
    heading("About this cohort")
    licence = definition.licence and f"Licence: {definition.licence}"
    bullets(filter(None, [definition.description, definition.citation, licence, *cohort.notes]))


def evaluation_when_asked(cohort: Cohort, method: Method, epsilon: float, prior: str | None) -> Evaluation | None:
    return when_asked(
        f"evaluation/{method.model}",
        (cohort.digest, epsilon, prior),
        lambda progress: evaluate(cohort, method, epsilon, prior=prior, progress=progress),
        slow_part=is_slow_to_score(cohort, method) and (cohort.digest, method),
        button=f"Evaluate the {method.title}",
        doing=f"Testing the {method.title} on each patient",
    )
