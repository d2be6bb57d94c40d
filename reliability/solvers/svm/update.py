"""Exact updates of a solved machine. Adding, removing and relabelling a row all just change one point's bounds."""

from dataclasses import replace
from typing import Any

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.solvers.loops import compiled
from reliability.solvers.svm.fit import finish
from reliability.solvers.svm.gram import Gram, Probes
from reliability.solvers.svm.solution import ON_THE_MARGIN, DualSolution
from reliability.solvers.svm.staircase import centre_biases
from reliability.solvers.svm.tableau import MarginSet, Tableau
from reliability.solvers.svm.updated import Updated

_MOST_WATCHED = 2400
"""Points off the margin in a machine's own tableau."""
_MOST_WATCHED_ON_RETRY = 3200
_MOST_RETRIES = 4
_NEVER_CLEAR = 1e150
"""Beyond any output, yet finite, so that zero times it is zero."""


class Updater:
    """A solution, and the tableau that its updates start from. Safe to share between threads."""

    def __init__(self, solution: DualSolution) -> None:
        self.solution = solution
        self._tableau: Tableau | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Updater, (self.solution,)

    def prepare(self) -> Tableau | None:
        """The tableau, made on first need. A machine with no rows has none."""
        base = self.solution
        if self._tableau is None and len(base.beta):
            margin = MarginSet.among(base, np.flatnonzero(base.free))
            self._tableau = Tableau(base, margin, base.excess, min(4 * len(margin.points) + 96, _MOST_WATCHED))
        return self._tableau

    def matters(self, outputs: Floats, sides: Floats | float) -> Bools:
        """Whether rows with these outputs and signed bounds can affect the machine. A zero stands for no row."""
        # Where the bias is not unique, any row may narrow its range and so move its middle.
        clear = 1 + ON_THE_MARGIN if self.solution.has_unique_bias else _NEVER_CLEAR
        return sides * outputs < clear * np.abs(sides)

    def with_row(self, probe: Probes, side: float, gram: Gram) -> "Updater":
        """After adding the single row of `probe`, which `gram` includes."""
        outputs, nothing = self.solution.outputs(probe), np.zeros(1)
        if self.matters(outputs, side)[0]:
            return Updater(self.update(probe, nothing, side).solution(0, gram))
        plus, minus = self._bounds_after(probe.point, nothing, side)
        updated = replace(Updated.unchanged(self.solution), probes=probe, plus=plus, minus=minus)
        updated.f[0, -1] = outputs[0]
        successor = Updater(updated.solution(0, gram))
        # Nothing has moved, so the tableau still holds, unless it knows this point's old bounds.
        if self._tableau is not None and probe.point[0] not in self._tableau.points:
            successor._tableau = self._tableau
        return successor

    def update(self, probes: Probes, removed: Floats, added: float) -> Updated:
        """For each probe on its own, the optimum once its point loses a row and gains one, given as signed bounds."""
        plus, minus = self._bounds_after(probes.point, removed, added)
        return self._update(self.prepare(), probes, plus, minus, retries=0)

    def _bounds_after(self, point: Ints, removed: Floats, added: float) -> tuple[Floats, Floats]:
        plus, minus = np.empty(len(point)), np.empty(len(point))
        _change_bounds(self.solution.with_room, point, removed, float(added), plus, minus)
        return plus, minus

    def _update(self, tableau: Tableau | None, probes: Probes, plus: Floats, minus: Floats, retries: int) -> Updated:
        shape = len(plus), len(self.solution.beta) + 1
        updated = Updated(self.solution, probes, plus, minus, np.zeros(shape), np.zeros(shape))
        failed = self._follow(tableau, updated) if tableau else np.arange(len(plus))
        if not len(failed):
            return updated
        if tableau and retries < _MOST_RETRIES and (better := self._tableau_for(updated.f[failed], tableau, retries)):
            again = self._update(better, probes[failed], plus[failed], minus[failed], retries + 1)
            updated.beta[failed], updated.f[failed] = again.beta, again.f
        else:
            for trial in failed:
                self._finish(updated, trial)
        return updated

    def _tableau_for(self, f: Floats, tried: Tableau, retries: int) -> Tableau | None:
        """One that watches the points passed on the way to the outputs `f`, unless `tried` watched them all."""
        base = self.solution
        lowest, highest = base.limits
        excess = np.fmax(base.excess, np.fmax(lowest - f[:, :-1], f[:, :-1] - highest).max(axis=0))
        passed = excess > 0
        if np.count_nonzero(passed) == np.count_nonzero(passed[tried.points]):
            return None
        if retries:
            excess[tried.points] = np.inf
        n_others = 2 * np.count_nonzero(passed) + 64 + (len(tried.points) if retries else 0)
        return Tableau(base, tried.margin, excess, min(int(n_others), _MOST_WATCHED_ON_RETRY))

    def _follow(self, tableau: Tableau, updated: Updated) -> Ints:
        """Fill `updated` with the ends of the paths, and return the trials in which those are not optimal."""
        base, probes, beta, f, watched = self.solution, updated.probes, updated.beta, updated.f, tableau.points
        padded, violation = base.with_room, np.empty(len(beta))
        reached = tableau.follow(probes, padded[2][probes.point], base.outputs(probes), updated.plus, updated.minus)
        # The outputs come from the kernel itself, so the check owes nothing to the tableau.
        changes = np.empty((len(beta), len(watched)))
        _spread(padded, base.bias, probes.kernel, probes.diagonal, probes.point, watched, reached, beta, f, changes)
        base.gram.add_weighted_rows(f, changes, watched)
        centre_biases(beta, f, padded[0], padded[1], probes.point, updated.plus, updated.minus, base.near, violation)
        return (~(violation <= base.tolerance)).nonzero()[0]

    def _finish(self, updated: Updated, trial: int) -> None:
        """Hand a trial to the general solver: from where its path ended or, if that is out of bounds, from near by."""
        gram = self.solution.gram.including(updated.probes[trial : trial + 1])
        start = updated.solution(trial, gram)
        if not len(self.solution.beta) or not start.feasible:
            beta = np.clip(self.solution.with_room[2, : len(gram)], -start.minus, start.plus)
            heavier = beta * beta.sum() > 0
            if heavier.any():
                beta[heavier] *= 1.0 - beta.sum() / beta[heavier].sum()
            f = np.zeros(len(gram))
            gram.add_weighted_rows(f[None], beta[None], np.arange(len(gram)))
            start = DualSolution(gram, start.plus, start.minus, beta, f)
        solution = finish(start)
        updated.beta[trial, : len(gram)], updated.f[trial, : len(gram)] = solution.beta, solution.f


