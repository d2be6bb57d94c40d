"""What a journal asks for: the model validated in each way that the data allow, beside whatever it would replace."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from reliability.clinical.fitting.method import Method
from reliability.clinical.steps import fields_by_step
from reliability.cohorts.alignment import check_distinct
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.reading.columns import quote
from reliability.cohorts.setting import read_prevalence
from reliability.cohorts.side_columns import find_side_column, side_column, without_findings
from reliability.errors import InputError
from reliability.evaluation.bootstrap import RESAMPLES, checked_resamples
from reliability.evaluation.scored import score_cohort, score_second_cohort
from reliability.evaluation.studies.journal.designs import Split, by_centre, by_date
from reliability.evaluation.studies.journal.sample_size import LearningCurve, SampleSize, learning_curve, sample_size
from reliability.evaluation.studies.journal.score import ExistingScore, Risks
from reliability.evaluation.studies.journal.subgroups import Subgroup, subgroup_fields, subgroups
from reliability.evaluation.studies.journal.validation import Analysis, Validation
from reliability.hedging.conformal import checked_epsilon
from reliability.parallel import Progress, parallel_map, silent, stage
from reliability.tables.cells import key


@dataclass(frozen=True, eq=False)
class JournalStudy:
    method: str
    settings: Method
    label: str
    epsilon: float
    threshold: float
    threshold_is_given: bool
    prevalence: float | None
    """At which the predictive values are, if not each validation's own."""
    validations: tuple[Validation, ...]
    """The cross-validation first."""
    by_step: dict[str, tuple[Subgroup, ...]]
    """The cohort's subgroups, with only the findings known after each earlier step of the work-up."""
    sample_size: SampleSize
    learning_curve: LearningCurve
    lacking: dict[str, int]
    """For the centre's, the date's and the score's column, how many patients have no value in it."""
    score: ExistingScore | None = field(repr=False)
    cohorts: tuple[Cohort, ...] = field(repr=False)
    """As the models saw them."""


def journal_study(
    cohort: Cohort,
    method: str | Method = "svm",
    test: Cohort | None = None,
    label: str | None = None,
    by: Sequence[str] = (),
    epsilon: float = 0.05,
    prior: str | None = None,
    resamples: int = RESAMPLES,
    progress: Progress = silent,
    *,
    centre: str | None = None,
    date: str | None = None,
    against: str | None = None,
    threshold: float | str | None = None,
    prevalence: float | str | None = None,
) -> JournalStudy:
    """The risk of `label` (the positive one, or else the first), by cross-validation and on the second cohort `test`.

    `by` names the findings that make subgroups; by default, the cohort's first two and its stratum. `centre`, `date`
    and `against`, an existing score, name columns of the cohort's table. No model learns from those.
    """
    method = Method.of(method)
    method.check(cohort)
    checked_epsilon(epsilon)
    checked_resamples(resamples)
    target, cut, among = _target(cohort, label), _share("threshold", threshold), _share("prevalence", prevalence)
    centres, dates, scores = columns = [side_column(cohort, name) if name else None for name in (centre, date, against)]
    splits = [*(by_centre(centres) if centres else ()), *([by_date(dates)] if dates else ())]
    score = ExistingScore.read(scores, cohort.outcome == target) if scores else None
    if test is not None:
        check_distinct(cohort, test)
    cohort = without_findings(cohort, [each.name for each in columns if each])
    fields = subgroup_fields(cohort, by)
    analysis = Analysis(cohort, method, target, cut or float(cohort.shares[target]), among, fields, resamples)

    steps = dict(list(fields_by_step(cohort).items())[:-1])
    pairs = [*([(cohort, test)] if test else ()), *(split.parts(cohort) for split in splits)]
    tasks = [partial(score_cohort, cohort, method, epsilon, prior, used) for used in (*steps.values(), None)]
    tasks += [partial(score_second_cohort, first, second, method, epsilon, prior) for first, second in pairs]
    done = iter(parallel_map(lambda task, report: task(progress=report), tasks, stage(progress, 0, 0.7), portable=True))
    by_step = {step: subgroups(cohort, next(done), target, fields) for step in steps}
    own = next(done)
    validations = [
        analysis.of(
            cohort.definition.title, "cross-validated", own, score.cross_validated(method.seed) if score else None
        )
    ]
    if test is not None:
        validations.append(analysis.of(test.definition.title, "external", next(done), _in_second_cohort(score, test)))
    for split in splits:
        validations.append(analysis.of(split.name, split.kind, next(done), _in_split(score, split)))
        progress(0.7 + 0.1 * len(validations) / (len(splits) + 2))
    return JournalStudy(
        method=own.method,
        settings=method,
        label=cohort.labels[target],
        epsilon=epsilon,
        threshold=analysis.threshold,
        threshold_is_given=cut is not None,
        prevalence=among,
        validations=tuple(validations),
        by_step=by_step,
        sample_size=sample_size(cohort, own.predictions.probabilities[:, target], own.y == target),
        learning_curve=learning_curve(cohort, method, target, resamples, stage(progress, 0.8, 1)),
        lacking={each.name: each.gaps for each in columns if each},
        score=score,
        cohorts=tuple(filter(None, (cohort, test))),
    )


def _in_second_cohort(score: ExistingScore | None, test: Cohort) -> Risks | None:
    if score is None or (column := find_side_column(test, score.name)) is None:
        return None
    return score.for_others(column.numbers(), np.ones_like(score.event))


def _in_split(score: ExistingScore | None, split: Split) -> Risks | None:
    return score.for_others(score.values[split.judged], split.training) if score else None


def _target(cohort: Cohort, label: str | None) -> int:
    if label is None:
        return 1 if len(cohort.labels) == 2 else 0
    keys = list(map(key, cohort.labels))
    if key(label) not in keys:
        raise InputError(f"The cohort has no label '{label}'. It has {quote(cohort.labels)}.")
    return keys.index(key(label))


def _share(name: str, given: float | str | None) -> float | None:
    if given is None:
        return None
    if not 0 < (share := read_prevalence(str(given), name)) < 1:
        raise InputError(f"The {name} must lie above 0 and below 100%. Write, say, 0.15 or 15%.")
    return share
