"""How well risks match outcomes, and what acting on them is worth."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import expit, logit

from reliability.arrays import Bools, Floats
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.hedging.probability.calibration import Z_95

_MOST_BINS = 10
_PATIENTS_A_BIN = 20
_LEAST_RISK = 1e-9
_KNOTS = ((0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95))
"""Harrell's quantiles."""
_FOR_A_CURVE, _FOR_FOUR_KNOTS = 10, 50
"""Patients with the rarer outcome."""
_POINTS = 80


@dataclass(frozen=True)
class RiskGroup:
    n: int
    predicted: float
    observed: Estimate | None


@dataclass(frozen=True, eq=False)
class SmoothCurve:
    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    mean_error: float
    """The integrated calibration index: a patient's mean distance from the curve."""


def calibration_curve(risk: Floats, event: Bools) -> tuple[RiskGroup, ...]:
    """Up to ten groups of about equal size, by quantiles of risk. Equal risks stay together."""
    bins = int(np.clip(len(risk) // _PATIENTS_A_BIN, 2, _MOST_BINS))
    group = np.searchsorted(np.percentile(risk, np.linspace(0, 1, bins + 1) * 100)[1:-1], risk)
    return tuple(
        RiskGroup(int(members.sum()), float(risk[members].mean()), rate_estimate(event[members]))
        for members in np.unique(group)[:, None] == group
    )


def calibration_slope(risk: Floats, event: Bools) -> Estimate | None:
    """By logistic regression on the log-odds, with Wald's interval. None if they separate the outcomes."""
    odds = _log_odds(risk)
    ill, well = odds[event], odds[~event]
    if not len(ill) or not len(well) or ill.min() >= well.max() or well.min() >= ill.max():
        return None
    weights, covariance = _logistic_regression(np.vander(odds, 2), event)
    return _wald(float(weights[0]), 1 / covariance[0, 0])


def smooth_calibration(risk: Floats, event: Bools) -> SmoothCurve | None:
    """By logistic regression on a restricted cubic spline of the log-odds, with Wald's band. None for too few."""
    odds, rarer = _log_odds(risk), min(event.sum(), (~event).sum())
    knots = np.quantile(odds, _KNOTS[int(rarer >= _FOR_FOUR_KNOTS)])
    if rarer < _FOR_A_CURVE or len(np.unique(odds)) <= len(knots) or not np.diff(knots).all():
        return None
    if calibration_slope(risk, event) is None:
        return None
    weights, covariance = _logistic_regression(_spline(odds, knots), event)
    grid = _spline(places := np.linspace(np.quantile(odds, 0.01), np.quantile(odds, 0.99), _POINTS), knots)
    half = Z_95 * np.sqrt(np.abs(np.vecdot(grid @ covariance, grid)))
    error = float(np.abs(expit(_spline(odds, knots) @ weights) - risk).mean())
    observed, low, high = expit(grid @ weights + np.outer([0, -1, 1], half))
    return SmoothCurve(expit(places), observed, low, high, error)


def _spline(x: Floats, knots: Floats) -> Floats:
    """A basis of the curves that are cubic between the knots, and straight beyond them."""
    cubic, inside = CubicSpline(knots, np.eye(len(knots)), bc_type="natural"), np.clip(x, knots[0], knots[-1])
    return cubic(inside) + cubic(inside, 1) * (x - inside)[:, None]


def _logistic_regression(X: Floats, event: Bools) -> tuple[Floats, Floats]:
    """The weights and their covariance, with no intercept of its own."""
    from sklearn.linear_model import LogisticRegression  # Slow to import, and the grouped curve does without it.

    basis, back = np.linalg.qr(X)
    model = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10, max_iter=1000)
    weights = np.linalg.solve(back, model.fit(basis * np.sqrt(len(X)), event).coef_[0] * np.sqrt(len(X)))
    return weights, np.linalg.pinv(X.T * (expit(X @ weights) * expit(-X @ weights)) @ X, rcond=1e-300)


def calibration_intercept(risk: Floats, event: Bools) -> Estimate | None:
    """The shift in log-odds that makes the mean risk right: above 0, the risks are too low."""
    if event.all() or not event.any():
        return None
    odds = _log_odds(risk)
    shift = brentq(lambda by: expit(odds + by).sum() - event.sum(), -50, 50)
    return _wald(shift, np.sum(expit(odds + shift) * expit(-odds - shift)))


def benefits(risk: Floats, event: Bools, thresholds: Floats) -> Floats:
    """(thresholds, patients), when a risk of at least t is treated: 1 for a case, and −t/(1 − t) for another patient.

    Its mean over the patients is the net benefit.
    """
    t = thresholds[:, None]
    return np.where(risk >= t, np.where(event, 1, -t / (1 - t)), 0.0)


def _log_odds(risk: Floats) -> Floats:
    return logit(np.clip(risk, _LEAST_RISK, 1 - _LEAST_RISK))


def _wald(value: float, information: float) -> Estimate | None:
    if information <= 0:
        return None
    half = Z_95 / float(np.sqrt(information))
    return Estimate(value, value - half, value + half)
