"""The path of Cauwenberghs and Poggio (2001), followed on a tableau (see `tableau`).

One point, the *driver*, is off its staircase. Its β moves toward the staircase while every other point stays on
its own: a margin point holds its f and moves its β, and any other holds its β and moves its f. All of this is
linear until some point reaches a corner and swaps the two, which is a pivot of the tableau.

Only the points that seem likely to reach a corner are followed. Those that then turn out to have passed one are
caught up, and driven back in their turn.
"""

from typing import NamedTuple

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.solvers.loops import add_rows, compiled, subroutine
from reliability.solvers.svm.pivots import (
    HELD,
    HIGH,
    LOW,
    MINUS,
    MOVING,
    ON_MARGIN,
    PLUS,
    RATE,
    SLACK,
    Workspace,
    current_row,
    fill_correction,
    first_to_a_limit,
    pivot,
    set_limits,
)
from reliability.solvers.svm.staircase import next_corner, output_limits


class Drivers(NamedTuple):
    """One point for each trial. A point from outside the tableau takes the position past its last."""

    position: Ints
    beta: Floats
    f: Floats
    plus: Floats
    """The new bounds."""
    minus: Floats
    rows: Floats
    """Each driver's row of the tableau."""


@compiled
def follow_paths(
    T: Floats,
    n_base: int,
    start: Floats,
    drivers: Drivers,
    near: float,
    slack: float,
    flat: float,
    reach: float,
    work: Workspace,
    beta: Floats,
) -> None:
    """For each trial t, give the driver its bounds, restore every staircase, and write the coefficients to beta[t].

    The tableau's margin set is its first `n_base` points. A point is followed if `reach` times its movement would
    take it past a limit. A path that gets stuck stops where it is, so the caller must check every result.
    """
    width, state = len(T), work.state
    for t in range(len(beta)):
        row, driver = drivers.rows[t], drivers.position[t]
        work.followed[0] = driver
        n, k, n_margin, first_new, afresh = np.intp(1), np.intp(0), n_base, np.intp(0), True
        for q in range(width):
            work.change[q] = 0.0
            if reach == np.inf and q != driver:
                work.followed[n] = q
                n += 1
        # Round 0 drives the driver alone, only to see who is in its way. Round 1 starts again with them.
        for round_ in range(width + 2):
            for p in range(first_new, n):
                q = work.followed[p]
                for field in range(RATE):
                    state[field, p] = start[field, q]
                state[MOVING, p] += 0.0 if afresh else work.change[q]
                if q == width:
                    state[MOVING, p], state[HELD, p] = drivers.f[t], drivers.beta[t]
                if p == 0:
                    state[PLUS, p], state[MINUS, p] = drivers.plus[t], drivers.minus[t]
                allowed = 2.0 * state[SLACK, p]
                if p == 0 or not state[LOW, p] - allowed <= state[MOVING, p] <= state[HIGH, p] + allowed:
                    # No limit holds a point until its turn to be driven.
                    state[LOW, p], state[HIGH, p] = -np.inf, np.inf
            for i in range(k):
                fill_correction(T, row, work, i, first_new, n)
            for p in range(first_new, n):
                if n_margin and state[LOW, p] == -np.inf and state[HIGH, p] == np.inf:
                    k, n_margin = _drive(T, row, work, k, n, n_margin, p, near, slack, flat)
            if n == width + (driver == width):
                break

            own_change = state[HELD if state[ON_MARGIN, 0] == start[ON_MARGIN, driver] else MOVING, 0]
            own_change -= drivers.beta[t] if driver == width else start[HELD, driver]
            _find_changes(T, n_base, start, row, own_change, work, n)
            # A path may be stuck for want of a point that was left out, so it starts again with them all.
            stuck = n_margin == 0
            if stuck and 2 * k > len(work.pivots):
                break
            first_new, passed = n, stuck
            for q in range(width):
                change = work.change[q]
                room = start[HIGH, q] - start[MOVING, q] if change > 0.0 else start[MOVING, q] - start[LOW, q]
                passed |= abs(change) > room + start[SLACK, q]
                if reach * abs(change) > room or (stuck and not np.isnan(change)):
                    work.followed[n] = q
                    n += 1
            if not passed:
                n = first_new
                break
            afresh = round_ == 0 or stuck
            if afresh:
                k, n_margin, first_new = np.intp(0), n_base, np.intp(0)

        for q in range(width):
            beta[t, q] = start[MOVING, q] + work.change[q] if q < n_base else start[HELD, q]
        beta[t, width] = drivers.beta[t]
        for p in range(n):
            beta[t, work.followed[p]] = state[MOVING if state[ON_MARGIN, p] else HELD, p]


