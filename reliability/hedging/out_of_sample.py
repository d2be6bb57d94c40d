"""A cohort hedged by models that had not seen the patient they hedge."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.calibration import Calibration, calibrate
from reliability.hedging.conformal import Ranking
from reliability.hedging.distance import DistanceCheck
from reliability.hedging.resampling import calibration_rows, fold_numbers
from reliability.hedging.threshold import Threshold, best_threshold, cross_fitted_passes
from reliability.hedging.ties import tied
from reliability.hedging.tre import class_probabilities, j_divergence, transductive_reliability
from reliability.models.protocol import Fit, Learner, Trial
from reliability.parallel import Progress, in_threads, silent, stage

Resampling = Literal["leave-one-out", "10-fold", "split"]


@dataclass(frozen=True)
class Plan:
    """How a model is checked on its own cohort."""

    resampling: Resampling = "leave-one-out"
    """With "split" the model itself learns from part of the cohort, and p-values are split conformal."""
    exact_sets: bool = True
    """Under leave-one-out, give the cohort full conformal p-values. Otherwise its held-out outputs are ranked."""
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


@dataclass(frozen=True, eq=False)
class _HeldOut:
    """Cohort rows, with a fit that has not seen them or that leaves each out in turn."""

    fit: Fit
    rows: Ints
    left_out: Trial | None


def build_hedger(learner: Learner, X: Floats, ranking: Ranking, plan: Plan, progress: Progress = silent) -> Hedger:
    """Fit on the cohort X, whose labels and strata `ranking` holds, and hedge its own patients out of sample."""
    y = ranking.y
    folds = fold_numbers(X, y, plan.seed)
    fit, parts = _fit_parts(learner, X, ranking, folds, plan, stage(progress, 0, 0.1))
    full_sets = plan.resampling == "leave-one-out" and plan.exact_sets
    outputs, p_values = np.empty((2, len(y), ranking.n_labels))

    def hold_out(part_fit: Fit, rows: Ints) -> _HeldOut:
        return _HeldOut(part_fit, rows, part_fit.try_left_out(rows) if plan.resampling == "leave-one-out" else None)

    def predict(task: _HeldOut) -> None:
        if task.left_out and full_sets:
            p_values[task.rows] = ranking.full_p_values(task.left_out, ranking.strata_of(task.rows), task.rows)
        outputs[task.rows] = task.left_out.outputs if task.left_out else task.fit.outputs(X[task.rows])

    # Rotations may overlap on a rare label; each row is scored by the first that holds it.
    tasks, scored = [], np.zeros(len(y), dtype=bool)
    for part_fit, held in parts:
        fresh = held[~scored[held]]
        scored[fresh] = True
        tasks += [hold_out(part_fit, fresh[batch]) for batch in batches(len(fresh), len(y), plan.batch)]
    halfway = 0.9 if full_sets else 0.2 if plan.resampling == "split" else 0.5
    in_threads(predict, tasks, stage(progress, 0.1, halfway))
    if plan.resampling == "split":
        for part_fit, held in reversed(parts):
            p_values[held] = ranking.among(held).cross_p_values(part_fit.outputs(X[held]))
    elif not full_sets:
        p_values = ranking.cross_p_values(outputs)

    # TRE adds the calibrated diagnosis, so it waits for every output.
    rows = np.flatnonzero(scored)
    calibration, probabilities = None, class_probabilities(tied(outputs[rows]))
    if plan.calibrated:
        calibration, probabilities = calibrate(outputs[rows], y[rows], folds[rows])
    diagnosis, divergence = np.empty_like(y), np.empty(len(y))
    diagnosis[rows] = probabilities.argmax(axis=1)

    def transduce(task: _HeldOut) -> None:
        trial = task.left_out or task.fit.try_patients(X[task.rows])
        divergence[task.rows] = j_divergence(trial.outputs, trial.outputs_with(diagnosis[task.rows]))

    in_threads(transduce, tasks, stage(progress, halfway, 1))
    tre, right = transductive_reliability(divergence[rows]), diagnosis[rows] == y[rows]
    distance = DistanceCheck(X)
    typicality = distance.left_out_typicality()[rows]
    stable = cross_fitted_passes(tre, right, folds[rows])
    record = Hedges(
        outputs[rows], probabilities, divergence[rows], stable, p_values[rows], typicality, distance.unlike(typicality)
    )
    calibration_outputs = None
    if plan.resampling == "split":
        held = parts[0][1]
        ranking, calibration_outputs = ranking.among(held), outputs[held]
    threshold = best_threshold(tre, right)
    return Hedger(
        plan, fit, ranking, calibration_outputs, calibration, threshold, distance, rows, y[rows], folds[rows], record
    )


def _fit_parts(
    learner: Learner, X: Floats, ranking: Ranking, folds: Ints, plan: Plan, progress: Progress
) -> tuple[Fit, list[tuple[Fit, Ints]]]:
    """The fit that answers new patients, and each fit that is checked on the cohort with the rows it is checked on."""
    y, everyone = ranking.y, np.arange(len(X))

    def fit_without(held: Ints) -> Fit:
        kept = np.delete(everyone, held)
        return learner.fit(X[kept], y[kept], ranking.n_labels)

    if plan.resampling == "split":
        groups = y if ranking.strata is None else y + ranking.n_labels * (ranking.strata + 1)
        held_rows = [calibration_rows(X, groups, plan.seed, rotation) for rotation in range(plan.rotations)]
        fits = in_threads(fit_without, held_rows, progress)
        return fits[0], list(zip(fits, held_rows, strict=True))
    whole = learner.fit(X, y, ranking.n_labels)
    if plan.resampling == "leave-one-out":
        return whole, [(whole, everyone)]
    held_rows = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    return whole, list(zip(in_threads(fit_without, held_rows, progress), held_rows, strict=True))
