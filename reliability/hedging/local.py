"""A cohort's model, with patients ranked and calibrated among another hospital's.

That is split conformal prediction, so its guarantee holds there whatever has shifted.
"""

from dataclasses import replace

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.calibrated import CalibratedModel
from reliability.hedging.conformal import Ranking
from reliability.hedging.predictor import SplitConformal, outputs_of
from reliability.hedging.probability.calibration import Calibrations, calibrate

LEAST_TO_CALIBRATE = 10
"""Peers with each label."""
_UNCHECKED = 1.0
"""The variance, in log-odds, of a curve that was fitted at another hospital."""


def can_calibrate(y: Ints, n_labels: int) -> bool:
    return bool(np.bincount(y, minlength=n_labels).min() >= LEAST_TO_CALIBRATE)


def recalibrated(calibrations: Calibrations, outputs: Floats, y: Ints, peers: Bools, shares: Floats) -> Calibrations:
    """On the local patients, whom the model has not seen. The arguments are as for `calibrate`."""
    if can_calibrate(y[peers], shares.shape[1]):
        return replace(calibrations, whole=calibrate(outputs, y, None, peers, shares, 1).whole)
    return replace(calibrations, whole=replace(calibrations.whole, misfit=max(calibrations.whole.misfit, _UNCHECKED)))


def localised(model: CalibratedModel, X: Floats, ranking: Ranking, shares: Floats) -> CalibratedModel:
    """X and `ranking` are the local patients'."""
    fit = model.predictor.fit
    outputs = outputs_of(fit, X)
    calibrations = model.calibrations and recalibrated(model.calibrations, outputs, ranking.y, ranking.counted, shares)
    predictor = SplitConformal(fit, ranking, np.arange(len(X)), fit.conformity(outputs))
    return replace(model, predictor=predictor, calibrations=calibrations, is_local=True)
