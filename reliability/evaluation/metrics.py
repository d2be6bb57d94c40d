"""Rates and areas under ROC curves, with 95% intervals. What cannot be computed is None, never NaN."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.measures.auc import against_the_rest, auc, placements
from reliability.hedging.probability.calibration import Z_95

_NO_ERROR = 1e-12


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def rate(events: Bools) -> float | None:
    return float(events.mean()) if len(events) else None


def rate_estimate(events: Bools) -> Estimate | None:
    """With Wilson's interval."""
    return _wilson(float(events.mean()), len(events)) if len(events) else None


def _wilson(share: float, count: int) -> Estimate:
    weight = Z_95**2 / count
    centre = (share + weight / 2) / (1 + weight)
    half = float(np.sqrt(weight * share * (1 - share) + weight**2 / 4)) / (1 + weight)
    return Estimate(share, max(centre - half, 0.0), min(centre + half, 1.0))


def auc_estimate(scores: Floats, positive: Bools, inflation: float = 1.0) -> Estimate | None:
    """With DeLong's interval, whose variance is multiplied by `inflation`."""
    return _with_interval([(scores, positive)], inflation) if positive.any() and not positive.all() else None


def diagnostic_auc(discriminants: Floats, y: Ints, inflation: float = 1.0) -> Estimate | None:
    """From (patients, labels). With more than two labels, the mean of each against the rest."""
    problems = against_the_rest(discriminants, y)
    return _with_interval(problems, inflation) if problems else None


def _with_interval(problems: list[tuple[Floats, Bools]], inflation: float) -> Estimate:
    influences, fewest = [], []
    for scores, positive in problems:
        influence = np.empty(len(scores))
        influence[positive] = _influence(placements(scores[positive], scores[~positive]))
        influence[~positive] = _influence(1 - placements(scores[~positive], scores[positive]))
        influences.append(influence)
        fewest.append(int(min(positive.sum(), (~positive).sum())))
    area = float(np.mean([auc(*problem) for problem in problems]))
    error = float(np.linalg.norm(np.mean(influences, axis=0)))
    if error < _NO_ERROR or max(fewest) == 1:
        # DeLong's variance is 0 at a perfect separation, where all tie, and for a side of one patient. An AUC never
        # varies more than a share of its smaller side (Birnbaum and Klose, 1957).
        return _wilson(area, min(fewest))
    # On the logit scale, so that the interval stays inside 0 to 1.
    half = Z_95 * error * np.sqrt(inflation) / (area * (1 - area))
    return Estimate(area, float(expit(logit(area) - half)), float(expit(logit(area) + half)))


def _influence(placed: Floats) -> Floats:
    return (placed - placed.mean()) / np.sqrt(max(len(placed) * (len(placed) - 1), 1))


@dataclass(frozen=True, eq=False)
class Roc:
    false_positive_rate: Floats
    true_positive_rate: Floats
    auc: Estimate


def roc(scores: Floats, positive: Bools, inflation: float = 1.0) -> Roc | None:
    # scikit-learn takes half a second to import, and only plots need the curve.
    from sklearn.metrics import roc_curve

    if (area := auc_estimate(scores, positive, inflation)) is None:
        return None
    false_positive_rate, true_positive_rate, _ = roc_curve(positive, scores)
    return Roc(false_positive_rate, true_positive_rate, area)
