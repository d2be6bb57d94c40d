"""Any number of labels from two-sided machines: one machine for two labels, else one a label against the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Protocol, TypeVar

import numpy as np
from propcache import cached_property

from reliability.arrays import Floats, Ints
from reliability.models.protocol import Scores
from reliability.models.rivals import lead, leads
from reliability.parallel import parallel_map

Batch = TypeVar("Batch")
Batch_contra = TypeVar("Batch_contra", contravariant=True)
Trained = TypeVar("Trained")
_WORTH_THREADS = 3_000
_TWO_SIDES = np.array([-1.0, 1.0])


class MachineTrial(Protocol):
    """A `Trial` of one machine. Signs come from `OneAgainstRest.sides`."""

    @property
    def outputs(self) -> Floats:
        """(m,)"""

    def outputs_with(self, signs: Floats) -> Floats:
        """(m,)"""

    def outputs_at(self, sign: float, rows: Ints | slice) -> tuple[Floats, Floats]:
        """What rivals compare in the completions with `sign`: at these rows, (m, rows), and at the patient, (m,)."""

    def scores_with(self, sign: float) -> Scores:
        """By this machine alone."""


class Machine(Protocol[Batch_contra]):
    def outputs(self, batch: Batch_contra) -> Floats: ...

    def try_patients(self, batch: Batch_contra) -> MachineTrial: ...

    def try_left_out(self, rows: Ints) -> MachineTrial: ...


def machine_signs(y: Ints, n_labels: int) -> Floats:
    """(machines, len(y)): the side of each machine that each label is on."""
    own_labels = np.arange(n_labels) if n_labels > 2 else np.array([1])
    return np.where(own_labels[:, None] == y, 1.0, -1.0)


def expected_signs(toward: tuple[int, ...], n_labels: int) -> Floats:
    """(machines, columns): the sign that a column pointing `toward` a label should have in each machine, or 0."""
    signs = machine_signs(np.array(toward, dtype=np.intp), n_labels)
    return np.maximum(signs, 0) if n_labels > 2 else signs


def trained_machines(train: Callable[[int], Trained], count: int, patients: int) -> tuple[Trained, ...]:
    """`train` of each machine's number, side by side where that outweighs starting threads."""
    if patients > _WORTH_THREADS:
        return tuple(parallel_map(lambda machine, _: train(machine), range(count)))
    return tuple(map(train, range(count)))


def by_label(machine_outputs: Sequence[Floats]) -> Floats:
    if len(machine_outputs) == 1:
        return machine_outputs[0][:, None] * _TWO_SIDES
    return np.column_stack(machine_outputs)


@dataclass(frozen=True, eq=False)
class OneAgainstRest(Generic[Batch]):
    """The part of a `Fit` that the SVM and the RVM share. Subclasses add `batch` and `with_example`."""

    X: Floats
    y: Ints
    n_labels: int
    machines: tuple[Machine[Batch], ...]
    temperature: ClassVar[float] = 1.0
    """What makes the outputs about as steep as log-probabilities, where labels are scored against their rivals."""

    @property
    def converged(self) -> bool:
        return True

    @property
    def scores_by_rivals(self) -> bool:
        return True

    @cached_property
    def sides(self) -> Floats:
        """(machines, labels): +1 for a machine's own label and −1 for the rest. A subclass may weight them."""
        return machine_signs(np.arange(self.n_labels), self.n_labels)

    def batch(self, X: Floats) -> Batch:
        """What every machine needs to know of new patients (their kernel rows), computed once for all."""
        raise NotImplementedError

    def outputs(self, X: Floats) -> Floats:
        batch = self.batch(X)
        return by_label([machine.outputs(batch) for machine in self.machines])

    def conformity(self, outputs: Floats) -> Floats:
        return leads(outputs, self.temperature) if len(self.machines) > 1 else outputs

    def try_patients(self, X: Floats) -> "MachinesTrial":
        batch = self.batch(X)
        return MachinesTrial(self, [machine.try_patients(batch) for machine in self.machines])

    def try_left_out(self, rows: Ints) -> "MachinesTrial":
        return MachinesTrial(self, [machine.try_left_out(rows) for machine in self.machines])


@dataclass(frozen=True, eq=False)
class MachinesTrial:
    fit: OneAgainstRest
    trials: Sequence[MachineTrial]

    @cached_property
    def outputs(self) -> Floats:
        return by_label([trial.outputs for trial in self.trials])

    def outputs_with(self, labels: Ints) -> Floats:
        signs = self.fit.sides[:, labels]
        return by_label([trial.outputs_with(sign) for trial, sign in zip(self.trials, signs, strict=True)])

    def scores_with(self, label: int, pooled: bool) -> Scores:
        signs = self.fit.sides[:, label].tolist()
        if len(self.trials) == 1:
            return self.trials[0].scores_with(signs[0])
        if self.fit.scores_by_rivals:
            return self._rivals_scores(label, signs, pooled)
        scores = self.trials[label].scores_with(signs[label])
        if not pooled:
            return scores
        # Each row is scored by the machine of its own label, for which the patient is one of the rest.
        cohort = scores.cohort.copy()
        for other, trial in enumerate(self.trials):
            if other != label:
                rows = self.fit.y == other
                cohort[:, rows] = trial.scores_with(signs[other]).cohort[:, rows]
        return Scores(cohort, scores.own)

    def _rivals_scores(self, label: int, signs: list[float], pooled: bool) -> Scores:
        """A machine's completions for the patient as its own and as one of the rest serve every label."""
        y, temperature = self.fit.y, self.fit.temperature
        rows = np.arange(len(y)) if pooled else np.flatnonzero(y == label)
        each = (trial.outputs_at(sign, rows) for trial, sign in zip(self.trials, signs, strict=True))
        at_rows, own = map(np.array, zip(*each, strict=True))
        cohort = np.zeros((own.shape[1], len(y)))
        cohort[:, rows] = -lead(at_rows, y[rows], temperature)
        return Scores(cohort, -lead(own, label, temperature))
