"""One guarantee for several looks at a patient. Four looks at 5% each lose the true diagnosis about twice as often."""

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.hedging.calibrated import Predictions
from reliability.hedging.verdict import NO_LABEL

_ROUNDING = 1e-12


def stopping_levels(true_p_values: Floats, y: Ints, n_labels: int, epsilon: float) -> Floats:
    """For each label, the p-value at or under which any look may rule it out.

    `true_p_values` is (looks, patients), for cohort patients who had every look. Of a label's m patients, at most
    ⌊ε(m + 1)⌋ would have lost it at some look. The level is never under Bonferroni's, which needs no patients.
    """
    levels, lowest = np.full(n_labels, epsilon / len(true_p_values)), true_p_values.min(axis=0)
    for label in range(n_labels):
        own = np.sort(lowest[y == label])
        allowed = int(epsilon * (len(own) + 1) + _ROUNDING)
        if len(lost := own[own < np.append(own, np.inf)[allowed] - _ROUNDING]):
            levels[label] = np.clip(lost[-1] + _ROUNDING, levels[label], epsilon)
    return levels


def stopping_label(predictions: Predictions, levels: Floats, epsilon: float) -> Ints:
    """The one label that `levels` leave, or NO_LABEL. It must fit, and be clearly likeliest, in a familiar patient."""
    remaining, diagnosis = predictions.p_values > levels, predictions.diagnosis
    own = np.arange(len(diagnosis)), diagnosis
    alone = (remaining.sum(axis=1) == 1) & (predictions.p_values[own] > epsilon)
    return np.where(alone & (predictions.intervals[own][:, 0] > 0.5) & predictions.familiar, diagnosis, NO_LABEL)
