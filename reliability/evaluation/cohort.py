"""One cohort in, one evaluation out."""

from dataclasses import dataclass, field

import numpy as np

from reliability.arrays import Bools
from reliability.clinical.context import SIMULATED
from reliability.clinical.fitting.method import Method
from reliability.clinical.steps import fields_by_step
from reliability.cohorts.alignment import with_local
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.metrics import Estimate, diagnostic_auc, rate
from reliability.evaluation.scored import ScoredCohort, score_cohort, score_second_cohort
from reliability.hedging.conformal import checked_epsilon
from reliability.hedging.verdict import NO_LABEL
from reliability.models.registry import model_named
from reliability.parallel import Progress, silent, stage
from reliability.physicians.baseline import has_tables


@dataclass(frozen=True)
class GroupResult:
    """The patients with one true label, in one stratum or in all."""

    label: str
    stratum: str | None
    n: int
    accuracy: float
    error_rate: float
    """The share whose set lost the true label."""
    single_rate: float
    mean_set_size: float
    reliable_rate: float
    auc: Estimate | None
    """This label against the rest."""


@dataclass(frozen=True)
class BaselineResult:
    estimated: bool
    auc: float | None
    auc_interval: tuple[float, float] | None
    accuracy: float
    sensitivity: float | None
    specificity: float | None
    reliable_rate: float
    reliable_accuracy: float | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Every figure is out of sample. One that has no patients to rest on is None."""

    cohort: str
    tested_on: str | None
    simulated: bool
    model: str
    method: str
    epsilon: float
    outcome: str
    labels: tuple[str, ...]
    n: int
    """Patients scored."""
    rows: int
    """The same, with the further rows of those patients in the table."""
    accuracy: float
    sensitivity: float | None
    specificity: float | None
    auc: float | None
    """With more than two labels, the mean of each against the rest."""
    auc_interval: tuple[float, float] | None
    auc_by_step: dict[str, Estimate | None]
    """With only the findings known after each step of the work-up."""
    single_rate: float
    empty_rate: float
    error_rate: float
    reliable_rate: float
    reliable_accuracy: float | None
    tre_threshold: float | None
    by_label: tuple[GroupResult, ...]
    by_stratum: tuple[GroupResult, ...]
    confusion: tuple[tuple[int, ...], ...]
    """A row for each true label, a column for each diagnosis."""
    baseline: BaselineResult
    notes: tuple[str, ...]
    patients: ScoredCohort = field(repr=False)
    """The arrays behind the figures. A field hidden from repr is left out of JSON too."""

    @property
    def model_title(self) -> str:
        return model_named(self.model).title


def evaluate(
    cohort: Cohort,
    model: str | Method = "svm",
    epsilon: float = 0.05,
    test: Cohort | None = None,
    prior: str | None = None,
    progress: Progress = silent,
    *,
    local: Cohort | None = None,
) -> Evaluation:
    """Cross-validate a model on `cohort`, or train it there and score it on the second cohort `test`.

    With `local`, patients are ranked and calibrated among those. With no `test`, they are cross-validated themselves.
    """
    cohort, test = with_local(cohort, local), local if test is None else test
    method, epsilon = Method.of(model), checked_epsilon(epsilon)
    method.check(cohort)
    notes = [SIMULATED] if cohort.definition.simulated else []
    by_step = {}
    if test is None:
        share = 0.8 if len(cohort.definition.steps) > 1 else 1.0
        scored = score_cohort(cohort, method, epsilon, prior, progress=stage(progress, 0, share))
        by_step = _auc_by_step(cohort, method, epsilon, scored, stage(progress, share, 1))
    else:
        scored = score_second_cohort(cohort, test, method, epsilon, prior, progress)
        like = "the first" if local is None else "the local patients"
        if test is not local:
            notes.append(f"The guarantee on the sets holds only if the second cohort is like {like}.")
        if absent := scored.unrecorded(cohort):
            notes.append(f"Not recorded in {test.definition.title}, so left out of the model: {', '.join(absent)}.")

    y, right, sizes = scored.y, scored.right, scored.sets.sum(axis=1)
    auc = scored.auc()
    confusion = np.zeros((len(cohort.labels),) * 2, dtype=int)
    np.add.at(confusion, (y, scored.predictions.diagnosis), 1)
    return Evaluation(
        cohort=cohort.definition.name,
        tested_on=None if test is None else test.definition.name,
        simulated=cohort.definition.simulated,
        model=method.model,
        method=scored.method,
        epsilon=epsilon,
        outcome=cohort.definition.outcome.column,
        labels=cohort.labels,
        n=len(y),
        rows=len(y) + (cohort if test is None else test).repeats,
        accuracy=float(right.mean()),
        sensitivity=_right_among(scored, right, 1),
        specificity=_right_among(scored, right, 0),
        auc=auc.value if auc else None,
        auc_interval=(auc.low, auc.high) if auc else None,
        auc_by_step=by_step,
        single_rate=float((sizes == 1).mean()),
        empty_rate=float((sizes == 0).mean()),
        error_rate=float((~scored.covered).mean()),
        reliable_rate=float(scored.reliable.mean()),
        reliable_accuracy=rate(right[scored.reliable]),
        tre_threshold=scored.threshold,
        by_label=_by_label(scored, np.ones(len(y), dtype=bool), None),
        by_stratum=_by_stratum(cohort, scored),
        confusion=tuple(map(tuple, confusion.tolist())),
        baseline=_baseline_result(cohort, scored),
        notes=(*notes, *scored.notes, *cohort.definition.cautions),
        patients=scored,
    )


def _right_among(scored: ScoredCohort, right: Bools, label: int) -> float | None:
    return rate(right[scored.y == label]) if len(scored.labels) == 2 else None


def _auc_by_step(
    cohort: Cohort, method: Method, epsilon: float, scored: ScoredCohort, progress: Progress
) -> dict[str, Estimate | None]:
    steps = list(fields_by_step(cohort).items())
    if len(steps) < 2:
        return {}
    areas = {}
    for done, (step, used) in enumerate(steps[:-1]):
        report = stage(progress, done / (len(steps) - 1), (done + 1) / (len(steps) - 1))
        areas[step] = score_cohort(cohort, method, epsilon, used=used, with_sets=False, progress=report).auc()
    return areas | {steps[-1][0]: scored.auc()}


def _by_label(scored: ScoredCohort, within: Bools, stratum: str | None) -> tuple[GroupResult, ...]:
    sizes = scored.sets.sum(axis=1)
    return tuple(
        GroupResult(
            label=label,
            stratum=stratum,
            n=int(members.sum()),
            accuracy=float(scored.right[members].mean()),
            error_rate=float((~scored.covered[members]).mean()),
            single_rate=float((sizes[members] == 1).mean()),
            mean_set_size=float(sizes[members].mean()),
            reliable_rate=float(scored.reliable[members].mean()),
            auc=scored.auc(index, within),
        )
        for index, label in enumerate(scored.labels)
        if (members := within & (scored.y == index)).any()
    )


def _by_stratum(cohort: Cohort, scored: ScoredCohort) -> tuple[GroupResult, ...]:
    if (name := cohort.definition.stratum) is None:
        return ()
    stratum, column = cohort.definition.field(name), scored.values[:, cohort.definition.index(name)]
    return tuple(
        result
        for index, level in enumerate(stratum.levels)
        for result in _by_label(scored, column == index, f"{stratum.label}: {level}")
    )


def _baseline_result(cohort: Cohort, scored: ScoredCohort) -> BaselineResult:
    auc, settled = diagnostic_auc(scored.baseline_discriminants, scored.y), scored.baseline_label != NO_LABEL
    return BaselineResult(
        estimated=not has_tables(cohort),
        auc=auc.value if auc else None,
        auc_interval=(auc.low, auc.high) if auc else None,
        accuracy=float(scored.baseline_right.mean()),
        sensitivity=_right_among(scored, scored.baseline_right, 1),
        specificity=_right_among(scored, scored.baseline_right, 0),
        reliable_rate=float(settled.mean()),
        reliable_accuracy=rate((scored.baseline_label == scored.y)[settled]),
    )
