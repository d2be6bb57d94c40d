"""The compiled loops of the sparse Bayes solver, on a small working set of bases.

Basis 0 is the bias, whose prior is flat. Any other basis is active while its prior variance 1/α is positive.

Under one Laplace approximation, everything Tipping and Faul's steps need is in one symmetric *tableau*: the matrix
ΦᵀBΦ + A after Gauss-Jordan elimination of the active bases. Its diagonal holds −Σᵢᵢ for an active basis and Sᵢ for
an inactive one; a last row holds μᵢ and Qᵢ likewise. Adding, deleting and re-estimating are each a rank-one update.
"""

import math

import numpy as np
from numba import njit

from reliability.arrays import Floats

ALIGNED = 1e-10
"""A basis whose S is below this share of φᵀBφ lies in the model's span, to within rounding, and is not added."""

_MAX_ROUNDS = 200
_STEPS_PER_BASIS = 100
_SAME_GAIN = 1 + 1e-7

# Reassociation lets sums use vector instructions; infinities keep their meaning.
_compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


@_compiled
def linearise(logits: Floats, counts: Floats, positives: Floats, curvature: Floats, residuals: Floats) -> None:
    """Fill in the diagonal of B, and t − p, for each distinct row."""
    for row in range(len(logits)):
        odds = math.exp(-min(abs(logits[row]), 100.0))
        likelier = 1.0 / (1.0 + odds)
        rarer = odds * likelier
        curvature[row] = counts[row] * likelier * rarer
        above = positives[row] - counts[row] + counts[row] * rarer
        residuals[row] = above if logits[row] > 0 else positives[row] - counts[row] * rarer


@_compiled
def _subtract_outer(tableau: Floats, basis: int, factor: float, column: Floats) -> None:
    size = tableau.shape[1]
    for j in range(size):
        column[j] = tableau[basis, j]
    column[size] = tableau[size, basis]
    for i in range(size + 1):
        scaled = factor * column[i]
        for j in range(size):
            tableau[i, j] -= scaled * column[j]


@_compiled
def _pivot(tableau: Floats, basis: int, direction: float, column: Floats) -> None:
    """Eliminate a basis (direction 1), or undo that (−1)."""
    size = tableau.shape[1]
    inverse = 1.0 / tableau[basis, basis]
    _subtract_outer(tableau, basis, inverse, column)
    for j in range(size):
        tableau[basis, j] = tableau[j, basis] = direction * inverse * column[j]
    tableau[size, basis] = direction * inverse * column[size]
    tableau[basis, basis] = -inverse


@_compiled
def _ascend(tableau: Floats, variances: Floats, floors: Floats, tolerance: float, column: Floats) -> float:
    """Take steps of largest gain under a fixed Laplace approximation. Returns the largest |Q²/S − 1| at the start."""
    size = len(variances)
    initial = 0.0
    for step in range(_STEPS_PER_BASIS * size):
        best, best_gain, best_variance, violation = 0, 0.0, 0.0, 0.0
        for i in range(1, size):
            diagonal, last = tableau[i, i], tableau[size, i]
            if variances[i] > 0:
                undetermined = -diagonal / variances[i]
                ratio = last * last / (variances[i] + diagonal)
                optimum = variances[i] + (ratio - 1.0) * variances[i] / (1.0 - undetermined)
                if undetermined >= 1.0:
                    ratio, optimum = 0.0, 0.0
            elif diagonal > floors[i] and last * last > diagonal:
                undetermined = 1.0
                ratio = last * last / diagonal
                optimum = (ratio - 1.0) / diagonal
            else:
                continue
            excess = ratio - 1.0
            violation = max(violation, abs(excess))
            if optimum <= 0:
                gain = max(last * last / diagonal - math.log(undetermined), 0.25 * tolerance * tolerance)
            elif abs(excess) < 0.1:
                gain = excess * excess * (0.5 - excess * (1 / 3 - 0.25 * excess))
            else:
                gain = excess - math.log(ratio)
            if gain > best_gain * _SAME_GAIN:
                best, best_gain, best_variance = i, gain, max(optimum, 0.0)
        if step == 0:
            initial = violation
        if best == 0 or violation <= max(0.5 * tolerance, 0.03 * min(initial, 1.0)):
            break
        if variances[best] == 0:
            tableau[best, best] += 1.0 / best_variance
            _pivot(tableau, best, 1.0, column)
        elif best_variance == 0:
            _pivot(tableau, best, -1.0, column)
            tableau[best, best] -= 1.0 / variances[best]
        else:
            change = 1.0 / best_variance - 1.0 / variances[best]
            _subtract_outer(tableau, best, -change / (1.0 - change * tableau[best, best]), column)
        variances[best] = best_variance
    return initial


