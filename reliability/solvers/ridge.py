"""Ridge regression with an unpenalised intercept, and the exact reach of its conformal region.

The objective is Σ (yᵢ − b − f(xᵢ))² + ridge |f|². A prediction is a weighted sum of the outcomes, Σ gᵢ yᵢ. Add a
patient with the outcome Y, and its residual is t = (Y − prediction) / stretch, while row i's moves from rᵢ to
rᵢ − gᵢ t. So the conformal region needs only the weights g and the stretch, which is 1 plus the leverage.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dpotrs

from reliability.arrays import Floats, Ints
from reliability.solvers.kernels import Kernel
from reliability.solvers.loops import exact

SMALLEST_RELATIVE_RIDGE = 1e-11
"""A ridge below this share of the matrix it is added to is lost in rounding, and is raised to it."""

SLOPE_TIE = 1e-12
"""A residual that moves as fast as the patient's own, to within this share, keeps up with it."""


@dataclass(frozen=True, eq=False)
class Influence:
    """How m patients depend on the n training outcomes, and so how they would move the residuals."""

    prediction: Floats
    """(m,)"""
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
        return Influence(self.predict(X), weights, 1 + through_intercept + np.vecdot(solved, X))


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
        return Influence(rows @ self._multipliers + self._intercept, weights, 1 + variance / self._ridge)


def _solve(factor: Floats, right_side: Floats) -> Floats:
    # `cho_solve` without its checks, which take longer than solving for one patient.
    return dpotrs(factor, right_side, lower=True)[0]


@exact
def hulls(
    residuals: Floats, largest_first: Ints, weights: Floats, needed: Ints, lowest: Floats, highest: Floats
) -> None:
    """Fill `lowest` and `highest`, (len(needed), m), with the extreme t at which `needed` rows have |r − g t| ≥ |t|.

    On each side of 0, write that as |size − slope · t| ≥ t with size and t not negative. A row counts from 0 until
    it leaves, at size / (1 + slope). One whose slope is over 1 comes back for good at size / (slope − 1), so the
    region can have gaps. Only the latest departures and earliest returns can decide the ends, and taking the
    residuals `largest_first` meets the departures almost in order.
    """
    most = 1
    for count in needed:
        most = max(most, count)
    departures, negated_returns = np.empty(most), np.empty(most)
    for patient in range(len(weights)):
        for side, ends in ((-1.0, lowest), (1.0, highest)):
            departed = returned = 0
            floor = -1.0
            for row in largest_first:
                size = abs(residuals[row])
                slope = side * math.copysign(1.0, residuals[row]) * weights[patient, row]
                if slope + 1 <= SLOPE_TIE:
                    departed = _keep_largest(departures, departed, np.inf)
                elif size > floor * (slope + 1):
                    departed = _keep_largest(departures, departed, size / (slope + 1))
                    floor = departures[-1] if departed == most else floor
                if slope > 1 - SLOPE_TIE:
                    returned = _keep_largest(negated_returns, returned, -size / (slope - (1 - SLOPE_TIE)))
            for level in range(len(needed)):
                ends[level, patient] = side * _last_reach(departures, negated_returns[:returned], needed[level])


@exact
def _keep_largest(kept: Floats, filled: int, value: float) -> int:
    """Insert into the descending `kept[:filled]`, dropping the smallest when full. Returns how many are kept."""
    if filled == len(kept):
        if value <= kept[-1]:
            return filled
        filled -= 1
    place = filled
    while place and kept[place - 1] < value:
        kept[place] = kept[place - 1]
        place -= 1
    kept[place] = value
    return filled + 1


@exact
def _last_reach(departures: Floats, negated_returns: Floats, needed: int) -> float:
    """Come in from t = ∞ until the rows that have not yet left and those that have come back number `needed`."""
    t, staying, back = np.inf, 0, len(negated_returns)
    while staying + back < needed:
        t = departures[staying]
        staying += 1
        while back and -negated_returns[back - 1] > t:
            back -= 1
    return t
