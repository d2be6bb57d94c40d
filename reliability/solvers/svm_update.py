"""Exact updates of a solved machine. Adding, removing and relabelling a row all just change one point's bounds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.solvers.gram import Gram, Probes
from reliability.solvers.svm_fit import finish
from reliability.solvers.svm_solution import Solution
from reliability.solvers.svm_staircase import centre_biases, fill_scores
from reliability.solvers.svm_tableau import MarginSet, Tableau

_CLEAR_OF_MARGIN = 1e-6
_MOST_WATCHED = 6000


@dataclass(frozen=True, eq=False)
class Updated:
    """A batch of optimal solutions, each with other bounds at one point. The last column is for a new point."""

    base: Solution
    point: Ints
    plus: Floats
    minus: Floats
    beta: Floats
    """(m, points + 1)"""
    f: Floats
    """(m, points + 1)"""

    @property
    def own_outputs(self) -> Floats:
        return self.f[np.arange(len(self.f)), self.point]

    def solution(self, trial: int, gram: Gram) -> Solution:
        """One of the batch. `gram` includes its point."""
        n = len(gram)
        plus, minus = np.append(self.base.plus, 0.0), np.append(self.base.minus, 0.0)
        plus[self.point[trial]], minus[self.point[trial]] = self.plus[trial], self.minus[trial]
        return Solution(gram, plus[:n], minus[:n], self.beta[trial, :n].copy(), self.f[trial, :n].copy())

    def scores(self, points: Ints, signs: Floats, own_sign: float, alpha_scale: float, margin_scale: float) -> Floats:
        """alpha_scale × α / bound + margin_scale × (1 − y·f) for rows at `points`, and last for the changed point's."""
        scores = np.empty((len(self.f), len(points) + 1))
        bounds = np.append(self.base.plus, 0.0), np.append(self.base.minus, 0.0), self.point, self.plus, self.minus
        rows = np.append(points, 0), np.append(signs, own_sign)
        fill_scores(self.beta, self.f, *bounds, *rows, float(alpha_scale), margin_scale, scores)
        return scores


