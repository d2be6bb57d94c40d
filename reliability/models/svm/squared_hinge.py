"""The SVM whose loss is max(0, 1 − y·f)². Its output estimates 2p − 1, where the hinge's gives only the sign."""

from dataclasses import dataclass, replace
from math import copysign
from typing import TYPE_CHECKING

import numpy as np
from propcache import cached_property

from reliability.arrays import Floats, Ints
from reliability.errors import InputError
from reliability.models.one_against_rest import OneAgainstRest, by_label, expected_signs, trained_machines
from reliability.models.protocol import Fit, Scores
from reliability.solvers.points import distinct
from reliability.solvers.squared_hinge.features import Embedded, FeatureSpace
from reliability.solvers.squared_hinge.fit import UNSOLVABLE, PrimalSolution, solve
from reliability.solvers.squared_hinge.update import NO_POINT, Changes, moves, with_point

if TYPE_CHECKING:
    from reliability.models.svm import SVMLearner

_TEMPERATURE = 4.0
_SPANNED = 1e-13
_HARDEST = 1e6
"""C times the kernel's largest value. Beyond it, a row's distance from its margin is lost in rounding."""
_AGAINST_DIRECTION = 9.0
"""A weight against its finding's direction costs this many times more, so that only clear evidence turns it."""
_FAR = 1e4


def fit(learner: "SVMLearner", X: Floats, y: Ints, bounds: Floats, weights: Floats, new_bounds: Floats) -> Fit:
    return _trained(learner, X, y, bounds[:, y] * weights, new_bounds)


def _trained(learner: "SVMLearner", X: Floats, y: Ints, row_bounds: Floats, new_bounds: Floats) -> "_Fit":
    """Equal rows of one label are one point, so that they cross the margin together."""
    first, point = distinct(np.column_stack([X, y]))
    space = FeatureSpace.of(learner.kernel, X[first], learner.max_bases)
    scale = 1.0 if space.curve is None else max(space.curve.diagonal(X).max(), 1.0)
    if np.abs(row_bounds).max() * scale > _HARDEST:
        raise InputError(UNSOLVABLE)
    points, expected = space.embed(X[first]), expected_signs(learner.toward, new_bounds.shape[1])
    # A finding's direction is one more point, on its own axis and so far out that its margin is at a weight of 0.
    axes = _FAR * space.axes(learner.kernel.straight[: len(learner.toward)])
    features, rest = np.vstack([points.features, axes]) if len(axes) else points.features, points.rest[point]

    def train(machine: int) -> _SquaredHingeMachine:
        sides, directions = row_bounds[machine], expected[machine]
        of_points = np.bincount(point, np.abs(_costs(sides, rest))).astype(float)
        costs = np.append(of_points, np.abs(directions) * _AGAINST_DIRECTION / _FAR**2)
        signs = np.copysign(1.0, np.append(new_bounds[machine, y[first]], directions))
        return _SquaredHingeMachine(learner, solve(features, signs, costs), point, rest, sides)

    return _Fit(X, y, new_bounds.shape[1], trained_machines(train, len(expected), len(y)), learner, space, new_bounds)


def _costs(bounds: Floats | float, rest: Floats) -> Floats:
    """Signed, in the solver's terms. A row's own direction takes up part of its error, which lowers its cost."""
    return 2 * bounds / (1 + 2 * np.abs(bounds) * rest)


def _with_own_direction(outputs: Floats, bounds: Floats | float, rest: Floats) -> Floats:
    """The outputs at rows that were trained on, from those of their features alone."""
    return outputs + rest * _costs(bounds, rest) * np.maximum(1 - np.sign(bounds) * outputs, 0)


def _less_own_pull(outputs: Floats, bounds: Floats | float) -> Floats:
    """f − y·α. A row of a rare label pulls its own machine far more than the rivals', and would always seem to lead."""
    return outputs - 2 * bounds * np.maximum(1 - np.sign(bounds) * outputs, 0)


@dataclass(frozen=True, eq=False)
class _SquaredHingeMachine:
    learner: "SVMLearner"
    solution: PrimalSolution
    point: Ints
    """For each row, as are `rest` and the signed bounds `sides`."""
    rest: Floats
    sides: Floats

    def outputs(self, batch: Embedded) -> Floats:
        return batch.features @ self.solution.weights

    def try_patients(self, batch: Embedded) -> "_SquaredHingeTrial":
        return _SquaredHingeTrial(self, batch, np.full(len(batch.rest), NO_POINT), np.zeros(len(batch.rest)))

    def try_left_out(self, rows: Ints) -> "_SquaredHingeTrial":
        point = self.point[rows]
        return _SquaredHingeTrial(
            self, Embedded(self.solution.features[point], self.rest[rows]), point, self.sides[rows]
        )

    def with_example(self, features: Floats, rest: Floats, side: float) -> "_SquaredHingeMachine":
        solution = with_point(self.solution, features, _costs(side, rest)[0])
        point = np.append(self.point, len(features) - 1)
        return _SquaredHingeMachine(
            self.learner, solution, point, np.append(self.rest, rest), np.append(self.sides, side)
        )


