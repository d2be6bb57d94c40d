"""The support vector machine, with exact updates for one patient more or one fewer."""

from dataclasses import dataclass, replace
from math import copysign
from typing import Literal

import numpy as np
from propcache import cached_property

from reliability.arrays import Bools, Floats, Ints
from reliability.models.defaults import balanced_weights, typical_weights
from reliability.models.one_against_rest import OneAgainstRest, by_label, machine_signs
from reliability.models.protocol import Fit, Scores
from reliability.models.record import KERNEL_SETTINGS, Cost, Model, Settings
from reliability.solvers.kernels import Kernel
from reliability.solvers.svm.fit import solve
from reliability.solvers.svm.gram import Gram, Probes
from reliability.solvers.svm.update import Updater
from reliability.solvers.svm.updated import Updated


@dataclass(frozen=True)
class SVMLearner:
    """A soft-margin SVM. A row's multiplier α is bounded by C times the weight of its label, and any of its own.

    `score` is the strangeness: "margin" is α + 1 − y·f, and "alpha" the bare α. In both, α is divided by the row's
    weight, so that rows at their bounds tie whatever their labels.

    With `balanced_machines`, the weights are read as inverse label frequencies, and each machine gets the two
    weights that balance its own label against the rest.
    """

    kernel: Kernel
    C: float = 1.0
    label_weights: tuple[float, ...] | None = None
    score: Literal["margin", "alpha"] = "margin"
    balanced_machines: bool = False

    def fit(self, X: Floats, y: Ints, n_labels: int, weights: Floats | None = None) -> Fit:
        gram, point = Gram.of_rows(self.kernel, X)
        machines, bounds, own = [], self.signed_bounds(n_labels), np.ones(len(y)) if weights is None else weights
        for sides in bounds:
            # Summed label by label, so that not even the rounding depends on the order of the rows.
            plus, minus = np.zeros((2, len(gram)))
            for label, side in enumerate(sides):
                total = plus if side > 0 else minus
                total += abs(side) * np.bincount(point[y == label], own[y == label], len(gram))
            updater = Updater(solve(gram, plus, minus))
            # Now, so that the first patient waits no longer than the rest.
            updater.prepare()
            machines.append(_Machine(self, updater, point, sides[y] * own))
        return _SVMFit(X, y, n_labels, tuple(machines), bounds * typical_weights(y, n_labels, weights), gram)

    def signed_bounds(self, n_labels: int) -> Floats:
        """(machines, labels): the bound on α for a row of each label, negative where the label is of the rest."""
        weights = np.ones(n_labels) if self.label_weights is None else np.array(self.label_weights, dtype=float)
        signs = machine_signs(np.arange(n_labels), n_labels)
        if self.balanced_machines and n_labels > 2:
            frequency = (1 / weights / (1 / weights).sum())[:, None]
            weights = 0.5 / np.where(signs > 0, frequency, 1 - frequency)
        return self.C * signs * weights


@dataclass(frozen=True, eq=False)
class _Machine:
    learner: SVMLearner
    updater: Updater
    point: Ints
    """The point of each row."""
    sides: Floats
    """The signed bound of each row."""

    def outputs(self, batch: Probes) -> Floats:
        return self.updater.solution.outputs(batch)

    def try_patients(self, batch: Probes) -> "_MachineTrial":
        return _MachineTrial(self, batch, None)

    def try_left_out(self, rows: Ints) -> "_MachineTrial":
        return _MachineTrial(self, None, rows)

    def with_example(self, probe: Probes, side: float, gram: Gram) -> "_Machine":
        updater = self.updater.with_row(probe, side, gram)
        return _Machine(self.learner, updater, np.append(self.point, probe.point), np.append(self.sides, side))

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


class _MachineTrial:
    """Either new patients or left-out rows. Each gives up the bound it has, if any, and is tried with another."""

    def __init__(self, machine: _Machine, patients: Probes | None, rows: Ints | None) -> None:
        self._machine, self._patients, self._rows = machine, patients, rows
        if patients is None:
            self._point, self._removed = machine.point[rows], machine.sides[rows]
            self._before = machine.updater.solution.f[self._point]
        else:
            self._point, self._removed = patients.point, np.zeros(len(patients.point))
            self._before = machine.outputs(patients)
        self._known_outputs: dict[float, Floats] = {}
        """By side, the outputs that came with the scores."""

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
    machines: tuple[_Machine, ...]
    bounds: Floats
    """(machines, labels): the signed bound of an added patient."""
    gram: Gram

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


def _learner(settings: Settings, X: Floats, y: Ints, n_labels: int) -> SVMLearner:
    weights = balanced_weights(y, n_labels) if settings.balanced else None
    return SVMLearner(settings.kernel_on(X), settings.C, weights, settings.score, balanced_machines=settings.balanced)


MODEL = Model(
    "SVM",
    _learner,
    (*KERNEL_SETTINGS, "C", "score", "balanced"),
    Cost(lambda size: size.patients <= 7_000, quick_up_to=20_000_000, batch=256),
    for_clinicians=True,
)
