"""Every patient of a cohort, diagnosed and hedged out of sample. All summaries and studies start from this."""

from dataclasses import dataclass, fields

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.groups import hedge_groups
from reliability.clinical.method import Method
from reliability.clinical.prepared import Prepared, prepare
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import only_fields, usable_fields
from reliability.errors import InputError
from reliability.evaluation.alignment import aligned, count_copies
from reliability.hedging.hedger import Hedges
from reliability.hedging.ties import tied, tied_tre
from reliability.hedging.tre import direct_reliability
from reliability.hedging.verdict import judge
from reliability.parallel import Progress, silent
from reliability.physicians.baseline import baseline_course, cohort_baseline, has_tables

PHYSICIANS = "Physicians"


@dataclass(frozen=True, eq=False)
class Scored:
    """One row a patient; two-dimensional arrays have a column for each label, but for `values`."""

    labels: tuple[str, ...]
    method: str
    epsilon: float
    threshold: float | None
    """TRE's threshold on the whole cohort. None on a second cohort, where each set of findings has its own."""
    rows: Ints
    """Each patient's row in the cohort's file."""
    values: Floats
    y: Ints
    folds: Ints
    hedges: Hedges
    discriminants: Floats
    """What the diagnostic ROC is drawn from."""
    sets: Bools
    reliable: Bools
    baseline_probabilities: Floats
    baseline_label: Ints
    """The label that the 0.9 / 0.1 rule settles on, or UNCERTAIN."""
    copies: int = 0
    """Patients of a second cohort who may be the first one's own."""

    @property
    def right(self) -> Bools:
        return self.hedges.diagnosis == self.y

    @property
    def covered(self) -> Bools:
        """The set holds the true label."""
        return self.sets[np.arange(len(self.y)), self.y]

    @property
    def tre(self) -> Floats:
        """With ties restored, as are `re` and `baseline_re`."""
        return tied_tre(self.hedges.divergence)

    @property
    def re(self) -> Floats:
        return tied(direct_reliability(self.hedges.probabilities))

    @property
    def baseline_right(self) -> Bools:
        return self.baseline_probabilities.argmax(axis=1) == self.y

    @property
    def baseline_re(self) -> Floats:
        return tied(self.baseline_probabilities.max(axis=1))

    @property
    def overlap_notes(self) -> tuple[str, ...]:
        note = (
            f"{self.copies:,} of the second cohort's {len(self.y):,} patients equal one of the first in every finding "
            "and the outcome. If they are the same people, the model has learned them, and these figures flatter it."
        )
        return (note,) if self.copies else ()

    def unrecorded(self, cohort: Cohort) -> tuple[str, ...]:
        """The findings of `cohort` that no patient here has."""
        absent = np.flatnonzero(np.isnan(self.values).all(axis=0))
        return tuple(cohort.definition.fields[index].label for index in absent)


def baseline_title(cohort: Cohort) -> str:
    return PHYSICIANS if has_tables(cohort) else "Simple Bayes"


def all_fields(cohort: Cohort) -> tuple[int, ...]:
    if not (used := tuple(np.flatnonzero(usable_fields(cohort)).tolist())):
        raise InputError("No finding is recorded for enough patients to learn from.")
    return used


def score_cohort(
    cohort: Cohort,
    method: Method,
    epsilon: float = 0.05,
    prior: str | None = None,
    used: tuple[int, ...] | None = None,
    progress: Progress = silent,
) -> Scored:
    """The cohort by cross-validation, on the fields `used` (all by default). The physicians see the same fields."""
    used = used or all_fields(cohort)
    prepared = prepare(cohort, used, method, thorough=True, progress=progress)
    hedger = prepared.hedger
    verdicts = judge(hedger, hedger.record, epsilon)
    baseline_probabilities, baseline_label = cohort_baseline(cohort, only_fields(cohort.values, used), prior)
    return Scored(
        labels=cohort.labels,
        method=prepared.description,
        epsilon=epsilon,
        threshold=hedger.threshold.value,
        rows=cohort.rows,
        values=cohort.values,
        y=cohort.outcome,
        folds=hedger.folds,
        hedges=hedger.record,
        discriminants=hedger.discriminants,
        sets=verdicts.sets,
        reliable=verdicts.reliable,
        baseline_probabilities=baseline_probabilities,
        baseline_label=baseline_label,
    )


def score_second_cohort(
    cohort: Cohort,
    test: Cohort,
    method: Method,
    epsilon: float = 0.05,
    prior: str | None = None,
    progress: Progress = silent,
) -> Scored:
    """Each of `test`'s patients assessed as a new one, on the findings it has. Those with none are left out."""
    values, y = aligned(cohort, test)
    groups: list[tuple[Ints, Hedges, Bools, Bools, str]] = []

    def receive(rows: Ints, prepared: Prepared, hedges: Hedges) -> None:
        verdicts = judge(prepared.hedger, hedges, epsilon)
        groups.append((rows, hedges, verdicts.sets, verdicts.reliable, prepared.description))

    hedge_groups(cohort, values, method, receive, progress)
    if not groups:
        raise InputError("No patient of the second cohort has a finding that the first one records.")
    group_rows, group_hedges, sets, reliable, descriptions = zip(*groups, strict=True)
    order = np.argsort(np.concatenate(group_rows))
    kept = np.concatenate(group_rows)[order]
    hedges = Hedges(
        *(np.concatenate([getattr(group, part.name) for group in group_hedges])[order] for part in fields(Hedges))
    )
    course = baseline_course(cohort, values[kept], prior)
    return Scored(
        labels=cohort.labels,
        method=descriptions[0],
        epsilon=epsilon,
        threshold=None,
        rows=test.rows[kept],
        values=values[kept],
        y=y[kept],
        folds=np.zeros_like(kept),
        hedges=hedges,
        # Patients with different gaps had different models, whose outputs only calibration makes comparable.
        discriminants=hedges.probabilities,
        sets=np.concatenate(sets)[order],
        reliable=np.concatenate(reliable)[order],
        baseline_probabilities=course.probabilities,
        baseline_label=course.reliable_label,
        copies=count_copies(cohort, values[kept], y[kept]),
    )
