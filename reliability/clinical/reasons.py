"""What the model's answer turns on. All of it describes the model, and none of it a cause."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats
from reliability.clinical.assessment import NO_UNITS, assess
from reliability.clinical.directions import Turn, turns
from reliability.clinical.fitting.findings_model import FindingsModel, prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import model_fields
from reliability.clinical.results import Assessment
from reliability.cohorts.alignment import with_local
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import only_fields
from reliability.cohorts.patients import describe_findings, read_patient
from reliability.cohorts.setting import Prevalence, chosen_setting
from reliability.hedging.conformal import checked_epsilon
from reliability.hedging.measures.distance import NEIGHBOURS
from reliability.parallel import Progress, silent

_MOST_VALUES = 50


@dataclass(frozen=True)
class Push:
    field: str
    value: str | float
    log_odds: float
    """The model's log-odds of the diagnosis, less their mean with the cohort's values in place of this finding."""
    turn: Turn | None = None
    """Where this model has the finding act against its expected direction."""


@dataclass(frozen=True)
class SimilarPatients:
    """Cohort patients with one set of findings, on the fields that the patient has. Usually there is one."""

    findings: dict[str, str | float]
    outcomes: dict[str, int]


@dataclass(frozen=True)
class Reasons:
    diagnosis: str
    findings: dict[str, str | float]
    """Those that the model uses."""
    pushes: tuple[Push, ...]
    """The strongest first. Findings interact, so the pushes do not add up to the answer."""
    similar: tuple[SimilarPatients, ...]
    """The nearest first."""
    units: dict[str, str]
    """As in an assessment."""


def reasons(
    cohort: Cohort,
    findings: Mapping[str, object],
    model: str | Method = "svm",
    progress: Progress = silent,
    *,
    epsilon: float = 0.05,
    units: Mapping[str, str] = NO_UNITS,
    setting: str | None = None,
    prevalence: Prevalence | None = None,
    local: Cohort | None = None,
) -> Reasons:
    """How each finding moves the model's odds of its diagnosis, and the cohort's most similar patients.

    A small `epsilon` needs more peers, and so can change which findings the model uses.
    """
    cohort = with_local(cohort, local)
    (values, entry), method = read_patient(cohort.definition, findings, units), Method.of(model)
    prepared = prepare(
        cohort, model_fields(cohort, values, method, checked_epsilon(epsilon)), method, progress=progress
    )
    own = _log_odds(prepared, values[None])[0]
    # The setting decides which diagnosis is explained.
    weighted = (
        prepared.calibrated.probabilities(prepared.outputs(values[None]))
        * chosen_setting(cohort, setting, prevalence).ratios
    )
    diagnosis, used = int(weighted.argmax()), describe_findings(cohort.definition, only_fields(values, prepared.fields))
    pushes, turned = [], turns(prepared)
    for index, (name, value) in zip(prepared.fields, used.items(), strict=True):
        others, weights = _cohort_values(cohort.values[:, index])
        swapped = np.tile(values, (len(others), 1))
        swapped[:, index] = others
        usual = np.average(_log_odds(prepared, swapped)[:, diagnosis], weights=weights)
        pushes.append(Push(name, entry.bounds.get(name, value), float(own[diagnosis] - usual), turned.get(name)))
    pushes.sort(key=lambda push: -abs(push.log_odds))
    return Reasons(cohort.labels[diagnosis], used, tuple(pushes), _similar(prepared, values), dict(entry.units))


def what_if(
    cohort: Cohort,
    findings: Mapping[str, object],
    changes: Mapping[str, object],
    model: str | Method = "svm",
    epsilon: float = 0.05,
    prior: str | None = None,
    progress: Progress = silent,
    *,
    units: Mapping[str, str] = NO_UNITS,
    setting: str | None = None,
    prevalence: Prevalence | None = None,
    local: Cohort | None = None,
) -> Assessment:
    """The answer for a copy of the patient with these findings changed. None makes a finding not known."""
    cohort = with_local(cohort, local)
    changed = set(map(cohort.definition.resolve, changes))
    kept = {name: value for name, value in findings.items() if cohort.definition.resolve(name) not in changed}
    return assess(
        cohort, kept | dict(changes), model, epsilon, prior, units, progress, setting=setting, prevalence=prevalence
    )


def _log_odds(prepared: FindingsModel, values: Floats) -> Floats:
    return prepared.calibrated.log_odds(prepared.outputs(values))


def _cohort_values(column: Floats) -> tuple[Floats, Floats]:
    """A field's recorded values and their counts; of a number with many, evenly spaced quantiles."""
    recorded = column[np.isfinite(column)]
    if len(np.unique(recorded)) > _MOST_VALUES:
        recorded = np.quantile(recorded, (np.arange(_MOST_VALUES) + 0.5) / _MOST_VALUES, method="nearest")
    values, counts = np.unique(recorded, return_counts=True)
    return values, counts.astype(float)


def _similar(prepared: FindingsModel, values: Floats) -> tuple[SimilarPatients, ...]:
    cohort, encoder = prepared.cohort, prepared.inputs.encoder
    X, gaps = encoder.encode(cohort.values), np.isnan(cohort.values[:, encoder.fields])
    # A gap is encoded as the mean, which is near everyone. Its expected distance is a variance more.
    distances = ((X - encoder.encode(values[None])) ** 2).sum(axis=1) + gaps @ X.var(axis=0)
    # Equal patients are shown together: picking among them would pick their outcome.
    recorded = np.nan_to_num(cohort.values[:, prepared.fields], nan=np.inf)
    _, first, group = np.unique(recorded, axis=0, return_index=True, return_inverse=True)
    similar = []
    for each in np.argsort(distances[first].round(9), kind="stable")[:NEIGHBOURS]:
        counts = np.bincount(cohort.outcome[group.ravel() == each], minlength=len(cohort.labels))
        outcomes = {label: int(count) for label, count in zip(cohort.labels, counts, strict=True) if count}
        theirs = describe_findings(cohort.definition, only_fields(cohort.values[first[each]], prepared.fields))
        similar.append(SimilarPatients(theirs, outcomes))
    return tuple(similar)
