"""What an assessment holds."""

from dataclasses import dataclass

import numpy as np

from reliability.hedging.labels import followed_labels
from reliability.models.registry import model_named
from reliability.physicians.baseline import Baseline


@dataclass(frozen=True)
class Checks:
    """The tests that a reliable diagnosis must pass, and the cohort's record as evidence."""

    stable: bool
    """TRE is at or above its threshold."""
    alone: bool
    """The prediction set is the diagnosis and nothing else."""
    familiar: bool
    """The patient is not unlike the cohort, has no value well beyond its range, and has peers for every finding."""
    in_range: bool
    """The second of those, on its own."""
    proven: bool
    """The diagnosis has a probability of 0.9 or more, whose interval begins at 0.85 or more."""
    unopposed: bool
    """The physicians' published rule does not favour another diagnosis, and its guideline would not test the well."""
    precedents: int
    """Peers who got this diagnosis, out of sample, with a probability of 0.9 or more."""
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
    probability_intervals: dict[str, tuple[float, float]]
    """95% intervals for the rate among patients to whom the model gives this output."""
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
    setting: str
    setting_title: str
    prevalence: dict[str, float]
    """In that setting."""
    flags: tuple[str, ...]
    """Red flags. With any, nothing is reliable."""
    reminders: tuple[str, ...]
    scope: str
    not_considered: tuple[str, ...]
    matches: Matches | None
    """None where fewer than 20 patients match."""
    findings: dict[str, str | float]
    units: dict[str, str]
    """The unit that a finding was given in, where that is not the one in `findings`."""
    bounds: dict[str, str]
    """Results such as '<5 ng/L', as they were given. `findings` has the number that each is taken for."""
    unused: tuple[str, ...]
    """The findings that the model did without, as too few of the cohort had them recorded."""
    rule_only: tuple[str, ...]
    """Those of them that the physicians' published rule did see."""
    peers: dict[str, int]
    """How many cohort patients the patient was ranked among, for each label."""
    local: int | None
    """How many local patients there were, if `peers` are among them and not the cohort's."""
    cohort: str
    outcome: str
    """The column that the labels come from."""
    simulated: bool
    model: str
    method: str
    notes: tuple[str, ...]

    @property
    def as_given(self) -> dict[str, str | float]:
        return {**self.findings, **self.bounds}

    @property
    def followed(self) -> str:
        """The label whose probability is shown."""
        return list(self.probabilities)[followed_labels(np.array([list(self.probabilities.values())]))[0]]

    @property
    def model_title(self) -> str:
        return model_named(self.model).title


@dataclass(frozen=True)
class Refusal:
    """A patient who was not assessed, and why."""

    error: str
