"""The cross-fitting engine: rows of a cohort, each tried on a model that has not seen it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.measures.ties import tied
from reliability.hedging.resampling.splitter import each_fold
from reliability.models.protocol import Fit, Trial
from reliability.parallel import Progress, parallel_map, silent

Train = Callable[[Floats, Ints], Fit]
"""From rows and their labels to a model. Whatever uses labels, weights and tuning included, happens inside."""
Arrays = tuple[NDArray[Any], ...]

_KEPT_UP_TO = 1_000
"""Patients. The folds' models of a larger cohort are trained again when needed, as ten would fill the memory."""


@dataclass(frozen=True, eq=False)
class _Part:
    rows: Ints
    fit: Callable[[], Fit]


@dataclass(frozen=True, eq=False)
class CrossFit:
    """By folds, by one split or by leave-one-out. Results are in the order of `rows`."""

    parts: Sequence[_Part]
    X: Floats | None
    """None where the rows are the fit's own, and it leaves each out in turn."""
    batch: int

    @classmethod
    def in_folds(
        cls, train: Train, X: Floats, y: Ints, folds: Ints, batch: int, train_mask: Bools | bool = True
    ) -> "CrossFit":
        """Every row is tried, but only those of `train_mask` are trained on."""

        def fit_without(held: Bools) -> Callable[[], Fit]:
            def fit() -> Fit:
                return train(X[~held & train_mask], y[~held & train_mask])

            return cache(fit) if len(y) <= _KEPT_UP_TO else fit

        return cls([_Part(np.flatnonzero(held), fit_without(held)) for held in each_fold(folds)], X, batch)

    @classmethod
    def held_out(cls, fit: Fit, X: Floats, rows: Ints, batch: int) -> "CrossFit":
        """Rows of X that `fit` was not trained on."""
        return cls([_Part(rows[each], lambda: fit) for each in batches(len(rows), len(fit.y), batch)], X, batch)

    @classmethod
    def leave_one_out(cls, fit: Fit, rows: Ints, batch: int, threads: bool = True) -> "CrossFit":
        return cls(cls.held_out(fit, fit.X, rows, batch).parts if threads else [_Part(rows, lambda: fit)], None, batch)

    @property
    def rows(self) -> Ints:
        return np.sort(np.concatenate([part.rows for part in self.parts]))

    def trials(self, work: Callable[[Trial, Ints], Arrays], progress: Progress = silent) -> Arrays:
        """`work` gets a batch's trial and rows, and gives arrays with an entry for each of those rows."""

        def in_batches(fit: Fit, rows: Ints) -> Arrays:
            each = (rows[batch] for batch in batches(len(rows), len(fit.y), self.batch))
            return _joined([work(self._trial(fit, batch), batch) for batch in each])

        return self._gathered(in_batches, progress)

    def outputs(self, final: Fit, reference: Floats, progress: Progress = silent) -> Floats:
        """Out-of-sample outputs, on the scale of the `final` model: see `rescaled`."""
        if self.X is None:
            return tied(self.trials(lambda trial, rows: (trial.outputs,), progress)[0])
        X, scale = self.X, tied(final.outputs(reference))

        def held_outputs(fit: Fit, rows: Ints) -> Arrays:
            outputs = tied(fit.outputs(X[rows]))
            return (outputs if fit is final else rescaled(outputs, tied(fit.outputs(reference)), scale),)

        return self._gathered(held_outputs, progress)[0]

    def _trial(self, fit: Fit, rows: Ints) -> Trial:
        return fit.try_left_out(rows) if self.X is None else fit.try_patients(self.X[rows])

    def _gathered(self, work: Callable[[Fit, Ints], Arrays], progress: Progress) -> Arrays:
        done = parallel_map(lambda part, _: work(part.fit(), part.rows), self.parts, progress)
        order = np.argsort(np.concatenate([part.rows for part in self.parts]))
        return tuple(each[order] for each in _joined(done))


def rescaled(outputs: Floats, own: Floats, wanted: Floats) -> Floats:
    """A model's outputs, moved so that its `own` on some reference rows get the mean and spread of those `wanted`.

    Each fold's model has a level and a scale of its own, and the level leans against the labels that it lacks. On
    weak or wide data that swamps the signal. The reference rows' labels are not used.
    """
    ratio = np.divide(wanted.std(axis=0), own.std(axis=0), out=np.zeros(own.shape[1]), where=np.ptp(own, axis=0) > 0)
    return tied(wanted.mean(axis=0) + ratio * (outputs - own.mean(axis=0)))


def variance_inflation(in_sample: Floats, own_y: Ints, out_of_sample: Floats, y: Ints) -> float:
    """From 1 to 2: one plus the share of a model's separation of the labels that is lost out of sample.

    Each patient's label helps to train the models that score the others. That adds to the variance of whatever is
    estimated from their outputs, and doubles it where all that the model learned is noise.
    """
    before, after = (
        (outputs - outputs.mean(axis=0))[np.arange(len(labels)), labels].mean()
        for outputs, labels in ((in_sample, own_y), (out_of_sample, y))
    )
    return float(np.clip(2 - after / before, 1, 2)) if before > 0 else 2.0


def _joined(results: Sequence[Arrays]) -> Arrays:
    return tuple(map(np.concatenate, zip(*results, strict=True)))
