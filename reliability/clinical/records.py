"""What an assessment holds."""

from dataclasses import dataclass

from reliability.physicians.baseline import Baseline


@dataclass(frozen=True)
class Checks:
    """The four tests that a reliable diagnosis must pass."""

    stable: bool
    """TRE is at or above its threshold."""
    alone: bool
    """The prediction set is the diagnosis and nothing else."""
    familiar: bool
    """The patient is not unlike the cohort."""
    proven: bool
    """There are at least 20 precedents, and 90% of them were right."""
    precedents: int
    """Cohort patients who got this diagnosis, out of sample, and passed the first two tests."""
    precedents_right: int


@dataclass(frozen=True)
class Matches:
    """The cohort's patients who share all of this patient's categorical findings, and what they turned out to have."""

    patients: int
    outcomes: dict[str, int]


@dataclass(frozen=True)
class Assessment:
    diagnosis: str
    """The label of highest probability, and the one TRE adds."""
    probabilities: dict[str, float]
    reliable: bool
    checks: Checks
    tre: float
    divergence: float
    """The J behind TRE = 2^−J."""
    tre_threshold: float | None
    tre_percentile: float
    """The share of the cohort, from 0 to 100, whose TRE is no higher."""
    re: float
    epsilon: float
    p_values: dict[str, float]
    prediction_set: tuple[str, ...]
    """The labels whose p-value exceeds ε, best fit first."""
    too_few_to_rule_out: tuple[str, ...]
    """The labels in the set that have too few patients ever to leave it at this ε."""
    best_fit: str
    """The label of highest p-value, which confidence and credibility are about."""
    confidence: float
    credibility: float
    unlike_cohort: bool
    typicality: float
    """The label-free p-value behind `unlike_cohort`."""
    baseline: Baseline
    prevalence: dict[str, float]
    matches: Matches | None
    """None where fewer than 20 patients match."""
    findings: dict[str, str | float]
    cohort: str
    outcome: str
    """The column that the labels come from."""
    simulated: bool
    model: str
    method: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Refusal:
    """A patient who was not assessed, and why."""

    error: str
