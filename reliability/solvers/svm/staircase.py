"""The SVM's optimality conditions, and the compiled loops that read them directly.

Identical rows are merged into one *point*, whose `plus` and `minus` are the summed bounds of its rows on each side.
Its coefficient is β = Σ y·α over those rows, and its output is f = (Kβ + b). The machine is optimal when Σβ = 0
and every point's (β, f) is on this staircase, whose two flat treads are the margins:

    f > 1        β = −minus
    f = 1        −minus ≤ β ≤ plus − minus
    −1 < f < 1   β = plus − minus
    f = −1       plus − minus ≤ β ≤ plus
    f < −1       β = plus

A β within `near` of a corner counts as on it.
"""

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.solvers.loops import compiled, subroutine


@subroutine
def output_limits(beta: float, plus: float, minus: float, near: float) -> tuple[float, float]:
    """The lowest and highest output allowed at `beta`. Below the lowest β must rise; above the highest, fall."""
    lowest = 1.0 if beta < plus - minus - near else -1.0
    lowest = lowest if beta < plus - near else -np.inf
    lowest = lowest if beta >= -minus - near else np.inf
    highest = -1.0 if beta > plus - minus + near else 1.0
    highest = highest if beta > -minus + near else np.inf
    highest = highest if beta <= plus + near else -np.inf
    return lowest, highest


@subroutine
def next_corner(beta: float, plus: float, minus: float, near: float, direction: float) -> float:
    if direction > 0:
        return -minus if beta < -minus - near else plus - minus if beta < plus - minus - near else plus
    return plus if beta > plus + near else plus - minus if beta > plus - minus + near else -minus


@compiled
def fill_limits(beta: Floats, plus: Floats, minus: Floats, near: float, lowest: Floats, highest: Floats) -> None:
    for i in range(len(beta)):
        lowest[i], highest[i] = output_limits(beta[i], plus[i], minus[i], near)


@compiled
def centre_biases(
    beta: Floats,
    f: Floats,
    plus: Floats,
    minus: Floats,
    changed: Ints,
    changed_plus: Floats,
    changed_minus: Floats,
    near: float,
    violation: Floats,
) -> None:
    """Shift each f[t] to the middle of the biases that beta[t] allows, as libsvm does, and measure what is left.

    In solution t the point changed[t] has bounds of its own. Where the biases allowed have no end, because one
    side has no rows, the other side is put on its margin.
    """
    for t in range(len(beta)):
        least, most, total = -np.inf, np.inf, 0.0
        for i in range(len(plus)):
            own_plus = changed_plus[t] if i == changed[t] else plus[i]
            own_minus = changed_minus[t] if i == changed[t] else minus[i]
            lowest, highest = output_limits(beta[t, i], own_plus, own_minus, near)
            if lowest - f[t, i] > least:
                least = lowest - f[t, i]
            if highest - f[t, i] < most:
                most = highest - f[t, i]
            total += beta[t, i]
        violation[t] = least - most if abs(total) <= 100.0 * near else np.inf
        if abs(least) == np.inf:
            least = most if abs(most) < np.inf else -f[t, 0]
        shift = 0.5 * (least + most) if abs(most) < np.inf else least
        for i in range(len(plus)):
            f[t, i] += shift


@compiled
def minimise_pairs(
    K: Floats,
    beta: Floats,
    f: Floats,
    plus: Floats,
    minus: Floats,
    lowest: Floats,
    highest: Floats,
    diagonal: Floats,
    gain: Floats,
    near: float,
    flat: float,
    tolerance: float,
    most_steps: int,
) -> None:
    """Sequential minimal optimisation, in place, with the second-order choice of Fan, Chen and Lin (2005)."""
    n = len(beta)
    for _ in range(most_steps):
        up, shortfall = 0, -np.inf
        for i in range(n):
            if lowest[i] - f[i] > shortfall:
                up, shortfall = i, lowest[i] - f[i]
        violations = 0
        for i in range(n):
            slope = shortfall + f[i] - highest[i]
            curvature = diagonal[up] + diagonal[i] - 2.0 * K[up, i]
            gain[i] = slope * slope / (curvature if curvature > flat else flat) if slope > 0.0 else 0.0
            violations += slope > tolerance
        if violations == 0:
            return
        down, best = 0, 0.0
        for i in range(n):
            if gain[i] > best:
                down, best = i, gain[i]
        ceiling = next_corner(beta[up], plus[up], minus[up], near, 1.0)
        floor = next_corner(beta[down], plus[down], minus[down], near, -1.0)
        step = best / (shortfall + f[down] - highest[down])
        step = step if step < ceiling - beta[up] else ceiling - beta[up]
        step = step if step < beta[down] - floor else beta[down] - floor
        beta[up] = ceiling if step == ceiling - beta[up] else beta[up] + step
        beta[down] = floor if step == beta[down] - floor else beta[down] - step
        for i in range(n):
            f[i] += step * (K[up, i] - K[down, i])
        lowest[up], highest[up] = output_limits(beta[up], plus[up], minus[up], near)
        lowest[down], highest[down] = output_limits(beta[down], plus[down], minus[down], near)


@compiled
def fill_scores(
    beta: Floats,
    f: Floats,
    plus: Floats,
    minus: Floats,
    changed: Ints,
    changed_plus: Floats,
    changed_minus: Floats,
    point: Ints,
    signs: Floats,
    own_sign: float,
    alpha_scale: float,
    margin_scale: float,
    scores: Floats,
) -> None:
    """scores[t, row] = alpha_scale × α / bound + margin_scale × (1 − y·f). The last row is at the changed point."""
    for t in range(len(beta)):
        for row in range(len(point) + 1):
            i, sign = (point[row], signs[row]) if row < len(point) else (changed[t], own_sign)
            own_plus = changed_plus[t] if i == changed[t] else plus[np.uintp(i)]
            own_minus = changed_minus[t] if i == changed[t] else minus[np.uintp(i)]
            bound = own_plus if sign > 0 else own_minus
            alpha = sign * beta[t, np.uintp(i)] + (own_minus if sign > 0 else own_plus)
            # Past its own tread, β is moved by the other side's rows.
            share = 0.0 if alpha <= 0.0 else alpha / bound if alpha < bound else 1.0
            scores[t, row] = alpha_scale * share + margin_scale * (1.0 - sign * f[t, np.uintp(i)])
