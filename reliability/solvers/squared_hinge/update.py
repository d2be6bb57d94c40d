"""Exact updates of a solved machine, for a row more, a row fewer, or both.

A point that joins or leaves the active set changes the Hessian by one outer product, a *flip*. An update flips each
point that is on the wrong side of its margin until none is, which is the condition for the minimum.
"""

import math
from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.solvers.loops import compiled, subroutine
from reliability.solvers.squared_hinge.fit import TOLERANCE, PrimalSolution, solve

NO_POINT = -1
_MOST_FLIPS = 256
"""Beyond them an update is handed to the general solver, which cannot cycle."""
_LOOK_AHEAD = 24
"""Once a pass has flipped something it must be repeated, so it goes only this far beyond the last point flipped."""
_SINGULAR = 1e-7


@dataclass(frozen=True, eq=False)
class Changes:
    """One for each trial: its `point` loses the cost `removed`, and a row with its features and `added` joins."""

    features: Floats
    point: Ints
    removed: Floats
    added: Floats
    """A cost, signed by the row's side."""


def moves(base: PrimalSolution, changes: Changes) -> Floats:
    """(trials, features): how far each change moves the weights."""
    moved, flips = _flipped(base, changes, np.empty((_MOST_FLIPS, len(base.weights))), np.empty(_MOST_FLIPS))
    for trial in np.flatnonzero(flips < 0):
        row = changes.features[trial]
        costs = np.append(base.costs, abs(changes.added[trial]))
        costs[changes.point[trial]] = _left(costs[changes.point[trial]], changes.removed[trial])
        signs = np.append(base.signs, math.copysign(1.0, changes.added[trial]))
        moved[trial] = solve(np.vstack([base.features, row]), signs, costs, base.weights).weights - base.weights
    return moved


def with_point(base: PrimalSolution, features: Floats, added: float) -> PrimalSolution:
    """The solution on `features`, which are the base's and one row more."""
    signs, costs = np.append(base.signs, math.copysign(1.0, added)), np.append(base.costs, abs(added))
    change = Changes(features[-1:], np.array([NO_POINT]), np.zeros(1), np.array([added]))
    directions, scales = np.empty((_MOST_FLIPS, len(base.weights))), np.empty(_MOST_FLIPS)
    active = np.append(base.active, False)
    (move,), (count,) = _flipped(base, change, directions, scales, active)
    if count < 0:
        return solve(features, signs, costs, base.weights)
    inverse = base.inverse - (directions[:count].T * scales[:count]) @ directions[:count]
    return PrimalSolution(features, signs, costs, base.weights + move, active, inverse)


def _flipped(
    base: PrimalSolution, changes: Changes, directions: Floats, scales: Floats, active: Bools | None = None
) -> tuple[Floats, Ints]:
    """The moves, and each one's count of flips or −1. The other arguments are left as the last trial has them."""
    moved, flips = np.zeros(changes.features.shape), np.empty(len(changes.point), dtype=np.intp)
    _follow(
        base.features,
        base.signs,
        base.costs,
        base.outputs,
        base.inverse,
        *base.by_reach,
        np.append(base.active, False) if active is None else active,
        changes.features,
        changes.features @ base.inverse,
        changes.features @ base.weights,
        changes.point,
        changes.removed,
        changes.added,
        base.near_columns,
        np.empty(len(base.weights)),
        directions,
        scales,
        np.empty(len(scales), dtype=np.intp),
        moved,
        flips,
    )
    return moved, flips


@compiled
def _left(cost: float, removed: float) -> float:
    """A point that has lost its last row must have no cost at all, not a rounding error."""
    return cost - removed if cost - removed > 1e-9 * cost else 0.0


@subroutine
def _dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@subroutine
def _flip(
    row: Floats, column: Floats, cost: float, error: float, count: int, directions: Floats, scales: Floats, move: Floats
) -> int:
    """Add `cost` for a row whose output is `error` short of its sign, by Sherman and Morrison's formula.

    `column` is the base's inverse times the row. Returns the new count of flips, or −1 if there can be no more.
    """
    if count < 0 or count == len(scales):
        return -1
    direction = directions[count]
    for i in range(len(row)):
        direction[i] = column[i]
    for earlier in range(count):
        along = scales[earlier] * _dot(directions[earlier], row)
        for i in range(len(row)):
            direction[i] -= along * directions[earlier, i]
    pivot = 1.0 + cost * _dot(row, direction)
    if not _SINGULAR < pivot < 1 / _SINGULAR:
        return -1
    scales[count] = cost / pivot
    for i in range(len(row)):
        move[i] += scales[count] * error * direction[i]
    return count + 1


@subroutine
def _is_misplaced(active: bool, margin: float) -> bool:
    return margin > 1 + TOLERANCE if active else margin < 1 - TOLERANCE


@compiled
def _follow(
    features: Floats,
    signs: Floats,
    costs: Floats,
    outputs: Floats,
    inverse: Floats,
    order: Ints,
    reach: Floats,
    active: Bools,
    rows: Floats,
    row_columns: Floats,
    row_outputs: Floats,
    point: Ints,
    removed: Floats,
    added: Floats,
    near_columns: Floats,
    far_column: Floats,
    directions: Floats,
    scales: Floats,
    turned: Ints,
    moved: Floats,
    flips: Ints,
) -> None:
    """Entry n of `active` is the added row's."""
    n, n_turned = len(signs), 0
    for t in range(len(rows)):
        for i in range(n_turned):
            active[turned[i]] = not active[turned[i]]
        row, move, sign = rows[t], moved[t], math.copysign(1.0, added[t])
        count, n_turned, furthest, before = 0, 0, 0, -1
        leaving = removed[t] > 0 and active[point[t]]
        while before < count:
            before = count
            f = row_outputs[t] + _dot(row, move)
            if added[t] != 0 and _is_misplaced(active[n], sign * f):
                cost = -abs(added[t]) if active[n] else abs(added[t])
                count = _flip(row, row_columns[t], cost, sign - f, count, directions, scales, move)
                if count >= 0:
                    active[n], turned[n_turned], n_turned = not active[n], n, n_turned + 1
            if leaving:
                error, leaving = signs[point[t]] - row_outputs[t] - _dot(row, move), False
                count = _flip(row, row_columns[t], -removed[t], error, count, directions, scales, move)
            radius = math.sqrt(_dot(move, move))
            for place in range(n):
                if count < 0 or (reach[place] > radius and place >= furthest):
                    break
                if count > before and place > furthest + _LOOK_AHEAD:
                    break
                i = order[place]
                cost = _left(costs[i], removed[t]) if i == point[t] else costs[i]
                f = outputs[i] + _dot(features[i], move)
                if cost == 0 or not _is_misplaced(active[i], signs[i] * f):
                    continue
                column = near_columns[place] if place < len(near_columns) else far_column
                if place >= len(near_columns):
                    for j in range(len(row)):
                        column[j] = _dot(inverse[j], features[i])
                cost, furthest = -cost if active[i] else cost, max(furthest, place + 1)
                count = _flip(features[i], column, cost, signs[i] - f, count, directions, scales, move)
                if count >= 0:
                    active[i], turned[n_turned], n_turned = not active[i], i, n_turned + 1
        flips[t] = count
