"""The path of Cauwenberghs and Poggio (2001), followed on a tableau (see `svm_tableau`).

One point, the *driver*, is off its staircase. Its β moves toward the staircase while every other point stays on
its own: a margin point holds its f and moves its β, and any other holds its β and moves its f. All of this is
linear until some point reaches a corner and swaps the two. Only the points that have swapped since the tableau
was made enter the linear system, so a step costs (swapped × watched), whatever the size of the margin set.
"""

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.solvers.svm_staircase import compiled, next_corner, output_limits, subroutine

# The rows of the work space, each with a column for every watched point and a last for a driver from outside.
MOVING, HELD, LOW, HIGH, SLACK, ON_MARGIN, PLUS, MINUS, RATE, URGENCY, GIVEN, SOLVED = range(12)
WORK_ROWS = SOLVED + 1


@subroutine
def _set_limits(work: Floats, p: int, near: float, slack: float) -> None:
    plus, minus = work[PLUS, p], work[MINUS, p]
    if work[ON_MARGIN, p]:
        work[LOW, p] = -minus if work[HELD, p] > 0 else plus - minus
        work[HIGH, p] = plus - minus if work[HELD, p] > 0 else plus
        work[SLACK, p] = near * 1e-5
    else:
        work[LOW, p], work[HIGH, p] = output_limits(work[HELD, p], plus, minus, near)
        work[SLACK, p] = slack


@subroutine
def _solve(inverse: Floats, work: Floats, size: int) -> None:
    for i in range(size):
        total = 0.0
        for j in range(size):
            total += inverse[i, j] * work[GIVEN, j]
        work[SOLVED, i] = total


@subroutine
def _swap(T: Floats, inverse: Floats, swapped: Ints, size: int, work: Floats, p: int, flat: float) -> int:
    """Move p on to or off the margin, keeping `inverse` that of T[swapped, swapped]. Returns the new size.

    The size is unchanged if p is refused, because the margin points already span it.
    """
    place = -1
    for i in range(size):
        if swapped[i] == p:
            place = i
    if place >= 0:
        pivot = -inverse[place, place]
        if not work[ON_MARGIN, p] and not 0.0 < pivot < 1.0 / flat:
            return size
        size -= 1
        swapped[place] = swapped[size]
        for i in range(size + 1):
            work[SOLVED, i] = inverse[place, i]
            inverse[place, i] = inverse[size, i]
        work[SOLVED, place] = work[SOLVED, size]
        for i in range(size):
            inverse[i, place] = inverse[i, size]
    else:
        for i in range(size):
            work[GIVEN, i] = T[p, swapped[i]]
        _solve(inverse, work, size)
        pivot = T[p, p]
        for i in range(size):
            pivot -= work[GIVEN, i] * work[SOLVED, i]
        if not work[ON_MARGIN, p] and not pivot > flat:
            return size
        swapped[size] = p
        work[SOLVED, size] = -1.0
        size += 1
        for i in range(size):
            inverse[i, size - 1] = inverse[size - 1, i] = 0.0
    for i in range(size):
        factor = work[SOLVED, i] / pivot
        for j in range(size):
            inverse[i, j] += factor * work[SOLVED, j]
    work[MOVING, p], work[HELD, p] = work[HELD, p], work[MOVING, p]
    work[ON_MARGIN, p] = 1.0 - work[ON_MARGIN, p]
    return size


@subroutine
def _find_rates(
    T: Floats,
    n_base: int,
    inverse: Floats,
    swapped: Ints,
    size: int,
    work: Floats,
    driver: int,
    row: Floats,
    direction: float,
) -> None:
    """How fast each point moves as the driver's β goes in `direction`. `row` is the driver's row of the tableau."""
    width = len(T)
    # A driver from the tableau's own margin set is among the swapped, and acts through their system.
    direct = direction if driver >= n_base else 0.0
    for i in range(size):
        work[GIVEN, i] = -direction if swapped[i] == driver else -direct * row[swapped[i]]
    _solve(inverse, work, size)
    for p in range(width + 1):
        work[RATE, p] = direct * row[p]
    # Four rows at a time, since this loop is most of the work and is bound by its loads and stores.
    for i in range(0, size - 3, 4):
        a, b, c, d = work[SOLVED, i], work[SOLVED, i + 1], work[SOLVED, i + 2], work[SOLVED, i + 3]
        pa, pb, pc, pd = swapped[i], swapped[i + 1], swapped[i + 2], swapped[i + 3]
        for p in range(width):
            work[RATE, p] += a * T[pa, p] + b * T[pb, p] + c * T[pc, p] + d * T[pd, p]
    for i in range(size - size % 4, size):
        a, pa = work[SOLVED, i], swapped[i]
        for p in range(width):
            work[RATE, p] += a * T[pa, p]
    for p in range(n_base):
        work[RATE, p] = -work[RATE, p]
    for i in range(size):
        work[RATE, swapped[i]] = work[SOLVED, i]
        work[RATE, width] += work[SOLVED, i] * row[swapped[i]]