class Updater:
    """A solution, and the tableaux that its updates have needed so far. Safe to share between threads."""

    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self._tableaux: dict[int, Tableau] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Updater, (self.solution,)

    @property
    def unchanged(self) -> Updated:
        base, nothing = self.solution, np.zeros(1)
        beta, f = np.append(base.beta, 0.0)[None], np.append(base.f, 0.0)[None]
        return Updated(base, np.array([len(base.f)]), nothing, nothing, beta, f)

    def matters(self, outputs: Floats, sides: Floats | float) -> Bools:
        """Whether a row with these signed bounds can affect the machine. Zero stands for no row."""
        if not self.solution.free.any():
            # Any row may narrow the range of the bias, and so move its middle.
            return np.broadcast_to(np.not_equal(sides, 0), outputs.shape)
        return (sides != 0) & (np.sign(sides) * outputs <= 1 + _CLEAR_OF_MARGIN)

    def with_row(self, probe: Probes, side: float, gram: Gram) -> "Updater":
        """After adding the single row of `probe`, which `gram` includes."""
        outputs, nothing = self.solution.outputs(probe), np.zeros(1)
        if self.matters(outputs, side)[0]:
            return Updater(self.update(probe, nothing, side).solution(0, gram))
        plus, minus = self._bounds_after(probe.point, nothing, side)
        updated = replace(self.unchanged, point=probe.point, plus=plus, minus=minus)
        updated.f[0, -1] = outputs[0]
        successor = Updater(updated.solution(0, gram))
        successor._tableaux = dict(self._tableaux)
        return successor

    def update(self, probes: Probes, removed: Floats, added: float) -> Updated:
        """For each probe on its own, the optimum once its point loses a row and gains one, given as signed bounds."""
        base = self.solution
        plus, minus = self._bounds_after(probes.point, removed, added)
        outputs = base.outputs(probes)
        shape = len(outputs), len(base.beta) + 1
        updated = Updated(base, probes.point, plus, minus, np.empty(shape), np.empty(shape))
        pending = np.arange(len(outputs))
        for tableau in self._widening_tableaux():
            if len(pending) == len(outputs):
                pending = self._follow(tableau, probes, outputs, updated)
            else:
                shape = len(pending), shape[1]
                some = Updated(
                    base, probes.point[pending], plus[pending], minus[pending], np.empty(shape), np.empty(shape)
                )
                failed = self._follow(tableau, probes[pending], outputs[pending], some)
                updated.beta[pending], updated.f[pending] = some.beta, some.f
                pending = pending[failed]
            if not len(pending):
                break
        for trial in pending:
            self._finish(probes[trial : trial + 1], updated, trial)
        return updated

    def _bounds_after(self, point: Ints, removed: Floats, added: float) -> tuple[Floats, Floats]:
        def after(bounds: Floats, sign: float) -> Floats:
            before = np.append(bounds, 0.0)[point]
            left = before - np.maximum(sign * removed, 0.0)
            # A side that has lost its last row must have no bound at all, not a rounding error.
            return np.where(left > 1e-12 * before, left, 0.0) + max(sign * added, 0.0)

        return after(self.solution.plus, 1.0), after(self.solution.minus, -1.0)

    def _widening_tableaux(self) -> Iterator[Tableau]:
        solution = self.solution
        if not len(solution.beta):
            return
        for level in count():
            if level not in self._tableaux:
                margin = self._tableaux[0].margin if level else MarginSet.among(solution, np.flatnonzero(solution.free))
                self._tableaux[level] = Tableau(solution, margin, (2 * len(margin.points) + 128) * 2**level)
            tableau = self._tableaux[level]
            yield tableau
            if len(tableau.points) == len(solution.beta) or 2 * len(tableau.points) > _MOST_WATCHED:
                return

    def _follow(self, tableau: Tableau, probes: Probes, outputs: Floats, updated: Updated) -> Ints:
        """Fill `updated` with the ends of the paths, and return the trials in which those are not optimal."""
        base, beta, f = self.solution, updated.beta, updated.f
        reached = tableau.follow(base, probes, outputs, updated.plus, updated.minus)
        trials, watched = np.arange(len(outputs)), tableau.points
        beta[:, :-1], beta[:, -1] = base.beta, 0.0
        outside = ~np.isin(probes.point, watched, kind="table")
        own_change = (reached[:, -1] - beta[trials, probes.point]) * outside
        beta[trials, probes.point] = reached[:, -1]
        beta[:, watched] = reached[:, :-1]

        # The outputs come from the kernel itself, so the check owes nothing to the tableau.
        changes = reached[:, :-1] - base.beta[watched]
        np.multiply(probes.kernel, own_change[:, None], out=f[:, :-1])
        f[:, :-1] += base.gram.weighted_rows(changes, watched)
        f[:, :-1] += base.f
        f[:, -1] = outputs + own_change * probes.diagonal + np.einsum("ij,ij->i", changes, probes.kernel[:, watched])
        violation = np.empty(len(trials))
        plus, minus = np.append(base.plus, 0.0), np.append(base.minus, 0.0)
        centre_biases(beta, f, plus, minus, probes.point, updated.plus, updated.minus, base.near, violation)
        return np.flatnonzero(~(violation <= base.tolerance))

    def _finish(self, probe: Probes, updated: Updated, trial: int) -> None:
        """Hand a trial to the general solver: from where its path ended or, if that is out of bounds, from near by."""
        gram = self.solution.gram.including(probe)
        start = updated.solution(trial, gram)
        if not len(self.solution.beta) or not start.feasible:
            beta = np.clip(np.append(self.solution.beta, 0.0)[: len(gram)], -start.minus, start.plus)
            heavier = beta * beta.sum() > 0
            if heavier.any():
                beta[heavier] *= 1.0 - beta.sum() / beta[heavier].sum()
            f = gram.weighted_rows(beta, np.arange(len(gram)))
            start = Solution(gram, start.plus, start.minus, beta, f)
        solution = finish(start)
        updated.beta[trial, : len(gram)], updated.f[trial, : len(gram)] = solution.beta, solution.f
