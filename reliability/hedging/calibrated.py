"""A model that is ready for patients: trained, and calibrated on its own cohort's out-of-sample results."""

from dataclasses import dataclass, replace

import numpy as np
from propcache import cached_property

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.conformal import Ranking
from reliability.hedging.measures.distance import DistanceCheck
from reliability.hedging.measures.threshold import Threshold, best_threshold, cross_fitted_passes
from reliability.hedging.measures.ties import tied, tied_tre
from reliability.hedging.measures.tre import class_probabilities, divergence_with, transductive_reliability
from reliability.hedging.predictor import Plan, Predictor, SplitConformal, conformal_predictor
from reliability.hedging.probability.calibration import Calibrations, calibrate
from reliability.hedging.resampling.cross_fit import CrossFit, Train, variance_inflation
from reliability.hedging.resampling.splitter import Splitter
from reliability.parallel import Progress, parallel_map, silent, stage

_REFERENCE_ROWS = 500
_DISTANCE_PEERS = 5_000
"""Enough to find the 1% point. The time goes with their square."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """One row a patient, before any ε is chosen."""

    outputs: Floats
    probabilities: Floats
    intervals: Floats
    """(patients, labels, 2)"""
    log_odds: Floats
    """What the diagnostic ROC is drawn from. One calibration makes them all, so equal outputs stay tied."""
    divergence: Floats
    stable: Bools
    """TRE is at or above its threshold, by a model whose training converged."""
    p_values: Floats
    typicality: Floats
    unlike: Bools
    in_range: Bools
    uses_all: Bools
    """No finding was left out for want of peers. One that was might have said otherwise."""

    @property
    def familiar(self) -> Bools:
        return ~self.unlike & self.in_range & self.uses_all

    @property
    def diagnosis(self) -> Ints:
        return self.probabilities.argmax(axis=1)

    @property
    def tre(self) -> Floats:
        return transductive_reliability(self.divergence)


@dataclass(frozen=True, eq=False)
class OutOfSample:
    """The cohort's rows that were held out: all, unless one split stands in for the folds."""

    rows: Ints
    ranking: Ranking
    folds: Ints
    outputs: Floats
    probabilities: Floats
    """From a calibration without the row's fold."""
    divergence: Floats

    @property
    def right(self) -> Bools:
        return self.probabilities.argmax(axis=1) == self.ranking.y

    @cached_property
    def peer_tres(self) -> Floats:
        return tied_tre(self.divergence[self.ranking.counted])


@dataclass(frozen=True, eq=False)
class CalibratedModel:
    plan: Plan
    predictor: Predictor
    calibrations: Calibrations | None
    threshold: Threshold
    distance: DistanceCheck
    record: OutOfSample
    inflation: float
    """Of the variance of whatever is estimated from the record."""
    is_local: bool = False
    """Patients are ranked and calibrated among another hospital's. The record stays the cohort's."""

    def predict(self, X: Floats, strata: Ints | None, uses_all: Bools, progress: Progress = silent) -> Predictions:
        """New patients, each on its own."""
        fit = self.predictor.fit

        def try_batch(batch: Ints, _: Progress) -> tuple[Floats, Floats, Floats]:
            trial = fit.try_patients(X[batch])
            p_values = self.predictor.p_values(trial, None if strata is None else strata[batch])
            return trial.outputs, divergence_with(trial, self.probabilities(trial.outputs).argmax(axis=1)), p_values

        done = parallel_map(try_batch, batches(len(X), len(fit.y), self.plan.batch), progress)
        outputs, divergence, p_values = map(np.concatenate, zip(*done, strict=True))
        return Predictions(
            outputs,
            self.probabilities(outputs),
            self.intervals(outputs),
            self.log_odds(outputs),
            divergence,
            self.threshold.passes(transductive_reliability(divergence)) & fit.converged,
            p_values,
            *self.distance.typicality(X),
            self.distance.in_range(X),
            uses_all,
        )

    def predict_own(self, rows: Ints, uses_all: Bools, with_sets: bool, progress: Progress = silent) -> Predictions:
        """These rows of the record, in ascending order, each answered as a new patient would be without it.

        Without `with_sets` every p-value is 1, which spares work that reads none.
        """
        record, X = self.record, self.distance.X[rows]
        at = np.searchsorted(record.rows, rows)
        outputs = record.outputs[at]
        intervals = self.calibrations.intervals(outputs, at) if self.calibrations else self.intervals(outputs)
        passes = cross_fitted_passes(tied_tre(record.divergence), record.right, record.folds, record.ranking.counted)
        return Predictions(
            outputs,
            record.probabilities[at],
            intervals,
            self.log_odds(outputs),
            record.divergence[at],
            passes[at] & self.predictor.fit.converged,
            self.predictor.own_p_values(rows, progress) if with_sets else np.ones_like(outputs),
            *self.distance.typicality(X, rows),
            self.distance.in_range(X, rows),
            uses_all,
        )

    def in_setting(self, predictions: Predictions, ratios: tuple[float, ...]) -> Predictions:
        """Where each label is this many times as common. p-values and TRE do not depend on that."""
        if self.calibrations is None:
            weighted = predictions.probabilities * ratios
            return replace(predictions, probabilities=weighted / weighted.sum(axis=1, keepdims=True))
        if set(ratios) == {1.0}:
            return predictions
        shifted, outputs = self.calibrations.whole.shifted(ratios), predictions.outputs
        return replace(predictions, probabilities=shifted.probabilities(outputs), intervals=shifted.intervals(outputs))

    @cached_property
    def true_p_values(self) -> Floats:
        """For each row of the cohort, or each local one, the p-value of its own label; NaN where it is no peer.

        A new patient is ranked among one row more, so each is given as a new patient of the same rank would get it.
        """
        ranking, rows, size = self.record.ranking, self.record.rows, len(self.distance.X)
        if self.is_local:
            ranking, size = self.predictor.ranking, len(self.predictor.ranking.y)
            rows = np.arange(size)
        p_values, (peers,) = np.full(size, np.nan), ranking.counted.nonzero()
        counts = np.broadcast_to(ranking.peer_counts(ranking.strata_of(peers)), (len(peers), ranking.n_labels))
        own = counts[np.arange(len(peers)), ranking.y[peers]]
        p_values[rows[peers]] = self.predictor.true_p_values(rows[peers]) * own / (own + 1)
        return p_values

    @cached_property
    def ranked_p_values(self) -> Floats:
        """Each of the record's outputs ranked among its peers'. It stands in for full conformal in an estimate."""
        conformity = self.predictor.fit.conformity(self.record.outputs)
        return self.record.ranking.cross_p_values(conformity, np.arange(len(conformity)))

    def probabilities(self, outputs: Floats) -> Floats:
        if self.calibrations is None:
            return class_probabilities(tied(outputs))
        return self.calibrations.whole.probabilities(outputs)

    def log_odds(self, outputs: Floats) -> Floats:
        return self.calibrations.whole.log_odds(outputs) if self.calibrations else tied(outputs)

    def intervals(self, outputs: Floats) -> Floats:
        if self.calibrations is None:
            return np.broadcast_to([0.0, 1.0], (*outputs.shape, 2))
        return self.calibrations.whole.intervals(outputs)


