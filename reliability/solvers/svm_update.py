"""Exact updates of a solved machine. Adding, removing and relabelling a row all just change one point's bounds."""

from dataclasses import replace
from typing import Any

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.solvers.gram import Gram, Probes
from reliability.solvers.svm_fit import finish
from reliability.solvers.svm_solution import ON_THE_MARGIN, Solution
from reliability.solvers.svm_staircase import centre_biases
from reliability.solvers.svm_tableau import MarginSet, Tableau
from reliability.solvers.svm_updated import Updated

_MOST_WATCHED = 5000
"""Points off the margin in the widest tableau. A path that needs more goes to the general solver."""
_SIGNS = np.array([[1.0], [-1.0]])


class Updater:
    """A solution, and the tableaux that its updates have needed so far. Safe to share between threads."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self._tableaux: dict[int, Tableau] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Updater, (self.solution,)

    def prepare(self) -> "Updater":
        """Make the first tableau now, so that the first patient waits no longer than the rest."""
        if len(self.solution.beta):
            self._tableau(0)
        return self

    def matters(self, outputs: Floats, sides: Floats | float) -> Bools:
        """Whether rows with these outputs and signed bounds can affect the machine. A zero stands for no row."""
        # Where the bias is not unique, any row may narrow its range and so move its middle.
        clear = 1 + ON_THE_MARGIN if self.solution.has_unique_bias else np.inf
        return (sides != 0) & (np.sign(sides) * outputs < clear)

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
        tableau = self._tableaux.get(0)
        if tableau is not None and probe.point[0] not in tableau.points:
            successor._tableaux[0] = tableau
        return successor

    def update(self, probes: Probes, removed: Floats, added: float) -> Updated:
        """For each probe on its own, the optimum once its point loses a row and gains one, given as signed bounds."""
        return self._update(probes, *self._bounds_after(probes.point, removed, added), level=0)

    def _bounds_after(self, point: Ints, removed: Floats, added: float) -> Floats:
        before = self.solution.with_room[:2].take(point, axis=1)
        left = before - np.maximum(_SIGNS * removed, 0.0)
        # A side that has lost its last row must have no bound at all, not a rounding error.
        return left * (left > 1e-12 * before) + np.maximum(_SIGNS * added, 0.0)

    def _tableau(self, level: int) -> Tableau:
        """Each level watches twice as many points off the margin as the one before."""
        if level not in self._tableaux:
            base = self.solution
            margin = self._tableau(0).margin if level else MarginSet.among(base, np.flatnonzero(base.free))
            n_others = min((4 * len(margin.points) + 96) * 2**level, _MOST_WATCHED)
            self._tableaux[level] = Tableau(base, margin, n_others)
        return self._tableaux[level]

    def _update(self, probes: Probes, plus: Floats, minus: Floats, level: int) -> Updated:
        base = self.solution
        shape = len(plus), len(base.beta) + 1
        updated = Updated(base, probes, plus, minus, np.zeros(shape), np.zeros(shape))
        failed, can_widen = np.arange(len(plus)), False
        if len(base.beta):
            tableau = self._tableau(level)
            failed = self._follow(tableau, updated)
            can_widen = len(tableau.points) < min(len(base.beta), len(tableau.margin.points) + _MOST_WATCHED)
        if len(failed) and can_widen:
            wider = self._update(probes[failed], plus[failed], minus[failed], level + 1)
            updated.beta[failed], updated.f[failed] = wider.beta, wider.f
        else:
            for trial in failed:
                self._finish(updated, trial)
        return updated

    def _follow(self, tableau: Tableau, updated: Updated) -> Ints:
        """Fill `updated` with the ends of the paths, and return the trials in which those are not optimal."""
        base, probes, beta, f, watched = self.solution, updated.probes, updated.beta, updated.f, tableau.points
        plus, minus, base_beta, _ = base.with_room
        own_beta, outputs = base_beta[probes.point], base.outputs(probes)
        reached = tableau.follow(probes, own_beta, outputs, updated.plus, updated.minus)
        beta[:] = base_beta
        beta[np.arange(len(beta)), probes.point] = reached[:, -1]
        beta[:, watched] = reached[:, :-1]

        # The outputs come from the kernel itself, so the check owes nothing to the tableau.
        own_change = (reached[:, -1] - own_beta) * (tableau.position(probes.point) == len(watched))
        changes = reached[:, :-1] - base_beta[watched]
        np.multiply(probes.kernel, own_change[:, None], out=f[:, :-1])
        f[:, :-1] += base.f
        base.gram.add_weighted_rows(f, changes, watched)
        f[:, -1] = np.vecdot(probes.kernel, beta[:, :-1]) + beta[:, -1] * probes.diagonal + base.bias
        violation = np.empty(len(beta))
        centre_biases(beta, f, plus, minus, probes.point, updated.plus, updated.minus, base.near, violation)
        return np.flatnonzero(~(violation <= base.tolerance))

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
            start = Solution(gram, start.plus, start.minus, beta, f)
        solution = finish(start)
        updated.beta[trial, : len(gram)], updated.f[trial, : len(gram)] = solution.beta, solution.f
