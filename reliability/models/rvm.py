"""The relevance vector machine as a `Fit`, with both of the paper's transductions.

The marginal likelihood is not convex, so a fit that continues from another remembers it. Only the incremental
transduction continues. Leave-one-out fits and conformal completions start from nothing: the first must not know
the patient left out, and the second must treat all patients alike.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.models.one_against_rest import OneAgainstRest, machine_signs
from reliability.models.protocol import Scores
from reliability.models.record import KERNEL_SETTINGS, Cost, Model, Settings, Size
from reliability.solvers.kernels import Kernel
from reliability.solvers.rvm.design import Design
from reliability.solvers.rvm.fit import Solution, solve

_SMALL = 1_000_000
_MOST_BASES = 300


@dataclass(frozen=True)
class RVMLearner:
    kernel: Kernel
    transduction: Literal["incremental", "retrain"] = "incremental"
    """Whether a model takes in one more patient by continuing its training, or by starting again."""
    max_bases: int | None = None
    """The most candidate bases, chosen without regard to labels or row order. None: every distinct row."""

    def fit(self, X: Floats, y: Ints, n_labels: int) -> "RVMFit":
        design = self.design(X)
        return RVMFit(X, y, n_labels, tuple(self.machine(design, signs) for signs in machine_signs(y, n_labels)))

    def design(self, X: Floats) -> Design:
        return Design.of(self.kernel, X, self.max_bases)

    def machine(self, design: Design, signs: Floats, start: Solution | None = None) -> "RVMMachine":
        return RVMMachine(self, design, signs, solve(design, signs, start), continued=start is not None)


@dataclass(frozen=True, eq=False)
class RVMMachine:
    """One label against the rest."""

    learner: RVMLearner
    design: Design
    signs: Floats
    solution: Solution
    continued: bool

    @property
    def X(self) -> Floats:
        return self.design.rows[self.design.row_of]

    @property
    def relevance_vectors(self) -> Floats:
        return self.design.centres[self.solution.active]

    def outputs(self, batch: Floats) -> Floats:
        return self.learner.kernel.matrix(batch, self.relevance_vectors) @ self.solution.weights + self.solution.bias

    def training_outputs(self) -> Floats:
        """Equal rows get exactly equal outputs."""
        return self.outputs(self.design.rows)[self.design.row_of]

    def try_patients(self, batch: Floats) -> "_NewPatients":
        return _NewPatients(self, batch)

    def try_left_out(self, rows: Ints) -> "_LeftOut":
        return _LeftOut(self, rows)

    def design_with(self, x: Floats) -> Design:
        if self.learner.transduction == "incremental":
            return self.design.with_row(x)
        return self.learner.design(np.vstack([self.X, x]))

    def transduced(self, design: Design, sign: float) -> "RVMMachine":
        """The machine with one more patient, given the `design_with` that patient."""
        start = self.solution if self.learner.transduction == "incremental" else None
        return self.learner.machine(design, np.append(self.signs, sign), start)

    def output_with(self, x: Floats, sign: float) -> float:
        return self.transduced(self.design_with(x), sign).outputs(x[None])[0]


@dataclass(frozen=True, eq=False)
class RVMFit(OneAgainstRest[Floats]):
    machines: tuple[RVMMachine, ...]

    @property
    def converged(self) -> bool:
        return all(machine.solution.converged for machine in self.machines)

    def batch(self, X: Floats) -> Floats:
        # Each machine has a few relevance vectors of its own, so there are no kernel rows to share.
        return X

    def with_example(self, x: Floats, label: int) -> "RVMFit":
        design = self.machines[0].design_with(x)
        signs = self.sides[:, label]
        machines = (machine.transduced(design, sign) for machine, sign in zip(self.machines, signs, strict=True))
        return RVMFit(np.vstack([self.X, x]), np.append(self.y, label), self.n_labels, tuple(machines))


@dataclass(frozen=True, eq=False)
class _NewPatients:
    machine: RVMMachine
    patients: Floats

    @property
    def outputs(self) -> Floats:
        return self.machine.outputs(self.patients)

    def outputs_with(self, signs: Floats) -> Floats:
        return np.array([self.machine.output_with(x, sign) for x, sign in zip(self.patients, signs, strict=True)])

    def scores_with(self, sign: float) -> Scores:
        learner, X, signs = self.machine.learner, self.machine.X, np.append(self.machine.signs, sign)
        scores = np.empty((len(self.patients), len(signs)))
        for completion, x in zip(scores, self.patients, strict=True):
            completion[:] = -signs * learner.machine(learner.design(np.vstack([X, x])), signs).training_outputs()
        return Scores(scores[:, :-1], scores[:, -1])


@dataclass(frozen=True, eq=False)
class _LeftOut:
    machine: RVMMachine
    rows: Ints
    _removals: dict[int, tuple[Solution, float]] = field(default_factory=dict)
    """By row, once asked for: the solution without it, and that solution's output there. Designs are too large."""

    @property
    def outputs(self) -> Floats:
        for row in self.rows:
            if row not in self._removals:
                self._without(row)
        return np.array([self._removals[row][1] for row in self.rows])

    def outputs_with(self, signs: Floats) -> Floats:
        if self.machine.learner.transduction == "retrain":
            return self._own(self._completions(signs))
        X = self.machine.X
        return np.array([self._without(i).output_with(X[i], sign) for i, sign in zip(self.rows, signs, strict=True)])

    def scores_with(self, sign: float) -> Scores:
        outputs = self._completions(np.full(len(self.rows), sign))
        return Scores(-self.machine.signs * outputs, -sign * self._own(outputs))

    def _without(self, row: int) -> RVMMachine:
        learner, X = self.machine.learner, self.machine.X
        design, signs = learner.design(np.delete(X, row, axis=0)), np.delete(self.machine.signs, row)
        if row in self._removals:
            return RVMMachine(learner, design, signs, self._removals[row][0], continued=False)
        without = learner.machine(design, signs)
        self._removals[row] = without.solution, without.outputs(X[[row]])[0]
        return without

    def _completions(self, signs: Floats) -> Floats:
        """(m, n): the training outputs when each row in turn has the given sign. Its own sign needs no new fit."""
        full, learner = self.machine, self.machine.learner
        if full.continued:
            full = learner.machine(learner.design(full.X), full.signs)
        outputs = np.tile(full.training_outputs(), (len(self.rows), 1))
        for i in np.flatnonzero(signs != full.signs[self.rows]):
            flipped = full.signs.copy()
            flipped[self.rows[i]] = signs[i]
            outputs[i] = learner.machine(full.design, flipped).training_outputs()
        return outputs

    def _own(self, outputs: Floats) -> Floats:
        return outputs[np.arange(len(self.rows)), self.rows]


def _most_bases(size: Size) -> int | None:
    return _MOST_BASES if size.work > _SMALL else None


def _learner(settings: Settings, X: Floats, y: Ints, n_labels: int) -> RVMLearner:
    return RVMLearner(settings.kernel_on(X), settings.transduction, _most_bases(Size(len(y), n_labels)))


MODEL = Model(
    "RVM",
    _learner,
    (*KERNEL_SETTINGS, "transduction"),
    Cost(lambda size: size.work <= _SMALL, quick_up_to=_SMALL),
    for_clinicians=True,
    shortcut=lambda size: f"with at most {_MOST_BASES} candidate bases" if _most_bases(size) else "",
)
