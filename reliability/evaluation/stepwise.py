"""The cohort worked up in steps, each patient stopping at the first step that leaves one diagnosis.

Each look has its own chance to lose the true diagnosis, so the bound ε for one look does not cover the whole.
"""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Ints
from reliability.clinical.method import Method
from reliability.clinical.next_test import is_settled
from reliability.clinical.prepared import fields_by_step
from reliability.clinical.work_up import check_work_up, step_fields
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.evaluation.scored import Scored, score_cohort
from reliability.hedging.conformal import checked_epsilon
from reliability.parallel import Progress, silent, stage
from reliability.physicians.course import UNCERTAIN

_SEXES = {"female", "male"}


@dataclass(frozen=True)
class StepResult:
    step: str
    recorded: int
    """Patients who had the step. The others pass it by."""
    spared: int
    """Those of them who were settled before it."""
    settled: int
    """Patients first settled here."""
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
    one_look: Estimate
    """With one look, once all steps are done."""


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
    labels: tuple[str, ...]
    method: str
    epsilon: float
    n: int
    steps: tuple[StepResult, ...]
    overall: StoppingError
    by_label: tuple[StoppingError, ...]
    by_sex: tuple[SexCalibration, ...]
    """Empty unless a field's levels are female and male."""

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
    stopped, baseline_stopped, lost = np.zeros((3, len(y)), dtype=bool)
    steps, by_sex = [], []
    for done, (step, fields) in enumerate(so_far.items()):
        report = stage(progress, done / len(so_far), (done + 1) / len(so_far))
        scored = score_cohort(cohort, method, epsilon, prior, fields, report)
        recorded = np.isfinite(cohort.values[:, added[step]]).sum(axis=1) > 0
        looked_at = recorded & ~stopped
        settled = looked_at & is_settled(scored.hedges.p_values, epsilon)
        sure = recorded & ~baseline_stopped & (scored.baseline_label != UNCERTAIN)
        lost[looked_at] = ~scored.covered[looked_at]
        groups = (recorded, recorded & stopped, settled, settled & lost, sure, sure & (scored.baseline_label != y))
        steps.append(StepResult(step, *(int(members.sum()) for members in groups)))
        by_sex += _calibration_by_sex(cohort, step, scored, recorded)
        stopped |= settled
        baseline_stopped |= sure

    def error(label: str | None, members: Bools) -> StoppingError:
        return StoppingError(label, int(members.sum()), _rate(lost[members]), _rate(~scored.covered[members]))

    by_label = tuple(error(label, y == index) for index, label in enumerate(cohort.labels))
    overall = error(None, np.ones(len(y), dtype=bool))
    return Stepwise(cohort.labels, scored.method, epsilon, len(y), tuple(steps), overall, by_label, tuple(by_sex))


def _rate(events: Bools) -> Estimate:
    estimate = rate_estimate(events)
    assert estimate, "every group here has a patient"
    return estimate


def _calibration_by_sex(cohort: Cohort, step: str, scored: Scored, recorded: Bools) -> list[SexCalibration]:
    fields = cohort.definition.fields
    index = next((index for index, field in enumerate(fields) if set(map(str.lower, field.levels)) == _SEXES), None)
    if index is None:
        return []
    about: Ints = np.ones_like(scored.y) if len(scored.labels) == 2 else scored.hedges.diagnosis
    predicted, happened = scored.hedges.probabilities[np.arange(len(about)), about], scored.y == about
    return [
        SexCalibration(step, sex, int(members.sum()), float(predicted[members].mean()), _rate(happened[members]))
        for level, sex in enumerate(fields[index].levels)
        if (members := recorded & (cohort.values[:, index] == level)).any()
    ]