def calibrated_model(
    train: Train,
    X: Floats,
    train_mask: Bools,
    ranking: Ranking,
    splitter: Splitter,
    shares: Floats,
    plan: Plan,
    progress: Progress = silent,
) -> CalibratedModel:
    """Train on the rows of X that `train_mask` marks, and calibrate among those that `ranking` counts, to `shares`."""
    y, splitter = ranking.y, splitter.within(ranking.counted).within(ranking.strata)
    predictor = conformal_predictor(train, X, ranking, splitter, plan, train_mask)
    progress(0.1)
    if isinstance(predictor, SplitConformal):
        cross_fit = CrossFit.held_out(predictor.fit, X, predictor.held, plan.batch)
    elif plan.resampling == "leave-one-out":
        cross_fit = CrossFit.leave_one_out(predictor.fit, np.arange(len(y)), plan.batch)
    else:
        cross_fit = CrossFit.in_folds(train, X, y, splitter.folds(plan.folds), plan.batch, train_mask)
    (taught,) = train_mask.nonzero()
    rows, reference = cross_fit.rows, taught[splitter.among(taught).sample(_REFERENCE_ROWS)]
    own, folds = ranking.among(rows), splitter.among(rows).folds()
    outputs = cross_fit.outputs(predictor.fit, X[reference], stage(progress, 0.1, 0.5))
    inflation = 1.0
    if plan.resampling != "split":
        inflation = variance_inflation(predictor.fit.outputs(X[reference]), y[reference], outputs[taught], y[taught])

    calibrations, probabilities = None, class_probabilities(outputs)
    if plan.calibrated:
        calibrations = calibrate(outputs, own.y, folds, own.counted, shares, inflation)
        probabilities = calibrations.probabilities(outputs)
    # TRE adds the calibrated diagnosis, so it waits for every output.
    diagnosis = np.empty_like(y)
    diagnosis[rows] = probabilities.argmax(axis=1)
    (divergence,) = cross_fit.trials(
        lambda trial, at: (divergence_with(trial, diagnosis[at]),), stage(progress, 0.5, 1)
    )

    record, (peers,) = OutOfSample(rows, own, folds, outputs, probabilities, divergence), ranking.counted.nonzero()
    return CalibratedModel(
        plan=plan,
        predictor=predictor,
        calibrations=calibrations,
        threshold=best_threshold(record.peer_tres, record.right[own.counted]),
        distance=DistanceCheck(X, peers[splitter.among(peers).sample(_DISTANCE_PEERS)]),
        record=record,
        inflation=inflation,
    )