@compiled
def _change_bounds(base: Floats, point: Ints, removed: Floats, added: float, plus: Floats, minus: Floats) -> None:
    """The bounds of each point of `base`, a solution `with_room`, once it has lost one row and gained another."""
    for t in range(len(point)):
        for side in range(2):
            sign, before = 1.0 - 2.0 * side, base[side, point[t]]
            left = before - sign * removed[t] if sign * removed[t] > 0.0 else before
            # A side that has lost its last row must have no bound at all, not a rounding error.
            left = left if left > 1e-12 * before else 0.0
            (minus if side else plus)[t] = left + sign * added if sign * added > 0.0 else left


@compiled
def _spread(
    base: Floats,
    bias: float,
    kernel: Floats,
    diagonal: Floats,
    point: Ints,
    watched: Ints,
    reached: Floats,
    beta: Floats,
    f: Floats,
    changes: Floats,
) -> None:
    """From the coefficients `reached`, by position, to those of all points.

    The points' outputs still lack the effect of the watched points' `changes`. A new point's output is complete.
    """
    n, width = kernel.shape[1], len(watched)
    for t in range(len(point)):
        for i in range(n + 1):
            beta[t, i] = base[2, i]
        beta[t, point[t]] = reached[t, width]
        own_change = reached[t, width] - base[2, point[t]]
        for q in range(width):
            at = np.uintp(watched[q])
            beta[t, at], changes[t, q] = reached[t, q], reached[t, q] - base[2, at]
            own_change = 0.0 if watched[q] == point[t] else own_change
        own_output = bias + beta[t, n] * diagonal[t]
        for i in range(n):
            f[t, i] = base[3, i] + own_change * kernel[t, i]
            own_output += beta[t, i] * kernel[t, i]
        f[t, n] = own_output
