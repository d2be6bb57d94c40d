"""The cohort worked up in steps, each patient stopping as soon as the whole work-up's guarantee allows."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Floats
from reliability.clinical.fitting.method import Method
from reliability.clinical.oversight import permitted_stops
from reliability.clinical.steps import check_work_up, fields_by_step, step_fields
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.evaluation.scored import ScoredCohort, score_cohort
from reliability.hedging.conformal import checked_epsilon
from reliability.hedging.labels import followed_labels
from reliability.hedging.resampling.splitter import Splitter, each_fold
from reliability.hedging.stopping import stopping_label, stopping_levels
from reliability.hedging.verdict import NO_LABEL
from reliability.parallel import Progress, silent, stage
from reliability.physicians.baseline import has_tables

_SEXES = {"female", "male"}


@dataclass(frozen=True)
class StepResult:
    step: str
    recorded: int
    """Patients who had the step. The others pass it by."""
    spared: int
    """Those of them who had stopped before it."""
    settled: int
    """Patients who stop here."""
    wrong: int
    baseline_settled: int
    """The same two for the 0.9 / 0.1 rule, stopping in the same way."""
    baseline_wrong: int


@dataclass(frozen=True)
class StoppingError:
    """How often the true diagnosis was lost, among the patients with one label, or among all if that is None."""

    label: str | None
    n: int
    stopping: Estimate
    """By stopping with another diagnosis."""
    one_look: Estimate
    """From the prediction set, with one look once all steps are done."""


@dataclass(frozen=True)
class SexCalibration:
    """Of two labels, the positive one's mean probability and rate. Of more, the diagnosis's, and the share right."""

    step: str
    sex: str
    n: int
    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Stepwise:
    outcome: str
    labels: tuple[str, ...]
    method: str
    epsilon: float
    n: int
    steps: tuple[StepResult, ...]
    overall: StoppingError
    by_label: tuple[StoppingError, ...]
    by_sex: tuple[SexCalibration, ...]
    """Empty unless a field's levels are female and male."""
    baseline_estimated: bool

    @property
    def settled(self) -> int:
        return sum(step.settled for step in self.steps)

    @property
    def wrong(self) -> int:
        return sum(step.wrong for step in self.steps)


def evaluate_stepwise(
    cohort: Cohort,
    model: str | Method = "svm",
    epsilon: float = 0.05,
    prior: str | None = None,
    progress: Progress = silent,
) -> Stepwise:
    """Every patient's set at every step comes from a model that had not seen that patient."""
    check_work_up(cohort)
    method, epsilon, y = Method.of(model), checked_epsilon(epsilon), cohort.outcome
    so_far, added = fields_by_step(cohort), step_fields(cohort)
    looks: list[ScoredCohort] = []
    for done, fields in enumerate(so_far.values()):
        report = stage(progress, done / len(so_far), (done + 1) / len(so_far))
        looks.append(score_cohort(cohort, method, epsilon, prior, fields, progress=report))
    had = np.array([cohort.recorded[:, fields].any(axis=1) for fields in added.values()])
    levels = _cross_fitted_levels(cohort, looks, np.all(had, axis=0), epsilon, method.seed)

    stopped, baseline_stopped, lost, lost_at_end = np.zeros((4, len(y)), dtype=bool)
    steps, by_sex = [], []
    for step, scored, recorded in zip(so_far, looks, had, strict=True):
        stop_with, sure_of = np.full((2, len(y)), NO_LABEL)
        stops = stopping_label(scored.predictions, levels[scored.positions], epsilon)
        stop_with[scored.positions] = permitted_stops(stops, cohort.labels, scored.may_reassure)
        sure_of[scored.positions], lost_at_end[scored.positions] = scored.baseline_label, ~scored.covered
        settled = recorded & ~stopped & (stop_with != NO_LABEL)
        sure = recorded & ~baseline_stopped & (sure_of != NO_LABEL)
        lost |= settled & (stop_with != y)
        groups = (recorded, recorded & stopped, settled, settled & lost, sure, sure & (sure_of != y))
        steps.append(StepResult(step, *(int(members.sum()) for members in groups)))
        by_sex += _calibration_by_sex(cohort, step, scored, recorded[scored.positions])
        stopped |= settled
        baseline_stopped |= sure

    def error(label: str | None, members: Bools) -> StoppingError:
        return StoppingError(label, int(members.sum()), _rate(lost[members]), _rate(lost_at_end[members]))

    seen = np.any(had, axis=0)
    by_label = tuple(error(label, own) for k, label in enumerate(cohort.labels) if (own := seen & (y == k)).any())
    overall = error(None, seen)
    figures = overall.n, tuple(steps), overall, by_label, tuple(by_sex)
    return Stepwise(
        cohort.definition.outcome.column, cohort.labels, looks[-1].method, epsilon, *figures, not has_tables(cohort)
    )


def _cross_fitted_levels(
    cohort: Cohort, looks: list[ScoredCohort], completed: Bools, epsilon: float, seed: int
) -> Floats:
    """(patients, labels). Chosen with the patient's own p-values, the levels would hold by construction."""
    y, n_labels = cohort.outcome, len(cohort.labels)
    true_p_values, levels = np.ones((len(looks), len(y))), np.empty((len(y), n_labels))
    for own, scored in zip(true_p_values, looks, strict=True):
        own[scored.positions] = scored.predictions.p_values[np.arange(len(scored.y)), scored.y]
    for held in each_fold(Splitter.of(cohort.values, y, seed).folds()):
        others = completed & ~held
        levels[held] = stopping_levels(true_p_values[:, others], y[others], n_labels, epsilon)
    return levels


def _rate(events: Bools) -> Estimate:
    estimate = rate_estimate(events)
    assert estimate, "every group here has a patient"
    return estimate


def _calibration_by_sex(cohort: Cohort, step: str, scored: ScoredCohort, recorded: Bools) -> list[SexCalibration]:
    fields = cohort.definition.fields
    index = next((index for index, field in enumerate(fields) if set(map(str.lower, field.levels)) == _SEXES), None)
    if index is None:
        return []
    about = followed_labels(scored.predictions.probabilities)
    predicted, happened = scored.predictions.probabilities[np.arange(len(about)), about], scored.y == about
    return [
        SexCalibration(step, sex, int(members.sum()), float(predicted[members].mean()), _rate(happened[members]))
        for level, sex in enumerate(fields[index].levels)
        if (members := recorded & (scored.values[:, index] == level)).any()
    ]
