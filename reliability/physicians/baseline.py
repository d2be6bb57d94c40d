"""The physicians' Bayesian baseline for any cohort: from its published tables, or else estimated from its data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition.baseline_tables import Advice, Prior
from reliability.cohorts.setting import ChosenSetting, chosen_setting
from reliability.errors import InputError
from reliability.hedging.labels import alarming, followed_labels
from reliability.hedging.verdict import NO_LABEL
from reliability.physicians.course import Course, Score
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
    done: bool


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
    table: str = ""
    """The title of the published prior, if there is one."""
    advice: tuple[str, ...] = ()
    """What its guideline does next: one course, or each that the range of probabilities reaches."""
    advised_and_done: tuple[str, ...] = ()
    would_test: bool = False
    """That guideline does not defer testing, for at least part of the range."""
    scores: tuple[Score, ...] = ()
    withheld: bool = False
    """It had settled on a reassuring answer, and a red flag took that away."""

    def flagged(self) -> "Baseline":
        """Under a red flag no reassuring answer can stand."""
        if self.diagnosis in (None, alarming(tuple(self.probabilities))):
            return self
        return replace(self, verdict="uncertain", diagnosis=None, withheld=True)


def has_tables(cohort: Cohort) -> bool:
    return cohort.definition.baseline is not None and len(cohort.labels) == 2


def baseline_course(cohort: Cohort, values: Floats, setting: ChosenSetting | None = None) -> Course:
    """For patients who are not in the cohort, as (patients, fields). Without a setting they are seen as it was."""
    setting = setting or chosen_setting(cohort)
    if cohort.definition.baseline and has_tables(cohort):
        return table_course(cohort.definition, cohort.definition.baseline, values, setting)
    if setting.prior:
        raise InputError(f"prior is '{setting.prior}', but this cohort has no published priors to choose from.")
    return _simple_bayes(cohort).course(values, setting)


def cohort_course(cohort: Cohort, routes: Mapping[tuple[int, ...], Ints], values: Floats, prior: str | None) -> Course:
    """For the cohort's own patients, known as far as `values`. An estimated baseline is cross-fitted on each route."""
    if has_tables(cohort) or prior:
        return baseline_course(cohort, values, chosen_setting(cohort, prior=prior))
    return _simple_bayes(cohort).cross_fitted_course(routes)


def patient_baselines(course: Course, labels: tuple[str, ...]) -> list[Baseline]:
    baselines, would_test = [], course.opinion.would_test.tolist()
    followed = followed_labels(course.probabilities).tolist()
    for row, (probabilities, sure_of) in enumerate(zip(course.probabilities, course.reliable_label, strict=True)):
        about = followed[row]
        steps = []
        for stage in course.stages:
            low, high, ratio = float(stage.low[row, about]), float(stage.high[row, about]), float(stage.ratios[row])
            known_ratio = None if np.isnan(ratio) else ratio
            result = str(stage.results[row])
            figures = known_ratio, (low + high) / 2, low, high
            steps.append(BaselineStep(stage.name, result, *figures, stage.source, bool(stage.done[row])))
        sure, advice = sure_of != NO_LABEL, advice_for(course.prior, steps[-1].low, steps[-1].high)
        advised = {name for each in advice for name in each.tests}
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
                table=course.prior.title if course.prior else "",
                advice=tuple(each.words for each in advice),
                advised_and_done=tuple(step.name for step in steps if step.name in advised and step.done),
                would_test=would_test[row],
                scores=course.scores[row] if course.scores else (),
            )
        )
    return baselines


def advice_for(prior: Prior | None, low: float, high: float) -> tuple[Advice, ...]:
    """Each piece that applies somewhere in this range of probabilities."""
    advice = prior.advice if prior else ()
    first, last = np.searchsorted([each.up_to for each in advice], [100 * low, 100 * high])
    return advice[first : last + 1]


def forget_baselines() -> None:
    """They hold their cohorts' rows, and are quick to estimate again."""
    _simple_bayes.cache_clear()


@lru_cache(maxsize=8)
def _simple_bayes(cohort: Cohort) -> SimpleBayes:
    return SimpleBayes(cohort)
