"""Tipping and Faul's fast marginal-likelihood algorithm for two classes, with the Laplace approximation."""

import math
from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.solvers.sparse_bayes_design import Design

TOLERANCE = 1e-5
"""At a solution Q²/S is within this of 1 for each active basis, and at most this above 1 for every other."""

_MAX_SWEEPS = 60
W = 24


@dataclass(frozen=True, eq=False)
class Solution:
    """The logit is bias + Σ weights[i] · kernel(x, centres[active[i]])."""

    active: Ints
    variances: Floats
    """The prior variance 1/α of each weight."""
    weights: Floats
    bias: float
    converged: bool


def solve(design: Design, signs: Floats, start: Solution | None = None) -> Solution:
    from reliability.solvers import sparse_bayes_steps as steps

    counts = np.bincount(design.row_of).astype(float)
    positives = np.bincount(design.row_of, signs > 0)
    n_positive = positives.sum()
    n_negative = len(signs) - n_positive
    if not n_positive or not n_negative:
        return _base_rate(n_positive + 0.5, n_negative + 0.5)
    start = start or _base_rate(n_positive, n_negative)
    values, offsets = design.candidates.values, design.candidates.offsets
    active = start.active
    variances = np.append(np.inf, start.variances)
    weights = np.append(start.bias + start.weights @ offsets[active], start.weights)
    entering = active[:0]
    curvature, residuals, squares = np.empty(len(counts)), np.empty(len(counts)), np.empty(len(values))
    tolerance = TOLERANCE
    converged = False
    for _ in range(_MAX_SWEEPS):
        working = np.concatenate([active, entering])
        bases = np.ones((len(working) + 1, len(counts)))
        bases[1:] = values[working]
        variances = np.concatenate([variances, np.zeros(len(entering))])
        weights = np.concatenate([weights, np.zeros(len(entering))])
        rounds = steps.settle(bases, counts, positives, variances, weights, tolerance)
        kept = variances > 0
        active, bases, variances, weights = working[kept[1:]], bases[kept], variances[kept], weights[kept]
        steps.linearise(weights @ bases, counts, positives, curvature, residuals)
        weighted = bases * curvature
        whitened = np.linalg.inv(np.linalg.cholesky(weighted @ bases.T + np.diag(1 / variances))) @ weighted
        products = values @ np.vstack([whitened, residuals]).T
        steps.weighted_squares(values, curvature, squares)
        sparsity = squares - np.einsum("ij,ij->i", products[:, :-1], products[:, :-1])
        usable = sparsity > 2 * steps.ALIGNED * squares + 1e-26 * offsets**2 * curvature.sum()
        usable[active] = False
        ratios = np.divide(products[:, -1] ** 2, sparsity, out=np.zeros(len(values)), where=usable)
        excess = ratios.max() - 1
        if excess <= TOLERANCE and tolerance == TOLERANCE:
            converged = rounds < 200
            break
        tolerance = TOLERANCE if excess < 0.5 else 0.3
        entering = (-ratios.astype(np.float32)).argsort(kind="stable")[: max(W, len(active) // 2)]
        entering = entering[ratios[entering] > 0.7]
    return Solution(active, variances[1:], weights[1:], weights[0] - weights[1:] @ offsets[active], converged)


def _base_rate(n_positive: float, n_negative: float) -> Solution:
    return Solution(np.empty(0, np.intp), np.empty(0), np.empty(0), math.log(n_positive / n_negative), True)
