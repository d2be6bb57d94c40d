"""A fitted model together with its out-of-sample record, ready to hedge new patients."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.calibration import Calibration
from reliability.hedging.conformal import Ranking
from reliability.hedging.distance import DistanceCheck
from reliability.hedging.threshold import Threshold
from reliability.hedging.ties import tied
from reliability.hedging.tre import class_probabilities, j_divergence, transductive_reliability
from reliability.models.protocol import Fit
from reliability.parallel import Progress, in_threads, silent

Resampling = Literal["leave-one-out", "10-fold", "split"]


@dataclass(frozen=True)
class Plan:
    """How a model is checked on its own cohort."""

    resampling: Resampling = "leave-one-out"
    """With "split" the model itself learns from part of the cohort, and p-values are split conformal."""
    exact_sets: bool = True
    """Give the cohort's own patients full conformal p-values. Otherwise their held-out outputs are ranked."""
    rotations: int = 1
    calibrated: bool = True
    seed: int = 0
    batch: int = 512
    """Patients in one task: fewer for slow models, to share the cores and report progress."""


@dataclass(frozen=True, eq=False)
class Hedges:
    """One row a patient, before any ε is chosen."""

    outputs: Floats
    probabilities: Floats
    divergence: Floats
    stable: Bools
    """TRE is at or above its threshold."""
    p_values: Floats
    typicality: Floats
    unlike: Bools

    @property
    def diagnosis(self) -> Ints:
        return self.probabilities.argmax(axis=1)

    @property
    def tre(self) -> Floats:
        return transductive_reliability(self.divergence)


@dataclass(frozen=True, eq=False)
class Hedger:
    """A fitted model, with the out-of-sample record that calibrates it and sets its threshold."""

    plan: Plan
    fit: Fit
    ranking: Ranking
    calibration_outputs: Floats | None
    """The outputs that split conformal p-values are ranked among."""
    calibration: Calibration | None
    threshold: Threshold
    distance: DistanceCheck
    rows: Ints
    """The cohort rows in the record: all, unless one split stands in for cross-validation."""
    y: Ints
    folds: Ints
    discriminants: Floats
    """The record's outputs, made comparable between its models, for the diagnostic ROC."""
    record: Hedges
    """Cross-fitted: each patient's probabilities and `stable` come from the other folds."""

    def probabilities(self, outputs: Floats) -> Floats:
        return self.calibration.probabilities(outputs) if self.calibration else class_probabilities(tied(outputs))

    def hedge(self, X: Floats, strata: Ints | None = None, progress: Progress = silent) -> Hedges:
        """Hedge new patients, each on its own."""

        def hedge_batch(batch: Ints) -> tuple[Floats, Floats, Floats]:
            trial = self.fit.try_patients(X[batch])
            own_strata = None if strata is None else strata[batch]
            if self.calibration_outputs is None:
                p_values = self.ranking.full_p_values(trial, own_strata)
            else:
                p_values = self.ranking.split_p_values(self.calibration_outputs, trial.outputs, own_strata)
            after = trial.outputs_with(self.probabilities(trial.outputs).argmax(axis=1))
            return trial.outputs, j_divergence(trial.outputs, after), p_values

        done = in_threads(hedge_batch, batches(len(X), len(self.fit.y), self.plan.batch), progress)
        outputs, divergence, p_values = map(np.concatenate, zip(*done, strict=True))
        stable = self.threshold.passes(transductive_reliability(divergence))
        typicality = self.distance.typicality(X)
        unlike = self.distance.unlike(typicality)
        return Hedges(outputs, self.probabilities(outputs), divergence, stable, p_values, typicality, unlike)
