"""One patient, assessed again after each step of the work-up, with one guarantee for stopping at any of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats
from reliability.clinical.assessment import NO_UNITS, assessments
from reliability.clinical.fitting.findings_model import Fields, FindingsModel, prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import NO_FINDINGS, known_fields, model_fields
from reliability.clinical.oversight import permitted_stops
from reliability.clinical.results import Assessment
from reliability.clinical.seen import Patients
from reliability.clinical.steps import check_work_up, fields_by_step, known_by, step_fields
from reliability.cohorts.alignment import with_local
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import only_fields
from reliability.cohorts.patients import read_patient
from reliability.cohorts.setting import Prevalence, chosen_setting
from reliability.errors import InputError
from reliability.hedging.conformal import checked_epsilon
from reliability.hedging.stopping import stopping_label, stopping_levels
from reliability.hedging.verdict import NO_LABEL
from reliability.parallel import Progress, parallel_map, silent


@dataclass(frozen=True)
class WorkUpStep:
    name: str
    known: int
    findings: int
    """How many findings the step has, of which `known` were given."""
    assessment: Assessment | None
    """On this step and the earlier ones. None if the step was not done."""
    stop_with: str | None
    """The diagnosis to stop with here. Stopping at the first one loses each true diagnosis for at most a share ε."""


def work_up_models(cohort: Cohort, values: Floats, method: Method, epsilon: float) -> dict[str, dict[str, Fields]]:
    """For each step done, the model of every step's look, as foreseen from there.

    The steps not done by then count too, as complete: the guarantee must hold however the work-up goes on.
    """
    if not (known := set(known_fields(cohort, values))):
        raise InputError(NO_FINDINGS)
    added = step_fields(cohort)
    done, foreseen = {step: known.intersection(fields) for step, fields in added.items()}, {}
    for last, (now, so_far) in enumerate(fields_by_step(cohort).items()):
        if not done[now]:
            continue
        seen, earlier, looks = only_fields(values, so_far), set[int](), {}
        for at, (step, fields) in enumerate(added.items()):
            earlier |= done[step] if at <= last else set(fields)
            look = earlier if done[step] else earlier.union(fields)
            looks[step] = model_fields(cohort, seen, method, epsilon, tuple(sorted(look)))
        foreseen[now] = looks
    return foreseen


def work_up(
    cohort: Cohort,
    findings: Mapping[str, object],
    model: str | Method = "svm",
    epsilon: float = 0.05,
    prior: str | None = None,
    progress: Progress = silent,
    *,
    units: Mapping[str, str] = NO_UNITS,
    setting: str | None = None,
    prevalence: Prevalence | None = None,
    local: Cohort | None = None,
) -> tuple[WorkUpStep, ...]:
    """Every step, in order. A step may be skipped or partly done; the last one done is what `assess` gives."""
    check_work_up(cohort := with_local(cohort, local))
    definition, where = cohort.definition, chosen_setting(cohort, setting, prevalence, prior)
    values, entry = read_patient(definition, findings, units)
    method, epsilon = Method.of(model), checked_epsilon(epsilon)
    foreseen = work_up_models(cohort, values, method, epsilon)
    needed = sorted({fields for looks in foreseen.values() for fields in looks.values()})
    fitted = parallel_map(lambda each, report: prepare(cohort, each, method, progress=report), needed, progress)
    models = dict(zip(needed, fitted, strict=True))
    stages = np.array([only_fields(values, known_by(cohort, step)) for step in foreseen])
    # With any later steps that only the physicians' rule can use.
    stages[-1] = values
    seen = Patients.of(cohort, stages, where, [entry] * len(stages))
    answers = {}
    for at, (step, looks) in enumerate(foreseen.items()):
        own, patient = models[looks[step]], seen[[at]]
        predictions = own.calibrated.in_setting(own.predict(patient.values), where.ratios)
        (result,) = assessments(own, patient, predictions, epsilon)
        levels = _levels([models[fields] for fields in dict.fromkeys(looks.values())], epsilon)
        may_reassure = ~patient.opinion.would_test & (not result.flags)
        (label,) = permitted_stops(stopping_label(predictions, levels, epsilon), cohort.labels, may_reassure)
        answers[step] = result, None if label == NO_LABEL else cohort.labels[label]
    return tuple(
        WorkUpStep(step, int(np.isfinite(values[list(fields)]).sum()), len(fields), *answers.get(step, (None, None)))
        for step, fields in step_fields(cohort).items()
    )


def _levels(looks: Sequence[FindingsModel], epsilon: float) -> Floats:
    cohort, true_p_values = (
        looks[0].cohort.local or looks[0].cohort,
        np.array([look.calibrated.true_p_values for look in looks]),
    )
    completed = np.isfinite(true_p_values).all(axis=0)
    return stopping_levels(true_p_values[:, completed], cohort.outcome[completed], len(cohort.labels), epsilon)