@subroutine
def _first_to_a_limit(work: Floats) -> tuple[int, float]:
    """The point that reaches a limit first, and after how long a step.

    Each may overshoot by its slack (Harris's ratio test): of tied points the fastest goes first, one that moves
    only by rounding never does, and no step is zero, so the path cannot cycle.
    """
    for p in range(work.shape[1]):
        rate = work[RATE, p]
        above, below = work[HIGH, p] - work[MOVING, p], work[MOVING, p] - work[LOW, p]
        room = above if rate > 0.0 else below
        work[URGENCY, p] = abs(rate) / ((room if room > 0.0 else 0.0) + work[SLACK, p])
    first, urgency = -1, 0.0
    for p in range(work.shape[1]):
        if work[URGENCY, p] > urgency:
            first, urgency = p, work[URGENCY, p]
    if first < 0:
        return first, np.inf
    step = 1.0 / urgency - 0.999 * work[SLACK, first] / abs(work[RATE, first])
    return first, step


@compiled
def follow_paths(
    T: Floats,
    n_base: int,
    start: Floats,
    drivers: Ints,
    plus: Floats,
    minus: Floats,
    rows: Floats,
    outputs: Floats,
    near: float,
    slack: float,
    flat: float,
    work: Floats,
    inverse: Floats,
    swapped: Ints,
    beta: Floats,
) -> None:
    """For each trial t, give the points drivers[t] the bounds plus[t] and minus[t], and drive each in turn.

    `start` is the work space's first rows as if no point were on the margin; the first `n_base` are put on it here.
    The driver in the last column has the tableau row rows[t], the output outputs[t] and the coefficient
    beta[t, -1]. The coefficients reached are written to beta[t]. A path that gets stuck stops where it is: the
    caller checks every result.
    """
    width = len(T)
    for p in range(n_base):
        start[MOVING, p], start[HELD, p], start[ON_MARGIN, p] = start[HELD, p], start[MOVING, p], 1.0
        _set_limits(start, p, near, slack)
    for t in range(len(drivers)):
        for k in range(len(start)):
            for p in range(width + 1):
                work[k, p] = start[k, p]
        work[MOVING, width], work[HELD, width] = outputs[t], beta[t, width]
        for k in range(drivers.shape[1]):
            c = drivers[t, k]
            work[PLUS, c], work[MINUS, c] = plus[t, k], minus[t, k]
            work[LOW, c], work[HIGH, c] = -np.inf, np.inf
        size, n_margin, k, blocked = np.intp(0), n_base, 0, -1

        for _ in range(10 * width + 100):
            if k == drivers.shape[1] or size + 2 > len(swapped):
                break
            c = drivers[t, k]
            on_margin = work[ON_MARGIN, c] > 0
            own_beta, own_f = work[MOVING if on_margin else HELD, c], work[HELD if on_margin else MOVING, c]
            lowest, highest = output_limits(own_beta, plus[t, k], minus[t, k], near)
            if lowest - slack <= own_f <= highest + slack:
                _set_limits(work, c, near, slack)
                k, blocked = k + 1, -1
                continue
            direction = 1.0 if own_f < lowest else -1.0
            work[LOW, c] = highest if direction < 0 else -np.inf
            work[HIGH, c] = lowest if direction > 0 else np.inf
            entering, leaving = -1, -1

            if on_margin and n_margin > 1:
                leaving = c
            elif on_margin or blocked >= 0:
                # No margin point can balance the driver, so only the bias moves, until one arrives that can.
                leaving, blocked = c if on_margin else blocked, -1
                coefficient = work[MOVING, leaving]
                work[MOVING, leaving] = work[HELD, leaving]
                if leaving != c:
                    limits = output_limits(coefficient, work[PLUS, leaving], work[MINUS, leaving], near)
                    work[LOW, leaving], work[HIGH, leaving] = limits
                for p in range(width + 1):
                    work[RATE, p] = direction
                entering, step = _first_to_a_limit(work)
                if entering >= 0:
                    for p in range(width + 1):
                        work[MOVING, p] += step * direction
                work[MOVING, leaving], work[HELD, leaving] = coefficient, work[MOVING, leaving]
                if entering < 0:
                    break
                if entering == leaving:
                    _set_limits(work, leaving, near, slack)
                    continue
            else:
                _find_rates(T, n_base, inverse, swapped, size, work, c, rows[t] if c == width else T[c], direction)
                first, step = _first_to_a_limit(work)
                corner = next_corner(own_beta, plus[t, k], minus[t, k], near, direction)
                if abs(corner - own_beta) <= step:
                    first, step = -1, abs(corner - own_beta)
                for p in range(width + 1):
                    work[MOVING, p] += step * work[RATE, p]
                work[HELD, c] = corner if first < 0 else own_beta + step * direction
                if first >= 0 and work[ON_MARGIN, first]:
                    work[MOVING, first] = work[HIGH if work[RATE, first] > 0 else LOW, first]
                    leaving, blocked = (first, -1) if n_margin > 1 else (-1, first)
                else:
                    entering = first

            if entering == width:
                break
            for p in (entering, leaving):
                if p >= 0:
                    old_size, size = size, _swap(T, inverse, swapped, size, work, p, flat)
                    if size == old_size:
                        work[LOW, p], work[HIGH, p] = -np.inf, np.inf
                        if leaving >= 0:
                            _set_limits(work, leaving, near, slack)
                        break
                    n_margin += 1 if p == entering else -1
                    _set_limits(work, p, near, slack)

        for p in range(width + 1):
            beta[t, p] = work[MOVING if work[ON_MARGIN, p] else HELD, p]
