"""The ridge regression confidence machine: full conformal intervals for a numeric outcome."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from reliability.arrays import Floats
from reliability.errors import InputError, Problem
from reliability.hedging.batches import batches
from reliability.hedging.conformal import checked_epsilon
from reliability.solvers.kernels import KERNELS, Kernel
from reliability.solvers.ridge import DualRidge, PrimalRidge, reach

OUTCOME_TIE = 1e-9
"""Intervals are widened by this share of the largest outcome. With whole-number outcomes an end often falls exactly
on a possible value, which rounding must not shut out."""


class RidgeConfidenceMachine(RegressorMixin, BaseEstimator):
    """Ridge regression, linear or kernel, whose intervals miss the true outcome with a chance of at most ε.

    Parameters
    ----------
    ridge : the penalty, above 0. The intercept is not penalised.
    kernel : "linear", "poly" or "rbf".
    gamma, degree, coef0 : as in scikit-learn's `KernelRidge`. `gamma=None` is 1 / number of features.

    Features are used as given, so scale them first.
    """

    def __init__(
        self,
        ridge: float = 1.0,
        kernel: str = "linear",
        gamma: float | None = None,
        degree: int = 3,
        coef0: float = 1.0,
    ) -> None:
        self.ridge = ridge
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_settings()
        rows, outcomes = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        outcomes = outcomes.astype(np.float64)
        n, d = rows.shape
        # Centring saves digits, and changes no model but the polynomial one.
        self._centre = np.zeros(d) if self.kernel == "poly" else rows.mean(axis=0)
        self._mean_outcome = outcomes.mean()
        self._tie = OUTCOME_TIE * np.abs(outcomes).max()
        rows, outcomes = rows - self._centre, outcomes - self._mean_outcome
        kernel = Kernel(self.kernel, self.gamma or 1 / d, self.degree, self.coef0)
        try:
            with np.errstate(over="raise"):
                self.model_ = (
                    PrimalRidge(rows, outcomes, self.ridge)
                    if self.kernel == "linear" and d <= n
                    else DualRidge(rows, outcomes, self.ridge, kernel)
                )
        except (FloatingPointError, np.linalg.LinAlgError) as error:
            raise InputError(
                "The kernel's values are too large to compute with. Scale the features, or lower gamma or the degree."
            ) from error
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """(patients,): the point predictions. Each lies inside all of its intervals."""
        return np.concatenate([self.model_.predict(batch) for batch in self._batches(X)]) + self._mean_outcome

    def predict_interval(self, X: ArrayLike, epsilon: float = 0.1) -> Floats:
        """(patients, 2): the lowest and highest outcome whose p-value is above ε.

        The ends are infinite when there are fewer than 1/ε − 1 training rows.
        """
        return self.predict_intervals(X, [epsilon])[0]

    def predict_intervals(self, X: ArrayLike, epsilons: Iterable[float]) -> Floats:
        """(len(epsilons), patients, 2): `predict_interval` at each ε, for about the cost of one."""
        patients = self._batches(X)
        levels = [checked_epsilon(epsilon) for epsilon in epsilons]
        residuals = self.model_.residuals
        sizes, signs = np.abs(residuals), np.copysign(1.0, residuals)
        possible_p_values = np.arange(1, len(sizes) + 2) / (len(sizes) + 1)
        needed = np.searchsorted(possible_p_values, levels, side="right")
        intervals = []
        for batch in patients:
            prediction = self.model_.predict(batch) + self._mean_outcome
            influence = self.model_.influence(batch)
            slopes = influence.weights * signs
            below = influence.stretch * reach(sizes, -slopes, needed) + self._tie
            above = influence.stretch * reach(sizes, slopes, needed) + self._tie
            intervals.append(np.stack([prediction - below, prediction + above], axis=-1))
        return np.concatenate(intervals, axis=1)

    def _batches(self, X: ArrayLike) -> list[Floats]:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False) - self._centre
        return [rows[batch] for batch in batches(len(rows), len(self.model_.residuals))]

    def _check_settings(self) -> None:
        rules = {
            "ridge": (_is_positive(self.ridge), "a number above 0"),
            "kernel": (self.kernel in KERNELS, f"one of {', '.join(KERNELS)}"),
            "gamma": (self.gamma is None or _is_positive(self.gamma), "a number above 0, or None"),
            "degree": (isinstance(self.degree, Integral) and self.degree >= 1, "a whole number from 1 up"),
            "coef0": (self.coef0 == 0 or _is_positive(self.coef0), "a number from 0 up"),
        }
        problems = [
            Problem(f"{name} must be {allowed}.", value=str(getattr(self, name)))
            for name, (holds, allowed) in rules.items()
            if not holds
        ]
        if problems:
            raise InputError(problems)


def _is_positive(value: object) -> bool:
    return isinstance(value, Real) and 0 < float(value) < np.inf