@_compiled
def _combine(bases: Floats, weights: Floats, logits: Floats) -> None:
    for row in range(len(logits)):
        logits[row] = 0.0
    for i in range(len(weights)):
        weight = weights[i]
        if weight != 0:
            for row in range(len(logits)):
                logits[row] += weight * bases[i, row]


@_compiled
def _cost(logits: Floats, counts: Floats, positives: Floats, variances: Floats, weights: Floats) -> float:
    """The negative log posterior of the weights."""
    cost = 0.0
    for row in range(len(logits)):
        logit = logits[row]
        cost += counts[row] * (max(logit, 0.0) + math.log(1.0 + math.exp(-abs(logit)))) - positives[row] * logit
    for i in range(1, len(weights)):
        if variances[i] > 0:
            cost += 0.5 * weights[i] * weights[i] / variances[i]
    return cost


@_compiled
def settle(
    bases: Floats, counts: Floats, positives: Floats, variances: Floats, weights: Floats, tolerance: float
) -> int:
    size, n_rows = bases.shape
    logits, curvature, residuals = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    column, floors, newton = np.empty(size + 1), np.empty(size), np.empty(size)
    weighted, tableau = np.empty((size + 1, n_rows)), np.empty((size + 1, size))
    for round_ in range(_MAX_ROUNDS):
        _combine(bases, weights, logits)
        linearise(logits, counts, positives, curvature, residuals)
        for i in range(size):
            for row in range(n_rows):
                weighted[i, row] = bases[i, row] * curvature[row]
        for row in range(n_rows):
            weighted[size, row] = residuals[row]
        np.dot(weighted, bases.T, tableau)
        for i in range(size):
            floors[i] = ALIGNED * tableau[i, i]
            if variances[i] > 0:
                tableau[i, i] += 1.0 / variances[i]
                tableau[size, i] -= weights[i] / variances[i]
        decrement = 0.0
        for i in range(size):
            if variances[i] > 0:
                decrement += tableau[size, i] ** 2 / tableau[i, i]
                _pivot(tableau, i, 1.0, column)
        if decrement > 4.0:
            cost = _cost(logits, counts, positives, variances, weights)
            for i in range(size):
                newton[i] = tableau[size, i] if variances[i] > 0 else 0.0
                weights[i] += newton[i]
            for _ in range(200):
                _combine(bases, weights, logits)
                if _cost(logits, counts, positives, variances, weights) < cost:
                    break
                for i in range(size):
                    newton[i] *= 0.5
                    weights[i] -= newton[i]
            continue
        for i in range(size):
            tableau[size, i] += weights[i]
        violation = _ascend(tableau, variances, floors, tolerance, column)
        if violation <= 0.5 * tolerance and decrement <= 0.01 * tolerance * tolerance:
            return round_ + 1
        for i in range(size):
            weights[i] = tableau[size, i] if variances[i] > 0 else 0.0
    return _MAX_ROUNDS


@_compiled
def weighted_squares(bases: Floats, curvature: Floats, squares: Floats) -> None:
    """Fill in φᵀBφ for each basis."""
    for i in range(len(bases)):
        total = 0.0
        for row in range(len(curvature)):
            total += bases[i, row] * bases[i, row] * curvature[row]
        squares[i] = total