class _SquaredHingeTrial:
    """Either new patients or left-out rows. Each gives up the bound it has, if any, and is tried with another."""

    def __init__(self, machine: _SquaredHingeMachine, patients: Embedded, point: Ints, removed: Floats) -> None:
        self._machine, self._patients, self._point, self._removed = machine, patients, point, removed
        self._before = machine.outputs(patients)
        self._completions: dict[float, tuple[Floats, Floats]] = {}

    @cached_property
    def outputs(self) -> Floats:
        return self.outputs_with(np.zeros(len(self._before))) if self._removed.any() else self._before

    def outputs_with(self, signs: Floats) -> Floats:
        return self._completion(signs)[1]

    def outputs_at(self, sign: float, rows: Ints | slice) -> tuple[Floats, Floats]:
        cohort, own = self._trained_outputs(sign, rows)
        return _less_own_pull(cohort, self._machine.sides[rows]), _less_own_pull(own, sign)

    def scores_with(self, sign: float) -> Scores:
        cohort, own = self._trained_outputs(sign, slice(None))
        cohort, own = 1 - self._machine.solution.signs[self._machine.point] * cohort, 1 - copysign(1.0, sign) * own
        if self._machine.learner.score == "alpha":
            return Scores(np.maximum(cohort, 0), np.maximum(own, 0))
        return Scores(cohort, own)

    def _trained_outputs(self, side: float, rows: Ints | slice) -> tuple[Floats, Floats]:
        if side not in self._completions:
            self._completions[side] = self._completion(np.full(len(self._before), side))
        machine, (weights, own) = self._machine, self._completions[side]
        features, points = machine.solution.features, machine.point[rows]
        # Copying most of the features would take longer than the product.
        outputs = weights @ features[points].T if 4 * len(points) < len(features) else (weights @ features.T)[:, points]
        return _with_own_direction(outputs, machine.sides[rows], machine.rest[rows]), own

    def _completion(self, sides: Floats) -> tuple[Floats, Floats]:
        """Each patient's weights and own output, once it has its side."""
        solution, features, rest = self._machine.solution, self._patients.features, self._patients.rest
        weights = np.tile(solution.weights, (len(sides), 1))
        (moving,) = ((sides != self._removed) & ((np.sign(sides) * self._before < 1) | (self._removed != 0))).nonzero()
        if len(moving):
            removed, added = np.abs(_costs(self._removed, rest))[moving], _costs(sides, rest)[moving]
            weights[moving] += moves(solution, Changes(features[moving], self._point[moving], removed, added))
        return weights, _with_own_direction(np.vecdot(features, weights), sides, rest)


@dataclass(frozen=True, eq=False)
class _Fit(OneAgainstRest[Embedded]):
    machines: tuple[_SquaredHingeMachine, ...]
    learner: "SVMLearner"
    space: FeatureSpace
    bounds: Floats
    """(machines, labels): the signed bound of an added patient."""
    temperature = _TEMPERATURE

    @cached_property
    def sides(self) -> Floats:
        return self.bounds

    @property
    def scores_by_rivals(self) -> bool:
        return self.learner.score == "margin"

    def batch(self, X: Floats) -> Embedded:
        return self.space.embed(X)

    def outputs(self, X: Floats) -> Floats:
        weights = np.column_stack([machine.solution.weights for machine in self.machines])
        return by_label(list(self.space.outputs(X, weights).T))

    def with_example(self, x: Floats, label: int) -> Fit:
        X, y, row, sides = np.vstack([self.X, x]), np.append(self.y, label), self.batch(x[None]), self.sides[:, label]
        if row.rest[0] > _SPANNED and not self.space.is_capped:
            # The row becomes a landmark, which changes everyone's features.
            row_bounds = np.column_stack([[machine.sides for machine in self.machines], sides])
            return _trained(self.learner, X, y, row_bounds, self.bounds)
        features = np.vstack([self.machines[0].solution.features, row.features])
        each = zip(self.machines, sides, strict=True)
        machines = tuple(machine.with_example(features, row.rest, side) for machine, side in each)
        return replace(self, X=X, y=y, machines=machines)
