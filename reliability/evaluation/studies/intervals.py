"""Intervals for a numeric outcome, from the ridge regression confidence machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import clone

from reliability.arrays import Floats, Ints
from reliability.clinical.assessment import NO_FINDINGS
from reliability.clinical.fitting.routing import known_fields
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import Encoder
from reliability.cohorts.patients import read_findings
from reliability.errors import InputError
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.evaluation.scored import all_fields
from reliability.hedging.conformal import checked_epsilon
from reliability.hedging.resampling.splitter import Splitter
from reliability.hedging.ridge import RidgeConfidenceMachine
from reliability.parallel import Progress, parallel_map, silent

EPSILONS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0.01)
_KERNEL_UP_TO_PATIENTS = 5_000


@dataclass(frozen=True)
class Coverage:
    epsilon: float
    covered: Estimate | None
    median_width: float
    """Infinite where there are too few patients for this level."""


@dataclass(frozen=True)
class PatientInterval:
    prediction: float
    low: float
    high: float
    findings: int
    """How many were known. The model learns from those alone."""


@dataclass(frozen=True, eq=False)
class MachineResult:
    kernel: str
    levels: tuple[Coverage, ...]
    patient: PatientInterval | None
    intervals: Floats = field(repr=False)
    """(patients, 2): each cohort patient's held-out interval, at the study's ε."""


@dataclass(frozen=True, eq=False)
class IntervalStudy:
    outcome: str
    epsilon: float
    n: int
    machines: tuple[MachineResult, ...]


def ridge_intervals(
    cohort: Cohort,
    findings: Mapping[str, object] | None = None,
    epsilon: float = 0.1,
    kernel: str = "rbf",
    ridge: float = 1.0,
    gamma: float | None = None,
    degree: int = 3,
    seed: int = 0,
    progress: Progress = silent,
) -> IntervalStudy:
    """The linear machine and that with `kernel`, on ten held-out folds and on the patient with `findings`."""
    outcome = cohort.definition.outcome
    if cohort.labels:
        raise InputError(f"The outcome of '{cohort.definition.name}' is a diagnosis. Intervals need a numeric one.")
    if kernel != "linear" and len(cohort) > _KERNEL_UP_TO_PATIENTS:
        raise InputError(f"A kernel machine takes at most {_KERNEL_UP_TO_PATIENTS:,} patients. Choose the linear one.")
    if seed < 0:
        raise InputError(f"seed is {seed}; it must be a whole number from 0 up.")
    patient = read_findings(cohort.definition, findings) if findings else None
    machines = [RidgeConfidenceMachine(ridge, name, gamma, degree) for name in dict.fromkeys(("linear", kernel))]
    checked_epsilon(epsilon)
    done = parallel_map(
        lambda machine, report: _study(cohort, machine, patient, epsilon, seed, report),
        machines,
        progress,
        portable=True,
    )
    name = f"{outcome.column} ({outcome.unit})" if outcome.unit else outcome.column
    return IntervalStudy(name, epsilon, len(cohort), tuple(done))


def _study(
    cohort: Cohort,
    machine: RidgeConfidenceMachine,
    patient: Floats | None,
    epsilon: float,
    seed: int,
    progress: Progress,
) -> MachineResult:
    own = None if patient is None else _patient_interval(cohort, machine, patient, epsilon)
    X, y = Encoder.learn(cohort, all_fields(cohort)).encode(cohort.values), cohort.outcome
    epsilons = sorted({*EPSILONS, epsilon}, reverse=True)
    folds: Ints = Splitter.of(X, np.zeros(len(y), dtype=np.intp), seed).folds()
    ends = np.empty((len(epsilons), len(y), 2))
    for fold in np.unique(folds):
        held = folds == fold
        ends[:, held] = clone(machine).fit(X[~held], y[~held]).predict_intervals(X[held], epsilons)
        progress((fold + 1) / (folds.max() + 1))
    levels = tuple(
        Coverage(level, rate_estimate((low <= y) & (y <= high)), float(np.median(high - low)))
        for level, (low, high) in zip(epsilons, ends.transpose(0, 2, 1), strict=True)
    )
    return MachineResult(machine.kernel, levels, own, ends[epsilons.index(epsilon)])


def _patient_interval(
    cohort: Cohort, machine: RidgeConfidenceMachine, values: Floats, epsilon: float
) -> PatientInterval:
    if not (fields := known_fields(cohort, values)):
        raise InputError(NO_FINDINGS)
    encoder = Encoder.learn(cohort, fields)
    fitted, x = clone(machine).fit(encoder.encode(cohort.values), cohort.outcome), encoder.encode(values[None])
    low, high = fitted.predict_interval(x, epsilon)[0].tolist()
    return PatientInterval(float(fitted.predict(x)[0]), low, high, len(fields))
