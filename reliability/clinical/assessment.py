"""Patients in, assessments out. The pages, the CLI and the library all come through here."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.clinical.context import cohort_notes, matching_patients
from reliability.clinical.groups import hedge_groups
from reliability.clinical.method import Method
from reliability.clinical.prepared import Prepared
from reliability.clinical.records import Assessment, Checks, Refusal
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.patients import PatientList, describe_findings, read_findings
from reliability.errors import InputError
from reliability.hedging.conformal import checked_epsilon, confidence, credibility
from reliability.hedging.hedger import Hedges
from reliability.hedging.ties import tied_tre
from reliability.hedging.tre import direct_reliability
from reliability.hedging.verdict import judge
from reliability.parallel import Progress, silent
from reliability.physicians.baseline import Baseline, patient_baselines

NO_FINDINGS = "No finding that this cohort records is given; at least one is needed."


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
    baselines = patient_baselines(cohort, values, prior)
    results: list[Assessment | Refusal] = [Refusal(NO_FINDINGS)] * len(values)

    def receive(rows: Ints, prepared: Prepared, hedges: Hedges) -> None:
        group = _assessments(prepared, values[rows], hedges, [baselines[row] for row in rows], epsilon)
        for row, assessment in zip(rows, group, strict=True):
            results[row] = assessment

    hedge_groups(cohort, values, method, receive, progress)
    return results


def _assessments(
    prepared: Prepared, values: Floats, hedges: Hedges, baselines: list[Baseline], epsilon: float
) -> Iterator[Assessment]:
    cohort, hedger, labels = prepared.cohort, prepared.hedger, prepared.cohort.labels
    verdicts, strata = judge(hedger, hedges, epsilon), prepared.strata(values)
    diagnosis, tre, direct = hedges.diagnosis, hedges.tre, direct_reliability(hedges.probabilities)
    confidences, credibilities = confidence(hedges.p_values), credibility(hedges.p_values)
    percentiles = 100 * np.searchsorted(np.sort(tied_tre(hedger.record.divergence)), tre, side="right") / len(hedger.y)
    least_p_values = np.broadcast_to(hedger.ranking.least_p_values(strata), hedges.p_values.shape)
    prevalence = np.bincount(cohort.outcome, minlength=len(labels)) / len(cohort)
    notes, matches, description = (
        cohort_notes(prepared, values),
        matching_patients(prepared, values),
        prepared.description,
    )

    def by_label(numbers: Floats) -> dict[str, float]:
        return dict(zip(labels, numbers.tolist(), strict=True))

    for row, p_values in enumerate(hedges.p_values):
        by_fit = np.lexsort((-hedges.probabilities[row], -p_values))
        yield Assessment(
            diagnosis=labels[diagnosis[row]],
            probabilities=by_label(hedges.probabilities[row]),
            reliable=bool(verdicts.reliable[row]),
            checks=Checks(
                stable=bool(hedges.stable[row]),
                alone=bool(verdicts.alone[row]),
                familiar=not hedges.unlike[row],
                proven=bool(verdicts.proven[row]),
                precedents=int(verdicts.precedents[row]),
                precedents_right=int(verdicts.precedents_right[row]),
            ),
            tre=float(tre[row]),
            divergence=float(hedges.divergence[row]),
            tre_threshold=hedger.threshold.value,
            tre_percentile=float(percentiles[row]),
            re=float(direct[row]),
            epsilon=epsilon,
            p_values=by_label(p_values),
            prediction_set=tuple(labels[label] for label in by_fit if verdicts.sets[row, label]),
            too_few_to_rule_out=tuple(labels[label] for label in by_fit if least_p_values[row, label] > epsilon),
            best_fit=labels[by_fit[0]],
            confidence=float(confidences[row]),
            credibility=float(credibilities[row]),
            unlike_cohort=bool(hedges.unlike[row]),
            typicality=float(hedges.typicality[row]),
            baseline=baselines[row],
            prevalence=by_label(prevalence),
            matches=matches[row],
            findings=describe_findings(cohort.definition, values[row]),
            cohort=cohort.definition.name,
            outcome=cohort.definition.outcome.column,
            simulated=cohort.definition.simulated,
            model=prepared.method.model,
            method=description,
            notes=(*notes[row], *baselines[row].notes),
        )
