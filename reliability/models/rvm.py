"""The relevance vector machine as a `Fit`, with both of the paper's transductions.

The marginal likelihood is not convex, so a fit that continues from another remembers it. Only the incremental
transduction continues. Leave-one-out fits and conformal completions start from nothing: the first must not know
the patient left out, and the second must treat all patients alike.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.models.one_against_rest import OneAgainstRest, machine_signs
from reliability.models.protocol import Scores
from reliability.solvers.kernels import Kernel
from reliability.solvers.sparse_bayes import Solution, solve
from reliability.solvers.sparse_bayes_design import Design


@dataclass(frozen=True)
class RVMLearner:
    kernel: Kernel
    transduction: Literal["incremental", "retrain"] = "incremental"
    """Whether a model takes in one more patient by continuing its training, or by starting again."""
    max_bases: int | None = None
    """The most candidate bases, chosen without regard to labels or row order. None: every distinct row."""

    def fit(self, X: Floats, y: Ints, n_labels: int) -> "RVMFit":
        design = self.design(X)
        machines = (RVMMachine(self, design, signs, solve(design, signs)) for signs in machine_signs(y, n_labels))
        return RVMFit(X, y, n_labels, tuple(machines))

    def design(self, X: Floats) -> Design:
        return Design.of(self.kernel, X, self.max_bases)


@dataclass(frozen=True, eq=False)
class RVMMachine:
    """One label against the rest."""

    learner: RVMLearner
    design: Design
    signs: Floats
    solution: Solution

    @property
    def X(self) -> Floats:
        return self.design.rows[self.design.row_of]

    @property
    def relevance_vectors(self) -> Floats:
        return self.design.centres[self.solution.active]

    def outputs(self, batch: Floats) -> Floats:
        return self.learner.kernel.matrix(batch, self.relevance_vectors) @ self.solution.weights + self.solution.bias

    def try_patients(self, batch: Floats) -> "_NewPatients":
        return _NewPatients(self, batch)

    def try_left_out(self, rows: Ints) -> "_LeftOut":
        return _LeftOut(self, rows)

    def design_with(self, x: Floats) -> Design:
        if self.learner.transduction == "incremental":
            return self.design.with_row(x)
        return self.learner.design(np.vstack([self.X, x]))

    def transduced(self, design: Design, sign: float) -> "RVMMachine":
        """The machine with one more patient, who is the last of `design`."""
        signs = np.append(self.signs, sign)
        start = self.solution if self.learner.transduction == "incremental" else None
        return RVMMachine(self.learner, design, signs, solve(design, signs, start))

    def output_with(self, x: Floats, sign: float) -> float:
        return self.transduced(self.design_with(x), sign).outputs(x[None])[0]

    def retrained(self, design: Design, signs: Floats) -> "RVMMachine":
        return RVMMachine(self.learner, design, signs, solve(design, signs))

    def training_outputs(self) -> Floats:
        """Equal rows get exactly equal outputs."""
        return self.outputs(self.design.rows)[self.design.row_of]


@dataclass(frozen=True, eq=False)
class RVMFit(OneAgainstRest[Floats]):
    machines: tuple[RVMMachine, ...]

    def batch(self, X: Floats) -> Floats:
        # Each machine has a few relevance vectors of its own, so there are no kernel rows to share.
        return X

    def with_example(self, x: Floats, label: int) -> "RVMFit":
        design = self.machines[0].design_with(x)
        signs = machine_signs(np.array([label]), self.n_labels)[:, 0]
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
        X, signs = self.machine.X, np.append(self.machine.signs, sign)
        scores = np.empty((len(self.patients), len(signs)))
        for completion, x in zip(scores, self.patients, strict=True):
            design = self.machine.learner.design(np.vstack([X, x]))
            completion[:] = -signs * self.machine.retrained(design, signs).training_outputs()
        return Scores(scores[:, :-1], scores[:, -1])


@dataclass(frozen=True, eq=False)
class _LeftOut:
    machine: RVMMachine
    rows: Ints

    def _design_without(self, row: int) -> Design:
        return self.machine.learner.design(np.delete(self.machine.X, row, axis=0))

    @cached_property
    def _removals(self) -> list[tuple[Solution, float]]:
        """Each patient's solution without it, and its output there. Designs are large, and are not kept."""
        X, removals = self.machine.X, []
        for row in self.rows:
            without = self.machine.retrained(self._design_without(row), np.delete(self.machine.signs, row))
            removals.append((without.solution, without.outputs(X[[row]])[0]))
        return removals

    @cached_property
    def _cold(self) -> RVMMachine:
        """The full model as trained from nothing, which one that was continued is not."""
        return self.machine.retrained(self.machine.learner.design(self.machine.X), self.machine.signs)

    @property
    def outputs(self) -> Floats:
        return np.array([output for _, output in self._removals])

    def _completed(self, row: int, sign: float) -> tuple[Floats, Floats]:
        signs = self.machine.signs.copy()
        signs[row] = sign
        cold = self._cold
        return signs, (cold if sign == cold.signs[row] else cold.retrained(cold.design, signs)).training_outputs()

    def outputs_with(self, signs: Floats) -> Floats:
        if self.machine.learner.transduction == "retrain":
            return np.array([self._completed(row, sign)[1][row] for row, sign in zip(self.rows, signs, strict=True)])
        X, outputs = self.machine.X, []
        for row, sign, (solution, _) in zip(self.rows, signs, self._removals, strict=True):
            without = replace(
                self.machine,
                design=self._design_without(row),
                signs=np.delete(self.machine.signs, row),
                solution=solution,
            )
            outputs.append(without.output_with(X[row], sign))
        return np.array(outputs)

    def scores_with(self, sign: float) -> Scores:
        scores = np.empty((len(self.rows), len(self.machine.signs)))
        for completion, row in zip(scores, self.rows, strict=True):
            signs, outputs = self._completed(row, sign)
            completion[:] = -signs * outputs
        return Scores(scores, scores[np.arange(len(self.rows)), self.rows])
