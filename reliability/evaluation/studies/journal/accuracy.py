"""A risk used as a test: positive from a threshold up."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from reliability.arrays import Bools, Floats
from reliability.evaluation.metrics import Estimate, rate_estimate
from reliability.hedging.probability.calibration import Z_95


@dataclass(frozen=True)
class Accuracy:
    sensitivity: Estimate | None
    specificity: Estimate | None
    positive_predictive_value: Estimate | None
    negative_predictive_value: Estimate | None
    positive_likelihood_ratio: Estimate | None
    negative_likelihood_ratio: Estimate | None


def accuracy_at(risk: Floats, event: Bools, threshold: float, prevalence: float | None = None) -> Accuracy:
    """The predictive values are at these patients' own prevalence, unless another is given."""
    called = risk >= threshold
    positive, negative = _likelihood_ratio(called, event), _likelihood_ratio(~called, event)
    if prevalence is None:
        predictive = rate_estimate(event[called]), rate_estimate(~event[~called])
    else:
        predictive = _after(called, event, prevalence), _after(~called, ~event, 1 - prevalence)
    rates = rate_estimate(called[event]), rate_estimate(~called[~event])
    return Accuracy(*rates, *predictive, _if_finite(positive), _if_finite(negative))


def _likelihood_ratio(result: Bools, event: Bools) -> Floats | None:
    """The value, and its interval on the log scale. An empty cell counts as half a patient in the interval."""
    counts, sizes = np.array([result[event].sum(), result[~event].sum()]), np.array([event.sum(), (~event).sum()])
    if not sizes.all() or not counts.any():
        return None
    with np.errstate(divide="ignore"):
        value = np.divide(*(counts / sizes))
    if not counts.all() or (counts == sizes).any():
        counts, sizes = counts + 0.5, sizes + 1
    low, high = np.divide(*(counts / sizes)) * np.exp(np.array([-Z_95, Z_95]) * np.sqrt(np.sum(1 / counts - 1 / sizes)))
    return np.array([value, min(low, value), max(high, value)])


def _if_finite(figures: Floats | None) -> Estimate | None:
    return None if figures is None or np.isinf(figures).any() else Estimate(*figures.tolist())


def _after(result: Bools, event: Bools, before: float) -> Estimate | None:
    """By Bayes' rule, which gives Mercaldo's logit interval."""
    if (ratio := _likelihood_ratio(result, event)) is None:
        return None
    with np.errstate(divide="ignore"):
        return Estimate(*expit(logit(before) + np.log(ratio)).tolist())
