"""The sparse Bayes solver's compiled passes over the training rows. Bases are the rows of their matrices."""

import math

from reliability.arrays import Floats, Ints
from reliability.solvers.loops import compiled, subroutine

_Four = tuple[float, float, float, float]


@subroutine
def combine(bases: Floats, weights: Floats, logits: Floats) -> None:
    """Fill in Φw."""
    for row in range(len(logits)):
        logits[row] = 0.0
    for i in range(len(weights)):
        weight = weights[i]
        if weight != 0:
            for row in range(len(logits)):
                logits[row] += weight * bases[i, row]


@compiled
def linearise(logits: Floats, counts: Floats, positives: Floats, curvature: Floats, residuals: Floats) -> None:
    """Fill in the diagonal of B, and t − p, each summed over the patients who share a row."""
    for row in range(len(logits)):
        odds = math.exp(-min(abs(logits[row]), 100.0))
        likelier = 1.0 / (1.0 + odds)
        expected_rarer = counts[row] * odds * likelier
        curvature[row] = expected_rarer * likelier
        if logits[row] > 0:
            residuals[row] = expected_rarer - (counts[row] - positives[row])
        else:
            residuals[row] = positives[row] - expected_rarer


@subroutine
def log_loss(logits: Floats, counts: Floats, positives: Floats) -> float:
    loss = 0.0
    for row in range(len(logits)):
        logit = logits[row]
        loss += counts[row] * (max(logit, 0.0) + math.log(1.0 + math.exp(-abs(logit)))) - positives[row] * logit
    return loss


@compiled
def fill_sparsity(
    bases: Floats, chosen: Ints, curvature: Floats, products: Floats, aligned: float, noise: Floats, sparsity: Floats
) -> None:
    """Fill in S of each chosen basis: φᵀBφ, less the squares of all but its last product.

    S is infinite where it does not exceed the `aligned` share of φᵀBφ plus the basis's `noise` for each unit of B.
    """
    total_curvature = 0.0
    for row in range(len(curvature)):
        total_curvature += curvature[row]
    for i in range(len(chosen)):
        basis, square, explained = chosen[i], 0.0, 0.0
        for row in range(len(curvature)):
            square += bases[basis, row] * bases[basis, row] * curvature[row]
        for j in range(products.shape[1] - 1):
            explained += products[i, j] * products[i, j]
        usable = square - explained > aligned * square + noise[basis] * total_curvature
        sparsity[basis] = square - explained if usable else math.inf


@subroutine
def _plus_scaled(sums: _Four, scale: float, terms: _Four) -> _Four:
    return (
        sums[0] + scale * terms[0],
        sums[1] + scale * terms[1],
        sums[2] + scale * terms[2],
        sums[3] + scale * terms[3],
    )


@compiled
def inner_products(left: Floats, chosen: Ints, right: Floats, products: Floats, lower_only: bool) -> None:
    """Fill in left[chosen] @ right.T, or at least its lower triangle.

    Sixteen sums at a time stay in registers. On matrices this thin, BLAS spends as long copying as multiplying.
    """
    last_i, last_j = len(chosen) - 1, len(right) - 1
    for i in range(0, last_i + 1, 4):
        i0, i1, i2, i3 = chosen[i], chosen[min(i + 1, last_i)], chosen[min(i + 2, last_i)], chosen[min(i + 3, last_i)]
        for j in range(0, (min(i, last_j) if lower_only else last_j) + 1, 4):
            j1, j2, j3 = min(j + 1, last_j), min(j + 2, last_j), min(j + 3, last_j)
            first = second = third = fourth = (0.0, 0.0, 0.0, 0.0)
            for row in range(left.shape[1]):
                terms = (right[j, row], right[j1, row], right[j2, row], right[j3, row])
                first = _plus_scaled(first, left[i0, row], terms)
                second = _plus_scaled(second, left[i1, row], terms)
                third = _plus_scaled(third, left[i2, row], terms)
                fourth = _plus_scaled(fourth, left[i3, row], terms)
            block = (first, second, third, fourth)
            for down in range(min(4, last_i + 1 - i)):
                for across in range(min(4, last_j + 1 - j)):
                    products[i + down, j + across] = block[down][across]
