"""The cut on a reliability measure that gains most information about which diagnoses are right (the paper's eq. 3)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.resampling.splitter import each_fold


@dataclass(frozen=True)
class Threshold:
    value: float | None
    """None where no cut has a more accurate upper side."""
    gain: float
    """In bits."""
    faultless: bool = False
    """No diagnosis was wrong, so there is nothing for a cut to keep out."""

    def passes(self, reliability: Floats) -> Bools:
        if self.value is None:
            return np.full(len(reliability), self.faultless)
        return reliability >= self.value


def best_threshold(reliability: Floats, right: Bools) -> Threshold:
    """`reliability` must have its ties restored already: see `ties`."""
    return _best_thresholds(reliability, right, np.ones((1, len(right)), dtype=bool))[0]


def cross_fitted_passes(reliability: Floats, right: Bools, folds: Ints, counted: Bools | bool = True) -> Bools:
    """Whether each patient passes a threshold chosen on the `counted` patients outside its fold."""
    in_fold = each_fold(folds)
    passes = np.empty(len(right), dtype=bool)
    for members, threshold in zip(in_fold, _best_thresholds(reliability, right, ~in_fold & counted), strict=True):
        passes[members] = threshold.passes(reliability[members])
    return passes


def _best_thresholds(reliability: Floats, right: Bools, subsets: Bools) -> list[Threshold]:
    """The best threshold within each row of `subsets`."""
    order = np.argsort(-reliability)
    values, subsets = reliability[order], subsets[:, order]
    tie_ends = np.append(values[1:] != values[:-1], True)
    upper = subsets.cumsum(axis=1)[:, tie_ends]
    upper_right = (subsets & right[order]).cumsum(axis=1)[:, tie_ends]
    total, total_right = upper[:, -1:], upper_right[:, -1:]
    gains = information_gain(upper, upper_right, total, total_right)
    return [
        Threshold(float(values[tie_ends][gain.argmax()]), float(gain.max()))
        if gain.max() > 0
        else Threshold(None, 0.0, faultless=bool(count == count_right > 0))
        for gain, count, count_right in zip(gains, total[:, 0], total_right[:, 0], strict=True)
    ]


def information_gain(upper: Ints, upper_right: Ints, total: Ints, total_right: Ints) -> Floats:
    """In bits, from how many are above a cut and right, and how many in all. 0 unless those above are more accurate."""
    lower, lower_right = total - upper, total_right - upper_right
    bits = _bits(total, total_right) - _bits(upper, upper_right) - _bits(lower, lower_right)
    return np.where(upper_right * lower > lower_right * upper, bits / np.maximum(total, 1), 0.0)


def _bits(count: Ints, right: Ints) -> Floats:
    """The entropy of right against wrong, times the count."""
    share = right / np.maximum(count, 1)
    return count * (entr(share) + entr(1 - share)) / np.log(2)
