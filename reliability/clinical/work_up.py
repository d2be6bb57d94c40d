"""One patient, assessed again after each step of the work-up."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats
from reliability.clinical.assessment import NO_FINDINGS, assess_values
from reliability.clinical.method import Method
from reliability.clinical.prepared import fields_by_step, fields_used
from reliability.clinical.records import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import only_fields, usable_fields
from reliability.cohorts.patients import read_findings
from reliability.errors import InputError
from reliability.parallel import Progress, silent


@dataclass(frozen=True)
class WorkUpStep:
    name: str
    known: int
    findings: int
    """How many findings the step has, of which `known` were given."""
    assessment: Assessment | None
    """On this step and the earlier ones. None if the step was not done."""


def step_fields(cohort: Cohort) -> dict[str, tuple[int, ...]]:
    """The usable fields that each step adds. Those with no step count with the first."""
    added: dict[str, tuple[int, ...]] = {}
    earlier: tuple[int, ...] = ()
    for step, known in fields_by_step(cohort).items():
        added[step], earlier = tuple(sorted(set(known) - set(earlier))), known
    return added


def has_work_up(cohort: Cohort) -> bool:
    return len(fields_by_step(cohort)) > 1


def check_work_up(cohort: Cohort) -> None:
    if not has_work_up(cohort):
        raise InputError(
            "This cohort has no stepwise work-up. Its definition needs at least two steps, each with a finding."
        )


def known_fields(cohort: Cohort, values: Floats) -> tuple[int, ...]:
    """The fields of this patient's model."""
    if fields := fields_used(usable_fields(cohort), values):
        return fields
    raise InputError(NO_FINDINGS)


def work_up_models(cohort: Cohort, findings: Mapping[str, object]) -> dict[str, tuple[int, ...]]:
    """For each step done, the fields known by then."""
    known, added = set(known_fields(cohort, read_findings(cohort.definition, findings))), step_fields(cohort)
    return {
        step: tuple(sorted(known.intersection(so_far)))
        for step, so_far in fields_by_step(cohort).items()
        if known.intersection(added[step])
    }


def work_up(
    cohort: Cohort,
    findings: Mapping[str, object],
    model: str | Method = "svm",
    epsilon: float = 0.05,
    prior: str | None = None,
    progress: Progress = silent,
) -> tuple[WorkUpStep, ...]:
    """Every step, in order. A step may be skipped or partly done; the last one done is what `assess` gives."""
    check_work_up(cohort)
    values, done = read_findings(cohort.definition, findings), work_up_models(cohort, findings)
    stages = [only_fields(values, fields) for fields in done.values()]
    # With the findings that the model cannot use, which the physicians' rule and the notes may.
    stages[-1] = values
    results = assess_values(cohort, np.array(stages), model, epsilon, prior, progress)
    assessed = {step: result for step, result in zip(done, results, strict=True) if isinstance(result, Assessment)}
    return tuple(
        WorkUpStep(step, int(np.isfinite(values[list(fields)]).sum()), len(fields), assessed.get(step))
        for step, fields in step_fields(cohort).items()
    )
