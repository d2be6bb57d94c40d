"""Ridge regression with an unpenalised intercept, and the exact reach of its conformal region.

The objective is Σ (yᵢ − b − f(xᵢ))² + ridge |f|². A prediction is a weighted sum of the outcomes, Σ gᵢ yᵢ. Add a
patient with the outcome Y, and its residual is t = (Y − prediction) / stretch, while row i's moves from rᵢ to
rᵢ − gᵢ t. So the conformal region needs only the weights g and the stretch, which is 1 plus the leverage.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky

from reliability.arrays import Floats, Ints
from reliability.solvers.kernels import Kernel

SMALLEST_RELATIVE_RIDGE = 1e-11
"""A ridge below this share of the matrix it is added to is lost in rounding, and is raised to it."""

SLOPE_TIE = 1e-12
"""A residual that moves as fast as the patient's own, to within this share, keeps up with it."""


@dataclass(frozen=True, eq=False)
class Influence:
    """How m patients depend on the n training outcomes, and so how they would move the residuals."""

    weights: Floats
    """(m, n)"""
    stretch: Floats
    """(m,)"""


class PrimalRidge:
    """The linear model, on centred X and y. It takes O(nd) memory, and O(nd) time a patient."""

    def __init__(self, X: Floats, y: Floats, ridge: float) -> None:
        self._X = X
        scatter = X.T @ X
        scatter[np.diag_indices_from(scatter)] += np.maximum(ridge, SMALLEST_RELATIVE_RIDGE * scatter.diagonal())
        self._factor = cholesky(scatter, lower=True)
        self._coefficients = _solve(self._factor, y @ X)
        self.residuals = y - self.predict(X)

    def predict(self, X: Floats) -> Floats:
        return X @ self._coefficients

    def influence(self, X: Floats) -> Influence:
        solved = _solve(self._factor, X.T).T
        through_intercept = 1 / len(self._X)
        weights = solved @ self._X.T
        weights += through_intercept
        return Influence(weights, 1 + through_intercept + np.vecdot(solved, X))


class DualRidge:
    """The kernel model. K + ridge I is factorised once, and a patient borders it in O(n²)."""

    def __init__(self, X: Floats, y: Floats, ridge: float, kernel: Kernel) -> None:
        self._X, self._kernel = X, kernel
        gram, diagonal = kernel.matrix(X, X), kernel.diagonal(X)
        self._ridge = max(ridge, SMALLEST_RELATIVE_RIDGE * diagonal.sum())
        np.fill_diagonal(gram, diagonal + self._ridge)
        # The transpose is the same matrix in the order that LAPACK can overwrite.
        self._factor = cholesky(gram.T, lower=True, overwrite_a=True)
        solved_ones = _solve(self._factor, np.ones(len(X)))
        self._intercept_variance = 1 / solved_ones.sum()
        self._intercept_weights = solved_ones * self._intercept_variance
        self._intercept = self._intercept_weights @ y
        self._multipliers = _solve(self._factor, y - self._intercept)
        self.residuals = self._ridge * self._multipliers

    def predict(self, X: Floats) -> Floats:
        return self._kernel.matrix(X, self._X) @ self._multipliers + self._intercept

    def influence(self, X: Floats) -> Influence:
        rows = self._kernel.matrix(X, self._X)
        weights = _solve(self._factor, rows.T).T
        left_to_intercept = 1 - weights.sum(axis=1)
        variance = np.maximum(self._kernel.diagonal(X) - np.vecdot(weights, rows), 0)
        variance += left_to_intercept**2 * self._intercept_variance
        weights += left_to_intercept[:, None] * self._intercept_weights
        return Influence(weights, 1 + variance / self._ridge)


def _solve(factor: Floats, right_side: Floats) -> Floats:
    return cho_solve((factor, True), right_side, check_finite=False)


def reach(sizes: Floats, slopes: Floats, needed: Ints) -> Floats:
    """The largest t ≥ 0 at which at least `needed` rows have |size − slope · t| ≥ t. Shape (len(needed), m).

    `sizes` is (n,) and not negative; `slopes` is (m, n). A row counts from 0 until it leaves, at size / (1 + slope).
    One whose slope is over 1 comes back for good at size / (slope − 1), so the region can have gaps.
    """
    m, n = slopes.shape
    most = int(needed.max(initial=0))
    # Column 0 stands for t = ∞. The reach is never below the departure of rank `needed`, so the rest stay unsorted.
    latest = np.full((m, most + 1), np.inf)
    if most:
        closing_speeds = slopes + 1
        departures = np.full((m, n), np.inf)
        np.divide(sizes, closing_speeds, out=departures, where=closing_speeds > SLOPE_TIE)
        departures.partition(n - most, axis=1)
        latest[:, :0:-1] = np.sort(departures[:, n - most :], axis=1)
    reaches = latest[:, needed]
    for patient in np.flatnonzero(slopes.max(axis=1) > 1 - SLOPE_TIE):
        gains = slopes[patient] - (1 - SLOPE_TIE)
        returns = np.sort(sizes[gains > 0] / gains[gains > 0])
        counts = np.arange(most + 1) + np.searchsorted(returns, latest[patient], side="right")
        reaches[patient] = latest[patient, np.argmax(counts >= needed[:, None], axis=1)]
    return reaches.T
