"""One set of patients judged: discrimination, calibration and net benefit, for the model and each rival."""

from dataclasses import dataclass, field

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.bootstrap import Draws, bootstrap
from reliability.evaluation.calibration import (
    RiskGroup,
    SmoothCurve,
    benefits,
    calibration_curve,
    calibration_intercept,
    calibration_slope,
    smooth_calibration,
)
from reliability.evaluation.metrics import Estimate, auc_estimate, rate_estimate
from reliability.evaluation.scored import ScoredCohort, baseline_short_name
from reliability.evaluation.studies.journal.accuracy import Accuracy, accuracy_at
from reliability.evaluation.studies.journal.designs import Kind
from reliability.evaluation.studies.journal.score import Risks, has_enough_of_each
from reliability.evaluation.studies.journal.subgroups import Subgroup, subgroups
from reliability.hedging.measures.auc import auc

RISK_THRESHOLDS = np.arange(1, 19) / 20
_AT_THE_THRESHOLD, _BRIER, _AUC = -3, -2, -1
"""The figures that follow the net benefits at RISK_THRESHOLDS."""
_FEWEST_TO_RESAMPLE = 10


@dataclass(frozen=True)
class Lead:
    """The model's figure less a rival's, on the patients who have both."""

    auc: Estimate | None
    brier: Estimate | None
    net_benefit: Estimate | None
    """At the study's threshold."""


@dataclass(frozen=True)
class Performance:
    """Of one source of risks: the model, the baseline or an existing score."""

    name: str
    n: int
    auc: Estimate | None
    brier: Estimate | None
    slope: Estimate | None
    intercept: Estimate | None
    curve: tuple[RiskGroup, ...]
    smooth: SmoothCurve | None
    net_benefit: tuple[Estimate | None, ...]
    """At each of RISK_THRESHOLDS."""
    accuracy: Accuracy
    lead: Lead | None
    """The model's, over this rival."""
    risk: Floats = field(repr=False)
    discriminant: Floats = field(repr=False)
    """What the AUC is of."""


@dataclass(frozen=True, eq=False)
class Validation:
    cohort: str
    kind: Kind
    model: Performance
    baseline: Performance
    score: Performance | None
    treat_all: tuple[float, ...]
    over_default: tuple[Estimate | None, ...]
    """The model's net benefit, less the better of treating all and treating none."""
    lost: dict[str, Estimate | None]
    """For each label, the share of its patients whose set lacks it."""
    subgroups: tuple[Subgroup, ...]
    """All patients first."""
    unrecorded: tuple[str, ...]
    """Findings that no patient here has, and that the model therefore did without."""
    learned_from: int
    patients: ScoredCohort = field(repr=False)

    @property
    def rivals(self) -> tuple[Performance, ...]:
        return (self.baseline, self.score) if self.score else (self.baseline,)

    @property
    def sources(self) -> tuple[Performance, ...]:
        return self.model, *self.rivals


@dataclass(frozen=True, eq=False)
class Analysis:
    """What every validation of one study shares."""

    cohort: Cohort
    method: Method
    target: int
    threshold: float
    prevalence: float | None
    subgroup_fields: list[int]
    resamples: int

    def of(self, name: str, kind: Kind, scored: ScoredCohort, score: Risks | None) -> Validation:
        """`score` is for all the patients who were offered, scored or not."""
        target, predictions, event = self.target, scored.predictions, scored.y == self.target
        model = Risks(self.method.title, predictions.probabilities[:, target], predictions.log_odds[:, target])
        baseline = Risks(
            baseline_short_name(self.cohort),
            scored.baseline_probabilities[:, target],
            scored.baseline_discriminants[:, target],
        )
        draws = self._draws([model, baseline, Risks("", np.ones(len(event)), np.ones(len(event)))], event)
        over_default = draws[0] - Draws(np.maximum(draws[2].figures, 0))
        positions = range(len(RISK_THRESHOLDS))
        return Validation(
            cohort=name,
            kind=kind,
            model=self._performance(model, event, draws[0], auc=scored.auc(target)),
            baseline=self._performance(baseline, event, draws[1], draws[0]),
            score=self._beside(model, score.among(scored.positions), event) if score else None,
            treat_all=tuple(draws[2].figures[positions, 0].tolist()),
            over_default=tuple(over_default[position].estimate() for position in positions),
            lost={label: rate_estimate(own) for label, own in scored.losses.items()},
            subgroups=subgroups(self.cohort, scored, target, self.subgroup_fields),
            unrecorded=scored.unrecorded(self.cohort),
            learned_from=scored.learned_from,
            patients=scored,
        )

    def _beside(self, model: Risks, score: Risks, event: Bools) -> Performance | None:
        if not (known := np.isfinite(score.risk)).any():
            return None
        draws = self._draws([model.among(known), score.among(known)], event[known])
        return self._performance(score, event, draws[1], draws[0])

    def _draws(self, sources: list[Risks], event: Bools) -> Draws:
        thresholds = np.append(RISK_THRESHOLDS, self.threshold)
        by_patient = [np.vstack([benefits(each.risk, event, thresholds), (each.risk - event) ** 2]) for each in sources]

        def figures(counts: Ints) -> list[Floats]:
            return [
                np.vstack([own @ counts / len(event), auc(each.discriminant, event, counts)])
                for each, own in zip(sources, by_patient, strict=True)
            ]

        # Not within labels: how common the disease is matters to these figures, and is itself uncertain.
        draws = bootstrap(figures, np.zeros(len(event), dtype=np.intp), self.resamples, self.method.seed)
        # Resamples of a handful hardly vary, so their intervals would be far too narrow.
        if len(event) < _FEWEST_TO_RESAMPLE:
            draws.figures[..., 1:] = np.nan
        if not has_enough_of_each(event):
            draws.figures[:, _AUC, 1:] = np.nan
        return draws

    def _performance(
        self, source: Risks, event: Bools, own: Draws, model: Draws | None = None, auc: Estimate | None = None
    ) -> Performance:
        known = np.isfinite(source.risk)
        risk, event = source.risk[known], event[known]
        return Performance(
            name=source.name,
            n=len(risk),
            auc=auc or auc_estimate(source.discriminant[known], event),
            brier=own[_BRIER].estimate(),
            slope=calibration_slope(risk, event),
            intercept=calibration_intercept(risk, event),
            curve=calibration_curve(risk, event),
            smooth=smooth_calibration(risk, event),
            net_benefit=tuple(own[position].estimate() for position in range(len(RISK_THRESHOLDS))),
            accuracy=accuracy_at(risk, event, self.threshold, self.prevalence),
            lead=Lead(*((model - own)[at].estimate() for at in (_AUC, _BRIER, _AT_THE_THRESHOLD))) if model else None,
            risk=source.risk,
            discriminant=source.discriminant,
        )
