"""Each study, described once. The pages, the commands and the exports derive from this."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from reliability.clinical.fitting.method import Method
from reliability.clinical.steps import check_work_up
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.next_test_check import check_next_tests
from reliability.evaluation.stepwise import evaluate_stepwise
from reliability.evaluation.studies.drift import POOLED_NEIGHBOUR, watch_for_drift
from reliability.evaluation.studies.examples import TALK, example_p_values
from reliability.evaluation.studies.intervals import ridge_intervals
from reliability.evaluation.studies.journal import journal_study
from reliability.evaluation.studies.measures import compare_measures
from reliability.evaluation.studies.online import online_protocol
from reliability.evaluation.studies.paper import repeat_paper
from reliability.evaluation.studies.physicians import against_physicians
from reliability.evaluation.studies.settings import vary_settings
from reliability.evaluation.studies.shuffles import shuffle_labels
from reliability.reports.report import Report, ReportTable
from reliability.reports.studies.drift import drift_report
from reliability.reports.studies.examples import examples_report
from reliability.reports.studies.intervals import intervals_report
from reliability.reports.studies.journal import journal_report
from reliability.reports.studies.measures import measures_report, threshold_table
from reliability.reports.studies.next_test_check import next_test_check_report
from reliability.reports.studies.online import online_report
from reliability.reports.studies.paper import paper_report
from reliability.reports.studies.physicians import physicians_report
from reliability.reports.studies.settings import settings_report
from reliability.reports.studies.shuffles import shuffles_report
from reliability.reports.studies.stepwise import stepwise_report
from reliability.reports.workbench.options import (
    AGAINST,
    BALANCED,
    BY,
    BY_LABEL,
    CENTRE,
    CONFORMAL,
    DATE,
    DEGREE,
    EPSILON,
    EXAMPLES,
    FINDINGS,
    GAMMA,
    KERNEL,
    LABEL,
    LOG_ODDS,
    LOSS,
    MODEL,
    ORDER,
    PREVALENCE,
    PRIOR,
    PROTOCOL,
    RESAMPLES,
    RIDGE,
    RIDGE_KERNEL,
    SCALING,
    SCORE,
    SEED,
    SHUFFLES,
    THRESHOLD,
    TUNED,
    VALUES,
    VARY,
    C,
    Option,
)

Result = TypeVar("Result")


@dataclass(frozen=True)
class Microarrays:
    """An optional .npz file of raw microarrays, for a study that chooses its other cohorts itself."""

    name: str
    """The keyword of the study's function, and the command's flag."""
    help: str


@dataclass(frozen=True)
class Study(Generic[Result]):
    name: str
    question: str
    about: str
    compute: Callable[..., Result]
    report: Callable[[Result], Report]
    takes: Literal["cohort", "cohort and test"] | Microarrays
    main: tuple[Option, ...]
    """The options that a form shows at once."""
    more: tuple[Option, ...]
    method_keyword: str | None = "method"
    """The options that are fields of `Method` reach the function as one, under this name."""
    example_cohort: str = "cad"
    check: Callable[[Cohort], None] = lambda cohort: None
    """Refuses, before any form is shown, a cohort that the study is not for."""
    own_cohorts: Callable[[Result], Iterable[Cohort]] | None = None
    """For a study that chooses its cohorts itself."""
    at_share: Callable[[Result, float], ReportTable] | None = None
    """For a slider under the result."""
    splits_arrays: bool = True
    """By default, the rows that an .npz file marks are its second cohort."""

    @property
    def options(self) -> tuple[Option, ...]:
        return (*self.main, *self.more)


_KERNEL = (KERNEL, LOSS, C, GAMMA, DEGREE, SCALING, SEED)
_SETS = (SCORE, BY_LABEL, BALANCED)
_WHOLE = (*_KERNEL, CONFORMAL, *_SETS, TUNED, LOG_ODDS)


def _defaults_of(method: Method, *options: Option) -> tuple[Option, ...]:
    return tuple(each.defaulting_to(getattr(method, each.name, each.default)) for each in options)


STUDIES: dict[str, Study[Any]] = {
    study.name: study
    for study in (
        Study(
            "measures",
            "Which measure is best on this cohort?",
            "RE is how far a diagnosis lies from the boundary. TRE is how little the model moves when it learns the "
            "patient. The better measure separates right diagnoses from wrong ones.",
            compare_measures,
            measures_report,
            "cohort",
            (PROTOCOL,),
            (*_KERNEL, RESAMPLES),
            at_share=lambda result, share: threshold_table(result, [share], f"Answering {share:.0%} of the patients"),
        ),
        Study(
            "paper",
            "Do the paper's claims hold?",
            "Tables 1 and 2 and Figure 2 of Tzikas, Kukar and Likas, on public cohorts, beside their values.",
            repeat_paper,
            paper_report,
            Microarrays("leukemia", "An .npz file with Golub's raw microarrays as X, and y"),
            (),
            (*_KERNEL, RESAMPLES),
            own_cohorts=lambda result: result.cohorts.values(),
        ),
        Study(
            "physicians",
            "Does it beat the physicians?",
            "The model may make as many confident errors as the physicians' procedure, and no more. "
            "How many patients does each then diagnose reliably and rightly?",
            against_physicians,
            physicians_report,
            "cohort",
            (MODEL, PRIOR),
            (*_KERNEL, RESAMPLES, BALANCED, TUNED),
        ),
        Study(
            "settings",
            "Do the settings matter?",
            "One setting is changed at a time, and ordinary classifiers are tried, all on the same ten folds.",
            vary_settings,
            settings_report,
            "cohort",
            (MODEL, VARY, VALUES),
            (*_WHOLE, EPSILON, RESAMPLES),
        ),
        Study(
            "online",
            "Are the errors as promised?",
            "The on-line protocol: each patient is predicted from those before, and then learned.",
            online_protocol,
            online_report,
            "cohort",
            (MODEL.defaulting_to("1nn"), ORDER),
            (*_KERNEL, *_SETS),
        ),
        Study(
            "drift",
            "Is a new hospital like this cohort?",
            "A martingale bets that the patients are not exchangeable; if its capital reaches 100, they are not. "
            "With no second cohort, it looks for drift along this one.",
            watch_for_drift,
            drift_report,
            "cohort and test",
            _defaults_of(POOLED_NEIGHBOUR, MODEL, DATE),
            _defaults_of(POOLED_NEIGHBOUR, *_KERNEL, *_SETS),
            splits_arrays=False,
        ),
        Study(
            "examples",
            "What p-values do examples get?",
            "The talk's table, by default from a degree-5 polynomial SVM: every label's p-value for a few test rows.",
            example_p_values,
            examples_report,
            "cohort and test",
            (MODEL, EXAMPLES),
            _defaults_of(TALK, *_KERNEL, *_SETS),
        ),
        Study(
            "shuffles",
            "Does anything leak?",
            "With the labels shuffled there is nothing to learn, so an honest evaluation finds an AUC near 0.5.",
            shuffle_labels,
            shuffles_report,
            "cohort",
            (MODEL, SHUFFLES),
            (*_KERNEL, CONFORMAL, BALANCED, TUNED, LOG_ODDS),
        ),
        Study(
            "journal",
            "Is it ready for a journal?",
            "Discrimination, calibration and net benefit, by cross-validation, centre, date or a second cohort, "
            "and beside an existing score. The report follows TRIPOD+AI.",
            journal_study,
            journal_report,
            "cohort and test",
            (MODEL, LABEL, CENTRE, DATE, AGAINST, THRESHOLD, PREVALENCE, BY),
            (*_WHOLE, EPSILON, PRIOR, RESAMPLES),
        ),
        Study(
            "work-up",
            "Who can stop after each step?",
            "Every patient is worked up step by step, and stops as soon as the evidence allows.",
            evaluate_stepwise,
            stepwise_report,
            "cohort",
            (MODEL, EPSILON, PRIOR),
            (SEED,),
            method_keyword="model",
            check=check_work_up,
        ),
        Study(
            "next-test",
            "Do the next-test estimates come true?",
            "Each fifth of the cohort gets estimates from the rest, and then its real results.",
            check_next_tests,
            next_test_check_report,
            "cohort",
            (MODEL, EPSILON),
            (SEED,),
            method_keyword="model",
            check=check_work_up,
        ),
        Study(
            "intervals",
            "How wide is the range for a numeric outcome?",
            "The ridge regression confidence machine gives intervals that lose the truth for at most a share ε.",
            ridge_intervals,
            intervals_report,
            "cohort",
            (RIDGE_KERNEL, EPSILON.defaulting_to(0.1), FINDINGS),
            (RIDGE, GAMMA, DEGREE, SEED),
            method_keyword=None,
            example_cohort="diabetes",
        ),
    )
}
