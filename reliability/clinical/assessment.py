"""Patients in, assessments out. The pages, the CLI and the library all come through here."""

from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Floats, Ints
from reliability.clinical.context import cohort_notes, local_notes, matching_patients
from reliability.clinical.fitting.findings_model import Fields, FindingsModel, prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import NO_FINDINGS, for_each_route, route
from reliability.clinical.oversight import oversee
from reliability.clinical.results import Assessment, Checks, Refusal
from reliability.clinical.seen import Patients
from reliability.cohorts.alignment import with_local
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.patients import Entry, describe_findings, read_patient
from reliability.cohorts.reading.patient_list import PatientList
from reliability.cohorts.setting import ChosenSetting, Prevalence, chosen_setting
from reliability.errors import InputError
from reliability.hedging.calibrated import Predictions
from reliability.hedging.conformal import checked_epsilon, confidence, credibility
from reliability.hedging.measures.tre import direct_reliability
from reliability.hedging.verdict import precedents
from reliability.parallel import Progress, silent, stage

NO_UNITS: Mapping[str, str] = MappingProxyType({})


def assess(
    cohort: Cohort,
    findings: Mapping[str, object],
    model: str | Method = "svm",
    epsilon: float = 0.05,
    prior: str | None = None,
    units: Mapping[str, str] = NO_UNITS,
    progress: Progress = silent,
    *,
    setting: str | None = None,
    prevalence: Prevalence | None = None,
    local: Cohort | None = None,
) -> Assessment:
    """Diagnose one patient from findings by name, and say how far to trust it.

    A finding that is absent or None is left out of the model. The patient is seen in the `setting` of that name, or
    at a `prevalence`, or else in the definition's first setting. `prior` replaces the setting's own pre-test table,
    and `units` gives a number's unit where it is not the field's own. With `local`, a hospital's own confirmed
    patients, the patient is ranked and calibrated among those, at their prevalence. Bad input raises InputError.
    """
    cohort = with_local(cohort, local)
    values, entry = read_patient(cohort.definition, findings, units)
    where = chosen_setting(cohort, setting, prevalence, prior)
    (result,) = assess_values(cohort, values[None, :], model, epsilon, where, progress, [entry])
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
    *,
    setting: str | None = None,
    prevalence: Prevalence | None = None,
    local: Cohort | None = None,
) -> list[Assessment | Refusal]:
    """One result for each row. A refused row does not stop the others."""
    cohort = with_local(cohort, local)
    where = chosen_setting(cohort, setting, prevalence, prior)
    results = assess_values(cohort, patients.values, model, epsilon, where, progress, patients.entries)
    return [
        Refusal("\n".join(map(str, problems))) if problems else result
        for problems, result in zip(patients.problems, results, strict=True)
    ]


def assess_values(
    cohort: Cohort,
    values: Floats,
    model: str | Method = "svm",
    epsilon: float = 0.05,
    setting: ChosenSetting | None = None,
    progress: Progress = silent,
    entries: Sequence[Entry] = (),
) -> list[Assessment | Refusal]:
    """Patients already read, as (patients, fields). Without a `setting` they are seen as the cohort was."""
    method, epsilon = Method.of(model), checked_epsilon(epsilon)
    method.check(cohort)
    patients = Patients.of(cohort, values, setting or chosen_setting(cohort), entries)
    results: list[Assessment | Refusal] = [Refusal(NO_FINDINGS)] * len(values)

    def assess_route(fields: Fields, rows: Ints, report: Progress) -> None:
        model, predictions = predict_route(cohort, fields, method, values[rows], report)
        moved = model.calibrated.in_setting(predictions, patients.setting.ratios)
        for row, assessment in zip(rows, assessments(model, patients[rows], moved, epsilon), strict=True):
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
    model: FindingsModel, patients: Patients, predictions: Predictions, epsilon: float
) -> Iterator[Assessment]:
    """From `predictions` in the patients' setting."""
    cohort, calibrated, labels, values = model.cohort, model.calibrated, model.cohort.labels, patients.values
    definition, setting = cohort.definition, patients.setting
    oversight = oversee(definition, values, predictions, patients.opinion, epsilon)
    verdicts, familiar, (sure, sure_right) = oversight.verdicts, predictions.familiar, precedents(calibrated.record)
    diagnosis, tre, direct = predictions.diagnosis, predictions.tre, direct_reliability(predictions.probabilities)
    confidences, credibilities = confidence(predictions.p_values), credibility(predictions.p_values)
    peer_tres = np.sort(calibrated.record.peer_tres)
    percentiles = 100 * np.searchsorted(peer_tres, tre, side="right") / len(peer_tres)
    peers = np.broadcast_to(calibrated.predictor.ranking.peer_counts(model.strata(values)), predictions.p_values.shape)
    notes, matches, description = cohort_notes(model, patients), matching_patients(model, values), model.description
    used = {cohort.definition.fields[index].name for index in model.fields}

    def by_label(numbers: NDArray[Any]) -> dict[str, Any]:
        return dict(zip(labels, numbers.tolist(), strict=True))

    for row, p_values in enumerate(predictions.p_values):
        by_fit = np.lexsort((-predictions.probabilities[row], -p_values))
        findings = describe_findings(cohort.definition, values[row])
        raised = [flag for flag, is_raised in zip(definition.flags, oversight.raised[row], strict=True) if is_raised]
        baseline, unused = patients.baselines[row], tuple(name for name in findings if name not in used)
        yield Assessment(
            diagnosis=labels[diagnosis[row]],
            probabilities=by_label(predictions.probabilities[row]),
            probability_intervals={label: tuple(ends) for label, ends in by_label(predictions.intervals[row]).items()},
            reliable=bool(verdicts.reliable[row]),
            checks=Checks(
                stable=bool(predictions.stable[row]),
                alone=bool(verdicts.alone[row]),
                familiar=bool(familiar[row]),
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
            baseline=baseline.flagged() if oversight.flagged[row] else baseline,
            setting=setting.name,
            setting_title=setting.title,
            prevalence=dict(zip(labels, setting.shares, strict=True)),
            flags=tuple(dict.fromkeys(flag.words for flag in raised if not flag.reminder)),
            reminders=tuple(dict.fromkeys(flag.words for flag in raised if flag.reminder)),
            scope=definition.scope,
            not_considered=definition.not_considered,
            matches=matches[row],
            findings=findings,
            units={name: unit for name, unit in patients.entries[row].units.items() if name in findings},
            bounds={name: each for name, each in patients.entries[row].bounds.items() if name in findings},
            unused=unused,
            rule_only=tuple(name for name in unused if name in patients.rule_findings),
            peers=by_label(peers[row]),
            local=None if cohort.local is None else len(cohort.local),
            cohort=cohort.definition.name,
            outcome=cohort.definition.outcome.column,
            simulated=cohort.definition.simulated,
            model=model.method.model,
            method=description,
            notes=(*local_notes(model, peers[row], epsilon), *notes[row], *baseline.notes),
        )
