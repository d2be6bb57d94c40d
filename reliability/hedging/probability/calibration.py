"""From a model's out-of-sample outputs to probabilities, each with its interval.

The probabilities are softmax(slope × output + intercept), with one slope of at least zero and an intercept for each
label. For two labels that is Platt's sigmoid.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logsumexp, softmax

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.labels import followed_labels
from reliability.hedging.measures.auc import placements
from reliability.hedging.measures.ties import tied
from reliability.hedging.probability.cross_entropy import CrossEntropy
from reliability.hedging.resampling.splitter import each_fold
from reliability.solvers.points import evenly_spaced

Z_95 = 1.959964
LEAST_ERROR = 0.3
"""In log-odds. However many patients pin the curve down, its shape is seldom closer than this to the truth."""
_PATIENTS_A_BAND = 15
_MOST_BANDS = 20
_MOST_OUTPUTS = 500_000
"""Patients × labels. More would not move one slope and the intercepts, and would take minutes."""


@dataclass(frozen=True, eq=False)
class Calibration:
    slope: float
    intercepts: Floats
    covariance: Floats
    """Of the slope and the intercepts, in that order."""
    seen: Floats
    """(2, labels): the lowest and highest outputs that it was fitted on. Nothing is known beyond them."""
    misfit: float = 0.0
    """The variance of the true log-odds about the curve, as far as the cohort shows any."""
    unadjusted: Floats | float = 0.0
    """Added to the intercepts, it gives the peers' own shares of the labels. Those are right for a patient who was
    tested for the same unrecorded reasons as they were, so the intervals cover both."""

    def probabilities(self, outputs: Floats) -> Floats:
        return softmax(self._logits(outputs), axis=1)

    def shifted(self, ratios: tuple[float, ...]) -> "Calibration":
        """For a setting in which each label is this many times as common."""
        return replace(self, intercepts=self.intercepts + np.log(ratios))

    def log_odds(self, outputs: Floats) -> Floats:
        """Of each label against the rest. They keep their order where the probabilities round to 0 or 1."""
        logits = self._logits(outputs)
        rivals = (logsumexp(_without(label, logits), axis=1) for label in range(logits.shape[1]))
        return logits - np.column_stack(list(rivals))

    def intervals(self, outputs: Floats) -> Floats:
        """(patients, labels, 2): Wald's 95% intervals on the log-odds, never narrower than the curve's misfit."""
        inputs, logits, variances = self._inputs(outputs), self._logits(outputs), np.empty_like(outputs)
        for label in range(outputs.shape[1]):
            by_logit = (np.arange(outputs.shape[1]) == label) - softmax(_without(label, logits), axis=1)
            gradient = np.column_stack([np.vecdot(by_logit, inputs), by_logit])
            variances[:, label] = np.vecdot(gradient @ self.covariance, gradient)
        errors = np.sqrt(np.maximum(variances, max(self.misfit, LEAST_ERROR**2)))
        both = self.log_odds(outputs), replace(self, intercepts=self.intercepts + self.unadjusted).log_odds(outputs)
        return expit(np.stack([np.minimum(*both) - Z_95 * errors, np.maximum(*both) + Z_95 * errors], axis=-1))

    def _inputs(self, outputs: Floats) -> Floats:
        return np.clip(tied(outputs), *self.seen)

    def _logits(self, outputs: Floats) -> Floats:
        return self.slope * self._inputs(outputs) + self.intercepts


@dataclass(frozen=True, eq=False)
class Calibrations:
    """One on all the rows calibrated on, for new patients; and one without each fold, for that fold's patients."""

    whole: Calibration
    without_fold: list[Calibration]
    in_fold: Bools

    def probabilities(self, outputs: Floats) -> Floats:
        """Cross-fitted, for the outputs that were given to `calibrate`."""
        probabilities = np.empty_like(outputs)
        for members, calibration in zip(self.in_fold, self.without_fold, strict=True):
            probabilities[members] = calibration.probabilities(outputs[members])
        return probabilities

    def intervals(self, outputs: Floats, rows: Ints) -> Floats:
        """The same, for the outputs of these rows alone."""
        intervals = np.empty((*outputs.shape, 2))
        for members, calibration in zip(self.in_fold[:, rows], self.without_fold, strict=True):
            if members.any():
                intervals[members] = calibration.intervals(outputs[members])
        return intervals