@subroutine
def _drive(
    T: Floats,
    row: Floats,
    work: Workspace,
    k: int,
    n: int,
    n_margin: int,
    c: int,
    near: float,
    slack: float,
    flat: float,
) -> tuple[int, int]:
    """Drive slot c to its staircase. Returns the numbers of pivots and of margin points, which is 0 if stuck."""
    state = work.state
    blocked, rates_for = -1, 0.0
    for _ in range(2 * len(work.pivots)):
        on_margin = state[ON_MARGIN, c] > 0
        beta, f = state[MOVING if on_margin else HELD, c], state[HELD if on_margin else MOVING, c]
        lowest, highest = output_limits(beta, state[PLUS, c], state[MINUS, c], near)
        if lowest - 2.0 * slack <= f <= highest + 2.0 * slack:
            set_limits(state, c, near, slack)
            return k, n_margin
        if k + 3 > len(work.pivots):
            break
        direction = 1.0 if f < lowest else -1.0
        state[LOW, c], state[HIGH, c] = (-np.inf, lowest) if direction > 0 else (highest, np.inf)
        entering, leaving = -1, -1

        if on_margin and n_margin > 1:
            leaving, rates_for = c, 0.0
        elif on_margin or blocked >= 0:
            # No margin point can balance the driver, so only the bias moves, until one arrives that can.
            leaving, blocked, rates_for = c if on_margin else blocked, -1, 0.0
            if leaving != c:
                limits = output_limits(state[MOVING, leaving], state[PLUS, leaving], state[MINUS, leaving], near)
                state[LOW, leaving], state[HIGH, leaving] = limits
            entering = _slide_bias(state, n, leaving, direction)
            if entering < 0:
                break
            if entering == leaving:
                set_limits(state, leaving, near, slack)
                continue
        else:
            if rates_for != direction:
                current_row(T, row, work, k, n, c)
                for p in range(n):
                    state[RATE, p] = direction * work.corrections[k, p] * (1.0 - 2.0 * state[ON_MARGIN, p])
                rates_for = direction
            first, step = first_to_a_limit(state, n)
            corner = next_corner(beta, state[PLUS, c], state[MINUS, c], near, direction)
            if abs(corner - beta) <= step:
                first, step = -1, abs(corner - beta)
            for p in range(n):
                state[MOVING, p] += step * state[RATE, p]
            state[HELD, c] = corner if first < 0 else beta + step * direction
            if first >= 0 and state[ON_MARGIN, first]:
                state[MOVING, first] = state[HIGH if state[RATE, first] > 0 else LOW, first]
                leaving, blocked = (first, -1) if n_margin > 1 else (-1, first)
            else:
                entering = first

        for p in (entering, leaving):
            if p < 0:
                continue
            current_row(T, row, work, k, n, p)
            if p == entering and not work.corrections[k, p] > flat:
                # The margin points already span this one, so it moves only by rounding.
                state[LOW, p], state[HIGH, p] = -np.inf, np.inf
                if leaving >= 0:
                    set_limits(state, leaving, near, slack)
                break
            pivot(work, k, n, p)
            set_limits(state, p, near, slack)
            k, n_margin = k + 1, n_margin + (1 if p == entering else -1)
    return k, 0


@subroutine
def _slide_bias(state: Floats, n: int, sole: int, direction: float) -> int:
    """Move every output alike, the sole margin point's too, and return the first point to reach a limit."""
    coefficient = state[MOVING, sole]
    state[MOVING, sole] = state[HELD, sole]
    for p in range(n):
        state[RATE, p] = direction
    first, step = first_to_a_limit(state, n)
    if first >= 0:
        for p in range(n):
            state[MOVING, p] += step * direction
    state[MOVING, sole], state[HELD, sole] = coefficient, state[MOVING, sole]
    return first


@subroutine
def _find_changes(
    T: Floats, n_base: int, start: Floats, row: Floats, own_change: float, work: Workspace, n: int
) -> None:
    """How far each point that is not followed has moved, by the first tableau. The others get NaN."""
    count = np.intp(0)
    for p in range(1, n):
        q = work.followed[p]
        held_at_start = HELD if work.state[ON_MARGIN, p] == start[ON_MARGIN, q] else MOVING
        work.sources[count], work.weights[count] = q, work.state[held_at_start, p] - start[HELD, q]
        count += work.weights[count] != 0.0
    for q in range(len(T)):
        work.change[q] = own_change * row[q]
    add_rows(work.change, T, work.sources, work.weights, count, np.intp(0), len(T))
    for q in range(n_base):
        work.change[q] = -work.change[q]
    for p in range(n):
        work.change[work.followed[p]] = np.nan
