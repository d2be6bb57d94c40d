"""The ridge regression confidence machine: full conformal intervals for a numeric outcome."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from reliability.arrays import Floats
from reliability.errors import InputError, checked_positive
from reliability.hedging.batches import batches
from reliability.hedging.conformal import checked_epsilon
from reliability.models.defaults import kernel_for
from reliability.solvers.ridge import DualRidge, PrimalRidge, hulls

OUTCOME_TIE = 1e-9
"""Intervals are widened by this share of the largest outcome. With whole-number outcomes an end often falls exactly
on a possible value, which rounding must not shut out."""


class RidgeConfidenceMachine(RegressorMixin, BaseEstimator):
    """Ridge regression, linear or kernel, whose intervals miss the true outcome with a chance of at most ε.

    Parameters
    ----------
    ridge : the penalty, above 0. The intercept is not penalised.
    kernel : "linear", "poly" or "rbf".
    gamma, degree, coef0 : as in scikit-learn's `KernelRidge`. `gamma=None` is 0.25 over the features' total variance.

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
        rows, outcomes = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        outcomes = outcomes.astype(np.float64)
        n, d = rows.shape
        ridge = checked_positive("ridge", self.ridge)
        kernel = kernel_for(rows, self.kernel, self.gamma, self.degree, self.coef0)
        if not 0 <= kernel.coef0 < np.inf:
            raise InputError(f"coef0 is {self.coef0!r}; it must be a number from 0 up.")
        # Centring saves digits, and changes no model but the polynomial one.
        self._centre = np.zeros(d) if self.kernel == "poly" else rows.mean(axis=0)
        self._mean_outcome = outcomes.mean()
        self._end_offsets = self._mean_outcome + OUTCOME_TIE * np.abs(outcomes).max() * np.array([-1, 1])
        rows, outcomes = rows - self._centre, outcomes - self._mean_outcome
        try:
            with np.errstate(over="raise"):
                self.model_ = (
                    PrimalRidge(rows, outcomes, ridge)
                    if self.kernel == "linear" and d <= n
                    else DualRidge(rows, outcomes, ridge, kernel)
                )
        except (FloatingPointError, np.linalg.LinAlgError) as error:
            raise InputError(
                "The kernel's values are too large to compute with. Scale the features, or lower gamma or the degree."
            ) from error
        self._largest_first = np.argsort(-np.abs(self.model_.residuals))
        self._possible_p_values = np.arange(1, n + 2) / (n + 1)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """(patients,): the point predictions. Each lies inside all of its intervals."""
        rows = self._centred(X)
        parts = [self.model_.predict(rows[batch]) for batch in batches(len(rows), len(self._largest_first))]
        return np.concatenate(parts) + self._mean_outcome

    def predict_interval(self, X: ArrayLike, epsilon: float = 0.1) -> Floats:
        """(patients, 2): the lowest and highest outcome whose p-value is above ε.

        The ends are infinite when there are fewer than 1/ε − 1 training rows.
        """
        return self.predict_intervals(X, [epsilon])[0]

    def predict_intervals(self, X: ArrayLike, epsilons: Iterable[float]) -> Floats:
        """(len(epsilons), patients, 2): `predict_interval` at each ε, for about the cost of one."""
        rows = self._centred(X)
        needed = self._possible_p_values.searchsorted([checked_epsilon(epsilon) for epsilon in epsilons], "right")
        intervals = []
        for batch in batches(len(rows), len(self._largest_first)):
            patients = rows[batch]
            influence = self.model_.influence(patients)
            ends = np.empty((2, len(needed), len(patients)))
            hulls(self.model_.residuals, self._largest_first, influence.weights, needed, ends[0], ends[1])
            ends *= influence.stretch
            ends += influence.prediction
            intervals.append(ends.transpose(1, 2, 0) + self._end_offsets)
        return np.concatenate(intervals, axis=1)

    def _centred(self, X: Any) -> Floats:
        if not self._is_plainly_valid(X):
            check_is_fitted(self)
            X = validate_data(self, X, dtype=np.float64, reset=False)
        return X - self._centre

    def _is_plainly_valid(self, X: Any) -> bool:
        """scikit-learn's checks take longer than one patient's interval, so an array that must pass is spared them."""
        return (
            type(X) is np.ndarray
            and hasattr(self, "model_")
            and not hasattr(self, "feature_names_in_")
            and X.dtype == np.float64
            and X.shape[1:] == self._centre.shape
            and X.size > 0
            and bool(np.isfinite(X).all())
        )
