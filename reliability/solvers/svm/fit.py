"""The general solver: minimal optimisation finds the margin set roughly, and paths then make the solution exact."""

import numpy as np

from reliability.arrays import Floats
from reliability.errors import InputError
from reliability.solvers.svm.gram import Gram
from reliability.solvers.svm.solution import DualSolution
from reliability.solvers.svm.staircase import minimise_pairs
from reliability.solvers.svm.tableau import MarginSet, Tableau

_WORKING_SET = 1000
_ROUGH = 1e-3
_MOST_ROUNDS = 40
_USABLE = 1e-3
"""libsvm's default tolerance. Rounding may stop the solver short of its own, but never short of this."""


def solve(gram: Gram, plus: Floats, minus: Floats) -> DualSolution:
    """The optimal machine, from nothing."""
    return finish(DualSolution(gram, plus, minus, np.zeros(len(gram)), np.zeros(len(gram))))


def finish(solution: DualSolution) -> DualSolution:
    """The optimal machine, from any coefficients that are within their bounds."""
    if not len(solution.beta):
        return solution
    best = solution = solution.moved(np.arange(0), np.empty(0))
    for attempt in range(_MOST_ROUNDS):
        if solution.violation <= solution.tolerance / 2:
            return solution
        solution = _approach(solution, _ROUGH / 4**attempt)
        if solution.free.sum() > _WORKING_SET:
            # So large a margin set is dear to factorise, and means a narrow kernel, on which pairs converge fast.
            solution = _approach(solution, 0.0)
        if solution.violation > solution.tolerance / 2:
            solution = _polish(solution, attempt)
        best = min(best, solution, key=lambda candidate: candidate.violation)
    if not best.violation <= _USABLE:
        raise InputError("The SVM cannot be solved accurately with these settings. Scale the features, or lower C.")
    return best


def _approach(solution: DualSolution, tolerance: float) -> DualSolution:
    """Minimal optimisation on the worst violators, a working set at a time, so that no whole kernel is needed."""
    n = len(solution.beta)
    whole = n <= 2 * _WORKING_SET
    tolerance = max(tolerance, solution.tolerance / 4)
    for _ in range(1 if whole else 10 * n // _WORKING_SET):
        violation = solution.violation
        if violation <= tolerance:
            break
        lowest, highest = solution.limits
        points = np.arange(n)
        if not whole:
            half = _WORKING_SET // 2
            too_low, too_high = solution.f - lowest, highest - solution.f
            points = np.union1d(np.argpartition(too_low, half)[:half], np.argpartition(too_high, half)[:half])
        gram, beta = solution.gram, solution.beta[points]
        minimise_pairs(
            gram.stored if whole and gram.stored is not None else gram.block(points),
            beta,
            solution.f[points],
            solution.plus[points],
            solution.minus[points],
            lowest[points],
            highest[points],
            gram.diagonal[points],
            np.empty(len(points)),
            solution.near,
            solution.flat,
            tolerance if whole else max(tolerance, violation / 10),
            20 * len(points),
        )
        solution = solution.moved(points, beta)
    return solution


def _polish(solution: DualSolution, attempt: int) -> DualSolution:
    solution, margin = _level_margin(solution)
    if solution.violation <= solution.tolerance / 2:
        return solution
    # The violators are counted at the bias that puts the margin set on its margin.
    if solution.free[margin.points[0]]:
        shift = (solution.limits[0] - solution.f)[margin.points[0]]
        solution = DualSolution(solution.gram, solution.plus, solution.minus, solution.beta, solution.f + shift)
    else:
        lowest, f = solution.limits[0], solution.f
        margin = MarginSet.among(solution, (lowest - f).argmax(axis=0, keepdims=True))
        solution = DualSolution(solution.gram, solution.plus, solution.minus, solution.beta, f + (lowest - f).max())
    n_violators = int((solution.excess > solution.tolerance / 10).sum())
    tableau = Tableau(solution, margin, solution.excess, min(2 * n_violators + 64 * (attempt + 1), 3 * _WORKING_SET))
    repaired = solution.moved(tableau.points, tableau.repair())
    return repaired if repaired.feasible else solution


def _level_margin(solution: DualSolution) -> tuple[DualSolution, MarginSet]:
    """Put as many free points exactly on their margins as can get there without passing a corner."""
    candidates = np.flatnonzero(solution.free)
    while True:
        margin = MarginSet.among(solution, candidates)
        if not len(candidates):
            return solution, margin
        points = margin.points
        side, plus, minus = solution.limits[0][points], solution.plus[points], solution.minus[points]
        beta = solution.beta[points] + margin.solve((side - solution.f[points])[None], -solution.beta.sum())[0, :-1]
        alpha = np.where(side > 0, beta + minus, plus - beta)
        inside = (alpha > solution.near) & (alpha < np.where(side > 0, plus, minus) - solution.near)
        if inside.all():
            return solution.moved(points, beta), margin
        candidates = points[inside]
