"""Patients in, assessments out. The pages, the CLI and the library all come through here."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Floats, Ints
from reliability.clinical.context import cohort_notes, matching_patients
from reliability.clinical.findings_model import Fields, FindingsModel, prepare
from reliability.clinical.method import Method
from reliability.clinical.records import Assessment, Checks, Refusal
from reliability.clinical.routing import NO_FINDINGS, for_each_route, route
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.patients import PatientList, describe_findings, read_findings
from reliability.errors import InputError
from reliability.hedging.calibrated import Predictions
from reliability.hedging.conformal import checked_epsilon, confidence, credibility
from reliability.hedging.tre import direct_reliability
from reliability.hedging.verdict import judge, precedents
from reliability.parallel import Progress, silent, stage
from reliability.physicians.baseline import Baseline, baseline_course, patient_baselines


def assess(
    cohort: Cohort,
    findings: Mapping[str, object],
    model: str | Method = "svm",
    epsilon: float = 0.05,
    prior: str | None = None,
    units: Mapping[str, str] = MappingProxyType({}),
    progress: Progress = silent,
) -> Assessment:
    """Diagnose one patient from findings by name, and say how far to trust it.

    A finding that is absent or None is left out of the model. `prior` names one of the baseline's priors, and
    `units` gives a number's unit where it is not the field's own. Bad input raises InputError.
    """
    values = read_findings(cohort.definition, findings, units)
    (result,) = assess_values(cohort, values[None, :], model, epsilon, prior, progress)
    if isinstance(result, Refusal):
        raise InputError(result.error)
    return result


def assess_list(
    cohort: Cohort,
    patients: PatientList,
    model: str | Method = "svm",
    epsilon: float = 0.05,
    prior: str | None = None,
    progress: Progress = silent,
) -> list[Assessment | Refusal]:
    """One result for each row. A refused row does not stop the others."""
    results = assess_values(cohort, patients.values, model, epsilon, prior, progress)
    return [
        Refusal("\n".join(map(str, problems))) if problems else result
        for problems, result in zip(patients.problems, results, strict=True)
    ]


def assess_values(
    cohort: Cohort,
    values: Floats,
    model: str | Method = "svm",
    epsilon: float = 0.05,
    prior: str | None = None,
    progress: Progress = silent,
) -> list[Assessment | Refusal]:
    """Patients already read, as (patients, fields)."""
    method, epsilon = Method.of(model), checked_epsilon(epsilon)
    method.check(cohort)
    course = baseline_course(cohort, values, prior)
    baselines, favoured = patient_baselines(course, cohort.labels), course.favoured_label
    results: list[Assessment | Refusal] = [Refusal(NO_FINDINGS)] * len(values)

    def assess_route(fields: Fields, rows: Ints, report: Progress) -> None:
        model, predictions = predict_route(cohort, fields, method, values[rows], report)
        own = [baselines[row] for row in rows]
        group = assessments(model, values[rows], predictions, own, favoured[rows], epsilon)
        for row, assessment in zip(rows, group, strict=True):
            results[row] = assessment

    for_each_route(assess_route, route(cohort, values, method, epsilon), progress)
    return results


def predict_route(
    cohort: Cohort, fields: Fields, method: Method, values: Floats, progress: Progress = silent
) -> tuple[FindingsModel, Predictions]:
    preparing = len(cohort) / (len(cohort) + len(values))
    model = prepare(cohort, fields, method, progress=stage(progress, 0, preparing))
    return model, model.predict(values, stage(progress, preparing, 1))


def assessments(
    model: FindingsModel,
    values: Floats,
    predictions: Predictions,
    baselines: list[Baseline],
    favoured: Ints,
    epsilon: float,
) -> Iterator[Assessment]:
    cohort, calibrated, labels = model.cohort, model.calibrated, model.cohort.labels
    verdicts, (sure, sure_right) = (
        judge(predictions, epsilon, favoured),
        precedents(calibrated.record),
    )
    diagnosis, tre, direct = predictions.diagnosis, predictions.tre, direct_reliability(predictions.probabilities)
    confidences, credibilities = confidence(predictions.p_values), credibility(predictions.p_values)
    peer_tres = np.sort(calibrated.record.peer_tres)
    percentiles = 100 * np.searchsorted(peer_tres, tre, side="right") / len(peer_tres)
    peers = np.broadcast_to(calibrated.predictor.ranking.peer_counts(model.strata(values)), predictions.p_values.shape)
    prevalence = np.bincount(cohort.outcome, minlength=len(labels)) / len(cohort)
    notes, matches, description = cohort_notes(model, values), matching_patients(model, values), model.description
    used = {cohort.definition.fields[index].name for index in model.fields}

    def by_label(numbers: NDArray[Any]) -> dict[str, Any]:
        return dict(zip(labels, numbers.tolist(), strict=True))

    for row, p_values in enumerate(predictions.p_values):
        by_fit = np.lexsort((-predictions.probabilities[row], -p_values))
        findings = describe_findings(cohort.definition, values[row])
        yield Assessment(
            diagnosis=labels[diagnosis[row]],
            probabilities=by_label(predictions.probabilities[row]),
            probability_intervals={label: tuple(ends) for label, ends in by_label(predictions.intervals[row]).items()},
            reliable=bool(verdicts.reliable[row]),
            checks=Checks(
                stable=bool(predictions.stable[row]),
                alone=bool(verdicts.alone[row]),
                familiar=bool(verdicts.familiar[row]),
                in_range=bool(predictions.in_range[row]),
                proven=bool(verdicts.proven[row]),
                unopposed=bool(verdicts.unopposed[row]),
                precedents=int(sure[diagnosis[row]]),
                precedents_right=int(sure_right[diagnosis[row]]),
            ),
            tre=float(tre[row]),
            divergence=float(predictions.divergence[row]),
            tre_threshold=calibrated.threshold.value,
            tre_percentile=float(percentiles[row]),
            re=float(direct[row]),
            epsilon=epsilon,
            p_values=by_label(p_values),
            prediction_set=tuple(labels[label] for label in by_fit if verdicts.sets[row, label]),
            too_few_to_rule_out=tuple(labels[label] for label in by_fit if 1 / (peers[row, label] + 1) > epsilon),
            best_fit=labels[by_fit[0]],
            confidence=float(confidences[row]),
            credibility=float(credibilities[row]),
            unlike_cohort=bool(predictions.unlike[row]),
            typicality=float(predictions.typicality[row]),
            baseline=baselines[row],
            prevalence=by_label(prevalence),
            matches=matches[row],
            findings=findings,
            unused=tuple(name for name in findings if name not in used),
            peers=by_label(peers[row]),
            cohort=cohort.definition.name,
            outcome=cohort.definition.outcome.column,
            simulated=cohort.definition.simulated,
            model=model.method.model,
            method=description,
            notes=(*notes[row], *baselines[row].notes),
        )
