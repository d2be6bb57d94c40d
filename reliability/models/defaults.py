"""Settings that follow from the data by one rule for all cohorts."""

from numbers import Integral

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.errors import InputError, checked_choice, checked_positive
from reliability.solvers.kernels import KERNELS, Kernel

_GAMMA_TIMES_VARIANCE = 0.25


def kernel_for(
    X: Floats, name: str, gamma: float | None, degree: int, coef0: float, weights: Floats | None = None
) -> Kernel:
    """The kernel with these settings. Without a gamma it is 0.25 over the total variance of X, which uses no labels."""
    checked_choice("kernel", name, KERNELS)
    if not isinstance(degree, Integral) or degree < 1:
        raise InputError(f"degree is {degree!r}; it must be a whole number from 1 up.")
    if gamma is None:
        squares = (X - np.average(X, axis=0, weights=weights)) ** 2
        gamma = _GAMMA_TIMES_VARIANCE / (float(np.average(squares, axis=0, weights=weights).sum()) or 1.0)
    return Kernel(name, checked_positive("gamma", gamma), int(degree), float(coef0))


def balanced_weights(y: Ints, n_labels: int) -> tuple[float, ...]:
    """Weights inversely proportional to each label's count."""
    return tuple((len(y) / (n_labels * np.maximum(np.bincount(y, minlength=n_labels), 1))).tolist())


def typical_weights(y: Ints, n_labels: int, weights: Floats | None) -> Floats:
    """The weight that a new patient is given with each label: the mean among that label's rows that have any."""
    if weights is None:
        return np.ones(n_labels)
    return np.bincount(y, weights, n_labels) / np.maximum(np.bincount(y, weights > 0, n_labels), 1)
