"""Findings that a cohort turns against the direction that its definition expects."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats
from reliability.clinical.fitting.findings_model import FindingsModel, prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import known_fields, model_fields
from reliability.clinical.steps import fields_by_step
from reliability.cohorts.cohort import Cohort

LEAST_FALL = 0.01
"""Of the mean probability. A clinician is shown whole percentages."""
_MOST_PATIENTS = 300
_QUANTILES = np.linspace(0.05, 0.95, 7)


@dataclass(frozen=True)
class Turn:
    """Going from `lower` to `higher`, the label that the field should point toward gets less likely."""

    field: str
    lower: str | float
    higher: str | float
    fall: float
    """Of the label's probability, in the mean over the cohort's patients."""


def turns(model: FindingsModel) -> dict[str, Turn]:
    """By field, the largest fall over its levels, or over a number's usual values."""
    cohort, found = model.cohort, {}
    peers = cohort.values[model.calibrated.distance.peers]
    patients = peers[np.lexsort(peers[:, model.fields].T)][:: len(peers) // _MOST_PATIENTS + 1]
    for index in model.fields:
        field, recorded = cohort.definition.fields[index], cohort.values[cohort.recorded[:, index], index]
        if field.toward is None:
            continue
        recorded = np.abs(recorded) if field.magnitude else recorded
        values = np.unique(recorded if field.levels else np.quantile(recorded, _QUANTILES, method="nearest"))
        risks = _mean_probabilities(model, patients, index, values)[:, cohort.labels.index(field.toward)]
        falls = np.triu(risks[:, None] - risks)
        if falls.max() >= LEAST_FALL:
            ends = values[list(np.unravel_index(falls.argmax(), falls.shape))].tolist()
            lower, higher = (field.levels[int(end)] if field.levels else end for end in ends)
            found[field.name] = Turn(field.name, lower, higher, float(falls.max()))
    return found


def cohort_turns(cohort: Cohort, method: Method, epsilon: float) -> list[Turn]:
    """Each field's largest, at any step of the work-up.

    The default model is asked too, because the RVM leaves such a finding out where the SVM follows the cohort.
    """
    if not any(field.toward for field in cohort.definition.fields):
        return []
    anyone, found = np.full(len(cohort.definition.fields), np.nan), list[Turn]()
    for known in {*fields_by_step(cohort).values(), known_fields(cohort, np.zeros_like(anyone))}:
        for each in {method, Method()}:
            found += turns(prepare(cohort, model_fields(cohort, anyone, each, epsilon, known), each)).values()
    largest = {turn.field: turn for turn in sorted(found, key=lambda turn: turn.fall)}
    return [largest[field.name] for field in cohort.definition.fields if field.name in largest]


def _mean_probabilities(model: FindingsModel, patients: Floats, index: int, values: Floats) -> Floats:
    """(values, labels), with every patient given each value in turn."""
    swapped = np.tile(patients, (len(values), 1))
    swapped[:, index] = values.repeat(len(patients))
    probabilities = model.calibrated.probabilities(model.outputs(swapped))
    return probabilities.reshape(len(values), len(patients), -1).mean(axis=1)
