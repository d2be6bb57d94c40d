"""The state of a path: where each point that it follows is, and the pivots made so far.

The tableau is never written to. Each pivot is kept as a rank-one correction of it, so a step costs
(pivots so far × points followed), whatever the size of the margin set.
"""

from functools import lru_cache
from threading import get_ident
from typing import NamedTuple

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.solvers.loops import add_rows, compiled, subroutine
from reliability.solvers.svm.staircase import output_limits

# The rows of a state. Of a point's β and f, one is held and the other moves between LOW and HIGH, at RATE.
MOVING, HELD, LOW, HIGH, SLACK, ON_MARGIN, PLUS, MINUS, UNPIVOTED, RATE, URGENCY = range(11)
_SLACK_IN_BETA = 1e-5
_MOST_PIVOTS = 1000


class Workspace(NamedTuple):
    """Scratch for `follow_paths`. A *slot* is a place in the list of followed points; the driver's is 0."""

    state: Floats
    """(11, slots)"""
    followed: Ints
    """The tableau position of each slot."""
    corrections: Floats
    """(pivots, slots): the current tableau is what is left of the first, less Σ correction² / pivot."""
    pivots: Floats
    pivoted: Ints
    """The tableau position of each pivot, or −1 if that point had been pivoted before."""
    multipliers: Floats
    """(pivots, pivots): how much of each earlier correction went into a later one."""
    in_order: Ints
    change: Floats
    """By tableau position."""
    sources: Ints
    weights: Floats


def workspace(width: int) -> Workspace:
    """This thread's own, and used again: fresh memory costs more than a short path."""
    return _workspace(width, get_ident())


@lru_cache(maxsize=16)
def _workspace(width: int, _thread: int) -> Workspace:
    slots, most = width + 1, min(4 * width + 32, _MOST_PIVOTS)
    return Workspace(
        state=np.empty((URGENCY + 1, slots)),
        followed=np.empty(slots, dtype=np.intp),
        corrections=np.empty((most, slots)),
        pivots=np.empty(most),
        pivoted=np.empty(most, dtype=np.intp),
        multipliers=np.empty((most, most)),
        in_order=np.arange(most),
        change=np.empty(slots),
        sources=np.empty(slots, dtype=np.intp),
        weights=np.empty(slots),
    )


def starting_state(
    n_margin: int,
    f: Floats,
    beta: Floats,
    plus: Floats,
    minus: Floats,
    lowest: Floats,
    highest: Floats,
    near: float,
    slack: float,
) -> Floats:
    """The state by tableau position, with the first `n_margin` points on the margin and a blank last column."""
    state = np.zeros((RATE, len(f) + 1))
    state[[MOVING, HELD, LOW, HIGH, PLUS, MINUS], :-1] = f, beta, lowest, highest, plus, minus
    state[SLACK], state[UNPIVOTED] = slack, 1.0
    _put_on_margin(state, n_margin, near, slack)
    return state


@compiled
def _put_on_margin(state: Floats, n: int, near: float, slack: float) -> None:
    for p in range(n):
        state[MOVING, p], state[HELD, p], state[ON_MARGIN, p] = state[HELD, p], state[MOVING, p], 1.0
        set_limits(state, p, near, slack)


@subroutine
def set_limits(state: Floats, p: int, near: float, slack: float) -> None:
    plus, minus = state[PLUS, p], state[MINUS, p]
    if state[ON_MARGIN, p]:
        state[LOW, p] = -minus if state[HELD, p] > 0 else plus - minus
        state[HIGH, p] = plus - minus if state[HELD, p] > 0 else plus
        state[SLACK, p] = near * _SLACK_IN_BETA
    else:
        state[LOW, p], state[HIGH, p] = output_limits(state[HELD, p], plus, minus, near)
        state[SLACK, p] = slack


@subroutine
def first_to_a_limit(state: Floats, n: int) -> tuple[int, float]:
    """The point that reaches a limit first, and after how long a step.

    Each may overshoot by its slack (Harris's ratio test): of tied points the fastest goes first, one that moves
    only by rounding never does, and no step is zero, so the path cannot cycle.
    """
    for p in range(n):
        rate = state[RATE, p]
        above, below = state[HIGH, p] - state[MOVING, p], state[MOVING, p] - state[LOW, p]
        room = above if rate > 0.0 else below
        state[URGENCY, p] = abs(rate) / ((room if room > 0.0 else 0.0) + state[SLACK, p])
    first, urgency = -1, 0.0
    for p in range(n):
        if state[URGENCY, p] > urgency:
            first, urgency = p, state[URGENCY, p]
    if first < 0:
        return first, np.inf
    return first, 1.0 / urgency - 0.999 * state[SLACK, first] / abs(state[RATE, first])


@subroutine
def fill_correction(T: Floats, row: Floats, work: Workspace, k: int, first: int, last: int) -> None:
    """Slots first:last of the row of pivot k's point, in the tableau as the earlier pivots left it."""
    position, correction = work.pivoted[k], work.corrections[k]
    source = row if position == work.followed[0] or position < 0 else T[position]
    for p in range(np.uintp(first), np.uintp(last)):
        entry = source[np.uintp(work.followed[p])] if p else row[position]
        correction[p] = entry * work.state[UNPIVOTED, p] if position >= 0 else 0.0
    add_rows(correction, work.corrections, work.in_order, work.multipliers[k], k, first, last)


@subroutine
def current_row(T: Floats, row: Floats, work: Workspace, k: int, n: int, slot: int) -> None:
    """Put the slot's row of the current tableau where the next correction, number k, belongs."""
    work.pivoted[k] = work.followed[slot] if work.state[UNPIVOTED, slot] else -1
    for i in range(k):
        work.multipliers[k, i] = -work.corrections[i, slot] / work.pivots[i]
    fill_correction(T, row, work, k, np.intp(0), n)


@subroutine
def pivot(work: Workspace, k: int, n: int, slot: int) -> None:
    """Move the slot on to or off the margin, given its current row, and update the rates to match."""
    state, correction = work.state, work.corrections[k]
    sign = -1.0 if state[ON_MARGIN, slot] else 1.0
    work.pivots[k] = correction[slot]
    factor = sign * state[RATE, slot] / correction[slot]
    # The slot's row and column start afresh from this correction: subtracting the old ones would lose digits.
    for i in range(k):
        work.corrections[i, slot] = 0.0
    correction[slot], state[UNPIVOTED, slot], state[RATE, slot] = -sign, 0.0, 0.0
    state[MOVING, slot], state[HELD, slot] = state[HELD, slot], state[MOVING, slot]
    state[ON_MARGIN, slot] = 1.0 - state[ON_MARGIN, slot]
    for p in range(n):
        state[RATE, p] -= factor * correction[p] * (1.0 - 2.0 * state[ON_MARGIN, p])
