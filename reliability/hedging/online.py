"""The on-line protocol: predict a patient, reveal the label, learn it, and go on to the next."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_X_y

from reliability.arrays import Floats, Ints
from reliability.errors import InputError, Problem
from reliability.hedging.conformal import SCORE_TOLERANCE, Ranking, p_value, prediction_sets
from reliability.models.nearest_neighbour import NearestNeighbourFit
from reliability.models.protocol import Fit, Learner
from reliability.parallel import Progress, silent

_SMOOTHING_STREAM = 0x5EED
"""Keeps the smoothing independent of a shuffle or a simulation that was given the same seed."""


@dataclass(frozen=True, eq=False)
class Tally:
    """Running totals at one ε, each of shape (steps,)."""

    errors: Ints
    """Err: sets that missed the true label. For exchangeable patients, each step is one with chance ε."""
    multiple: Ints
    """Mult: sets of more than one label."""
    empty: Ints
    """Emp: sets of no label."""


@dataclass(frozen=True, eq=False)
class OnlineRun:
    p_values: Floats
    """(steps, K): smoothed, and each made before that patient's label was revealed."""
    y: Ints
    """(steps,): the labels that were then revealed."""
    label_conditional: bool
    seed: int

    @property
    def true_p_values(self) -> Floats:
        """(steps,): independent and uniform if the patients are exchangeable. A martingale tests that."""
        return self.p_values[np.arange(len(self.y)), self.y]

    def tally(self, epsilon: float) -> Tally:
        sizes = prediction_sets(self.p_values, epsilon).sum(axis=1)
        missed = ~prediction_sets(self.true_p_values, epsilon)
        return Tally(np.cumsum(missed), np.cumsum(sizes > 1), np.cumsum(sizes == 0))


def run_online(
    learner: Learner,
    X: ArrayLike,
    y: ArrayLike,
    n_labels: int,
    *,
    label_conditional: bool = True,
    known: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> OnlineRun:
    """Go through the rows in the order given; shuffle them first unless that order is what is being tested.

    Labels are 0 … n_labels − 1. The first `known` rows are learned at once and are not steps: put a cohort there,
    and a new hospital's patients after it. `progress` gets the fraction done, and may raise to cancel.
    """
    rows, labels = _checked(X, y, n_labels, known)
    steps = len(labels) - known
    tie_shares = np.random.default_rng([_SMOOTHING_STREAM, seed]).random(steps)
    # With nothing known, the first patient is ranked against itself alone, whatever the model.
    p_values = np.repeat(tie_shares[:, None], n_labels, axis=1)
    start = max(known, 1)
    done = start - known
    progress(0.0)
    fit = learner.fit(rows[:start], labels[:start], n_labels)
    for block in _p_values_in_turn(fit, rows[start:], labels[start:], label_conditional, tie_shares[done:]):
        p_values[done : done + len(block)] = block
        done += len(block)
        progress(done / steps)
    return OnlineRun(p_values, labels[known:], label_conditional, seed)


def _p_values_in_turn(fit: Fit, X: Floats, y: Ints, label_conditional: bool, tie_shares: Floats) -> Iterator[Floats]:
    pooled = not label_conditional
    if isinstance(fit, NearestNeighbourFit):
        # The same p-values, from ranks counted as the distances go by: copying the model would be most of the work.
        for steps, counts in fit.ranks_in_turn(X, y, pooled, SCORE_TOLERANCE):
            stranger, tied, compared = np.moveaxis(counts, -1, 0)
            yield (stranger + tie_shares[steps, None] * (tied + 1)) / (compared + 1)
        return
    for x, revealed, tie_share in zip(X, y, tie_shares[:, None], strict=True):
        trial, ranking = fit.try_patients(x[None]), Ranking(fit.y, fit.n_labels, label_conditional)
        yield np.column_stack(
            [
                p_value(trial.scores_with(label, pooled), ranking.peers(label), tie_share)
                for label in range(fit.n_labels)
            ]
        )
        fit = fit.with_example(x, int(revealed))


def _checked(X: ArrayLike, y: ArrayLike, n_labels: int, known: int) -> tuple[Floats, Ints]:
    rows, labels = check_X_y(X, y, dtype=np.float64, order="C", ensure_min_samples=2)
    if n_labels < 2:
        raise InputError("The on-line protocol needs at least two possible labels.")
    unknown = np.flatnonzero(~np.isin(labels, np.arange(n_labels)))
    if len(unknown):
        allowed = f"a label is a whole number from 0 to {n_labels - 1}."
        raise InputError(Problem(allowed, row=int(unknown[0]) + 1, value=str(labels[unknown[0]])))
    if not 0 <= known < len(labels):
        raise InputError(f"known is {known}; it must be from 0 to {len(labels) - 1}, to leave a patient to predict.")
    return rows, labels.astype(np.intp)
