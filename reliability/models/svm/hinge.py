"""The SVM whose loss is max(0, 1 − y·f), as in the paper and the talk."""

from dataclasses import dataclass, replace
from math import copysign
from typing import TYPE_CHECKING

import numpy as np
from propcache import cached_property

from reliability.arrays import Bools, Floats, Ints
from reliability.models.one_against_rest import OneAgainstRest, by_label
from reliability.models.protocol import Fit, Scores
from reliability.solvers.svm.fit import solve
from reliability.solvers.svm.gram import Gram, Probes
from reliability.solvers.svm.update import Updater
from reliability.solvers.svm.updated import Updated

if TYPE_CHECKING:
    from reliability.models.svm import SVMLearner

_TEMPERATURE = 2.0


def fit(learner: "SVMLearner", X: Floats, y: Ints, bounds: Floats, weights: Floats, new_bounds: Floats) -> Fit:
    gram, point = Gram.of_rows(learner.kernel, X)
    machines = []
    for sides in bounds:
        # Summed label by label, so that not even the rounding depends on the order of the rows.
        plus, minus = np.zeros((2, len(gram)))
        for label, side in enumerate(sides):
            total = plus if side > 0 else minus
            total += abs(side) * np.bincount(point[y == label], weights[y == label], len(gram))
        updater = Updater(solve(gram, plus, minus))
        # Now, so that the first patient waits no longer than the rest.
        updater.prepare()
        machines.append(_HingeMachine(learner, updater, point, sides[y] * weights))
    return _SVMFit(X, y, bounds.shape[1], tuple(machines), new_bounds, gram)


@dataclass(frozen=True, eq=False)
class _HingeMachine:
    learner: "SVMLearner"
    updater: Updater
    point: Ints
    """The point of each row."""
    sides: Floats
    """The signed bound of each row."""

    def outputs(self, batch: Probes) -> Floats:
        return self.updater.solution.outputs(batch)

    def try_patients(self, batch: Probes) -> "_HingeTrial":
        return _HingeTrial(self, batch, None)

    def try_left_out(self, rows: Ints) -> "_HingeTrial":
        return _HingeTrial(self, None, rows)

    def with_example(self, probe: Probes, side: float, gram: Gram) -> "_HingeMachine":
        updater = self.updater.with_row(probe, side, gram)
        return _HingeMachine(self.learner, updater, np.append(self.point, probe.point), np.append(self.sides, side))

    def scores(self, updated: Updated, side: float) -> Scores:
        margin_scale = float(self.learner.score == "margin")
        scores = updated.scores(self.point, self._signs, copysign(1.0, side), float(self.learner.C), margin_scale)
        return Scores(scores[:, :-1], scores[:, -1])

    @cached_property
    def own_scores(self) -> Floats:
        return self.scores(Updated.unchanged(self.updater.solution), 0.0).cohort[0]

    @cached_property
    def _signs(self) -> Floats:
        return np.sign(self.sides)


class _HingeTrial:
    """Either new patients or left-out rows. Each gives up the bound it has, if any, and is tried with another."""

    def __init__(self, machine: _HingeMachine, patients: Probes | None, rows: Ints | None) -> None:
        self._machine, self._patients, self._rows = machine, patients, rows
        if patients is None:
            self._point, self._removed = machine.point[rows], machine.sides[rows]
            self._before = machine.updater.solution.f[self._point]
        else:
            self._point, self._removed = patients.point, np.zeros(len(patients.point))
            self._before = machine.outputs(patients)
        self._known_outputs: dict[float, Floats] = {}
        """By side, the outputs that came with the scores."""
        self._completions: dict[float, tuple[Ints, Floats]] = {}
        """By side, the trials that move the machine, and every point's output in those."""

    @cached_property
    def outputs(self) -> Floats:
        return self._before if self._rows is None else self.outputs_with(np.zeros(len(self._before)))

    def outputs_with(self, signs: Floats) -> Floats:
        outputs = self._before.copy()
        for side in set(signs.tolist()):
            (moving,) = ((signs == side) & self._moves(side)).nonzero()
            if side in self._known_outputs:
                outputs[moving] = self._known_outputs[side][moving]
            elif len(moving):
                outputs[moving] = self._update(moving, side).own_outputs
        return outputs

    def scores_with(self, sign: float) -> Scores:
        (moving,) = self._moves(sign).nonzero()
        if not len(moving):
            return self._unmoved_scores(sign)
        updated, outputs = self._update(moving, sign), self._before.copy()
        outputs[moving] = updated.own_outputs
        self._known_outputs[sign] = outputs
        moved = self._machine.scores(updated, sign)
        if len(moving) == len(outputs):
            return moved
        scores = self._unmoved_scores(sign)
        scores.cohort[moving], scores.own[moving] = moved.cohort, moved.own
        return scores

    def outputs_at(self, sign: float, rows: Ints | slice) -> tuple[Floats, Floats]:
        if sign not in self._completions:
            (moving,) = self._moves(sign).nonzero()
            f, outputs = np.empty((0, 0)), self._before.copy()
            if len(moving):
                updated = self._update(moving, sign)
                f, outputs[moving] = updated.f, updated.own_outputs
            self._completions[sign], self._known_outputs[sign] = (moving, f), outputs
        (moving, f), points = self._completions[sign], self._machine.point[rows]
        outputs = self._machine.updater.solution.f[points][None].repeat(len(self._before), axis=0)
        if len(moving):
            outputs[moving] = f[:, points]
        return outputs, self._known_outputs[sign]

    def _unmoved_scores(self, side: float) -> Scores:
        machine = self._machine
        own = (1.0 - copysign(1.0, side) * self._before) * float(machine.learner.score == "margin")
        if self._rows is not None:
            own = np.where(self._removed == side, machine.own_scores[self._rows], own)
        return Scores(machine.own_scores[None].repeat(len(own), axis=0), own)

    def _moves(self, side: float) -> Bools:
        matters = self._machine.updater.matters
        moves = matters(self._before, side)
        if self._rows is None:
            return moves
        return (self._removed != side) & (moves | matters(self._before, self._removed))

    def _update(self, trials: Ints, side: float) -> Updated:
        updater = self._machine.updater
        if self._patients is None:
            probes = updater.solution.gram.probe_points(self._point[trials])
        else:
            probes = self._patients if len(trials) == len(self._point) else self._patients[trials]
        return updater.update(probes, self._removed[trials], side)


@dataclass(frozen=True, eq=False)
class _SVMFit(OneAgainstRest[Probes]):
    machines: tuple[_HingeMachine, ...]
    bounds: Floats
    """(machines, labels): the signed bound of an added patient."""
    gram: Gram
    temperature = _TEMPERATURE

    @property
    def scores_by_rivals(self) -> bool:
        return self.machines[0].learner.score == "margin"

    @cached_property
    def sides(self) -> Floats:
        return self.bounds

    def batch(self, X: Floats) -> Probes:
        return self.gram.probe_rows(X)

    def outputs(self, X: Floats) -> Floats:
        solutions = [machine.updater.solution for machine in self.machines]
        sums = self.gram.expansion(X, np.column_stack([solution.beta for solution in solutions]))
        return by_label([own + solution.bias for own, solution in zip(sums.T, solutions, strict=True)])

    def with_example(self, x: Floats, label: int) -> Fit:
        probe = self.batch(x[None])
        gram = self.gram.including(probe)
        sides = self.sides[:, label]
        machines = (machine.with_example(probe, side, gram) for machine, side in zip(self.machines, sides, strict=True))
        return replace(self, X=np.vstack([self.X, x]), y=np.append(self.y, label), machines=tuple(machines), gram=gram)