def calibrate(
    outputs: Floats, y: Ints, folds: Ints | None, counted: Bools, shares: Floats, inflation: float
) -> Calibrations:
    """Fit on the `counted` rows, and adjust from their shares of the labels to the first row of `shares`.

    The intervals also cover its second row. `inflation` multiplies the variances: see `cross_fit.variance_inflation`.
    """
    in_fold = np.empty((0, len(y)), dtype=bool) if folds is None else each_fold(folds)
    counted = _thinned(outputs, y, counted)
    outputs, y, subsets = tied(outputs[counted]), y[counted], np.vstack([counted, ~in_fold])[:, counted]
    centre = outputs.mean(axis=0)
    spread = float(np.sqrt(outputs.var(axis=0).sum())) if np.ptp(outputs, axis=0).any() else 1.0
    loss = CrossEntropy((outputs - centre).T / spread, y, subsets)
    best = loss.minimum()
    covariances = inflation * np.linalg.inv(loss.hessians(best))
    # Van Houwelingen and le Cessie's shrinkage: a slope that chance could have given is worth nothing.
    z_squared = np.maximum(best[:, 0], 0) ** 2 / covariances[:, 0, 0]
    shrunk = loss.flat + (1 - 1 / np.maximum(z_squared, 1))[:, None] * (best - loss.flat)
    # From the standardised outputs back to the model's own.
    back = np.eye(len(centre) + 1)
    back[:, 0] = np.append(1, -centre) / spread
    seen = np.stack([outputs.min(axis=0), outputs.max(axis=0)])
    fitted = [
        Calibration(float(own[0]), own[1:], covariance, seen)
        for own, covariance in zip(shrunk @ back.T, back @ covariances @ back.T, strict=True)
    ]
    doubts = {"misfit": _misfit(fitted[0].probabilities(outputs), y), "unadjusted": np.log(shares[1] / shares[0])}
    # Rounded, so that models with no slope give exactly equal answers.
    whole, *without_fold = (
        replace(each, intercepts=np.round(each.intercepts + np.log(shares[0] / own_shares), 9), **doubts)
        for each, own_shares in zip(fitted, loss.shares, strict=True)
    )
    return Calibrations(whole, without_fold, in_fold)


def _thinned(outputs: Floats, y: Ints, counted: Bools) -> Bools:
    """Of a label with too many rows, those at evenly spaced ranks of its output."""
    kept, most = np.zeros_like(counted), _MOST_OUTPUTS // outputs.shape[1] ** 2
    for label in range(outputs.shape[1]):
        (rows,) = (counted & (y == label)).nonzero()
        kept[evenly_spaced(rows[outputs[rows, label].argsort()], most)] = True
    return kept


def _misfit(probabilities: Floats, y: Ints) -> float:
    """From the excess of Hosmer and Lemeshow's χ² over its degrees of freedom. Equal probabilities share a band."""
    followed = followed_labels(probabilities)
    risk = probabilities[np.arange(len(y)), followed]
    count = np.clip(len(y) // _PATIENTS_A_BAND, 3, _MOST_BANDS)
    _, band = np.unique((count * placements(risk, risk)).astype(np.intp), return_inverse=True)
    excess, variance = np.bincount(band, (y == followed) - risk), np.bincount(band, risk * (1 - risk))
    # Half a patient keeps one surprise, where none was expected, from standing for a fault of the whole curve.
    chi_squared = np.sum(excess**2 / np.maximum(variance, 0.5))
    return float(max(chi_squared - max(len(variance) - 2, 1), 0) / max(variance.sum(), 1))


def _without(label: int, logits: Floats) -> Floats:
    return np.where(np.arange(logits.shape[1]) == label, -np.inf, logits)
