"""Settings that follow from the data by one rule for all cohorts, and the check of those a user gives."""

from math import isfinite
from numbers import Integral, Real

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.errors import InputError
from reliability.solvers.kernels import KERNELS, Kernel

_GAMMA_TIMES_VARIANCE = 0.25


def kernel_for(X: Floats, name: str, gamma: float | None, degree: int, coef0: float) -> Kernel:
    """The kernel with these settings. Without a gamma it is 0.25 over the total variance of X, which uses no labels."""
    checked_choice("kernel", name, KERNELS)
    if not isinstance(degree, Integral) or degree < 1:
        raise InputError(f"degree is {degree!r}; it must be a whole number from 1 up.")
    if gamma is None:
        gamma = _GAMMA_TIMES_VARIANCE / (float(X.var(axis=0).sum()) or 1.0)
    return Kernel(name, checked_positive("gamma", gamma), int(degree), float(coef0))


def balanced_weights(y: Ints, n_labels: int) -> tuple[float, ...]:
    """Weights inversely proportional to each label's count."""
    return tuple((len(y) / (n_labels * np.maximum(np.bincount(y, minlength=n_labels), 1))).tolist())


def checked_positive(name: str, value: object) -> float:
    if not isinstance(value, Real) or not isfinite(value) or value <= 0:
        raise InputError(f"{name} is {value!r}; it must be a number above 0.")
    return float(value)


def checked_choice(name: str, value: object, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise InputError(f"{name} is {value!r}; it must be one of: {', '.join(allowed)}.")
