"""The physicians' Bayesian baseline for any cohort: from its published tables, or else estimated from its data."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.hedging.verdict import NO_LABEL
from reliability.physicians.course import Course
from reliability.physicians.published import table_course
from reliability.physicians.simple_bayes import SimpleBayes


@dataclass(frozen=True)
class BaselineStep:
    """The probability of the baseline's `about` after this step: the midpoint of `low` and `high`."""

    name: str
    result: str
    likelihood_ratio: float | None
    probability: float
    low: float
    high: float
    source: str


@dataclass(frozen=True)
class Baseline:
    method: str
    estimated: bool
    about: str
    """The label that the steps follow: the positive one of two, or else the likeliest."""
    probabilities: dict[str, float]
    verdict: Literal["reliable positive", "reliable negative", "uncertain"]
    diagnosis: str | None
    """The label that the 0.9 / 0.1 rule settles on, if any."""
    steps: tuple[BaselineStep, ...]
    notes: tuple[str, ...]


def has_tables(cohort: Cohort) -> bool:
    return cohort.definition.baseline is not None and len(cohort.labels) == 2


def baseline_course(cohort: Cohort, values: Floats, prior: str | None = None) -> Course:
    """For patients who are not in the cohort, as (patients, fields)."""
    if cohort.definition.baseline and has_tables(cohort):
        return table_course(cohort.definition, cohort.definition.baseline, values, prior)
    if prior:
        raise InputError(f"prior is '{prior}', but this cohort has no published priors to choose from.")
    return _simple_bayes(cohort).course(values)


def cohort_course(cohort: Cohort, routes: Mapping[tuple[int, ...], Ints], values: Floats, prior: str | None) -> Course:
    """For the cohort's own patients, known as far as `values`. An estimated baseline is cross-fitted on each route."""
    if has_tables(cohort) or prior:
        return baseline_course(cohort, values, prior)
    return _simple_bayes(cohort).cross_fitted_course(routes)


def patient_baselines(course: Course, labels: tuple[str, ...]) -> list[Baseline]:
    baselines = []
    for row, (probabilities, sure_of) in enumerate(zip(course.probabilities, course.reliable_label, strict=True)):
        about = 1 if len(labels) == 2 else int(probabilities.argmax())
        steps = []
        for stage in course.stages:
            low, high, ratio = float(stage.low[row, about]), float(stage.high[row, about]), float(stage.ratios[row])
            known_ratio = None if np.isnan(ratio) else ratio
            result = str(stage.results[row])
            steps.append(BaselineStep(stage.name, result, known_ratio, (low + high) / 2, low, high, stage.source))
        sure = sure_of != NO_LABEL
        baselines.append(
            Baseline(
                method=course.title,
                estimated=course.estimated,
                about=labels[about],
                probabilities=dict(zip(labels, probabilities.tolist(), strict=True)),
                verdict="uncertain" if not sure else "reliable positive" if sure_of == about else "reliable negative",
                diagnosis=labels[sure_of] if sure else None,
                steps=tuple(steps),
                notes=course.notes[row],
            )
        )
    return baselines


@lru_cache(maxsize=8)
def _simple_bayes(cohort: Cohort) -> SimpleBayes:
    return SimpleBayes(cohort)
