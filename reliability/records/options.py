"""The ways to use a clinic's confirmed patients, compared on those patients out of sample."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reliability.arrays import Floats
from reliability.clinical.fitting.method import Method
from reliability.cohorts.alignment import with_local
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.limits import FEWEST_FOR_A_PREVALENCE, LEAST_PEERS
from reliability.cohorts.setting import chosen_setting
from reliability.errors import InputError
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.evaluation.scored import ScoredCohort, score_cohort, score_second_cohort
from reliability.hedging.probability.calibration import Z_95
from reliability.parallel import Progress, silent, stage
from reliability.records.audit import loses_too_many

Way = Literal["as it is", "prevalence", "local", "own cohort"]
"""From the least change to the most."""
TOO_FEW = f"This needs {FEWEST_FOR_A_PREVALENCE} confirmed patients, and several with each of two diagnoses."
MOST_COMPARED = 2_000
"""The latest patients. More would take long, and would not change the choice."""


@dataclass(frozen=True)
class ScoredWay:
    way: Way
    brier: float
    single_rate: float
    lost: dict[str, Estimate | None]
    loses_too_many: bool

    @property
    def is_exact(self) -> bool:
        """Ranking among the local patients keeps the guarantee, so any excess of its losses is chance."""
        return self.way == "local"


@dataclass(frozen=True)
class WayComparison:
    outcome: str
    n: int
    epsilon: float
    options: tuple[ScoredWay, ...]
    best: Way
    """Of those that keep the guarantee, the least change whose Brier score is not clearly above the lowest."""


def can_stand_alone(confirmed: Cohort) -> bool:
    """Every label could be ruled out."""
    return bool(np.bincount(confirmed.outcome, minlength=len(confirmed.labels)).min() >= LEAST_PEERS)


def compare_options(
    cohort: Cohort, confirmed: Cohort, model: str | Method = "svm", epsilon: float = 0.05, progress: Progress = silent
) -> WayComparison:
    method, here = Method.of(model), confirmed.among(slice(-MOST_COMPARED, None))
    if not here.tells_prevalence:
        raise InputError(TOO_FEW)
    plain = score_second_cohort(cohort, here, method, epsilon, progress=stage(progress, 0, 0.3))
    local = score_second_cohort(with_local(cohort, here), here, method, epsilon, progress=stage(progress, 0.3, 0.7))
    truth = np.eye(len(cohort.labels))[here.outcome]
    # Each patient is given the prevalence among the others.
    others = np.maximum(truth.sum(axis=0) - truth[plain.positions], 0.5) / cohort.shares
    scored: dict[Way, tuple[ScoredCohort, Floats | float]] = {
        "as it is": (plain, np.array(chosen_setting(cohort, None).ratios)),
        "prevalence": (plain, others),
        "local": (local, 1.0),
    }
    if can_stand_alone(here):
        scored["own cohort"] = score_cohort(here, method, epsilon, progress=stage(progress, 0.7, 1)), 1.0
    errors, options = {}, []
    for way, (each, ratios) in scored.items():
        # A patient whom a way cannot score gets the prevalence from it.
        risks = np.tile(here.shares, (len(here), 1))
        risks[each.positions] = each.predictions.probabilities * ratios
        errors[way] = ((risks / risks.sum(axis=1, keepdims=True) - truth) ** 2).sum(axis=1) / 2
        lost, single = {label: rate_estimate(own) for label, own in each.losses.items()}, each.sets.sum(axis=1) == 1
        too_many = any(loses_too_many(own, epsilon) for own in each.losses.values())
        options.append(ScoredWay(way, float(errors[way].mean()), float(single.mean()), lost, too_many))
    sound = [each.way for each in options if each.is_exact or not each.loses_too_many]
    lowest = min((errors[way] for way in sound), key=np.mean)
    excess = {way: errors[way] - lowest for way in sound}
    best = next(way for way, own in excess.items() if own.mean() <= Z_95 * own.std() / np.sqrt(len(own)))
    return WayComparison(cohort.definition.outcome.column, len(here), epsilon, tuple(options), best)
