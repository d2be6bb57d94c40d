"""A solution's linear response to any small change, worked out once and used by every path that starts from it.

Let S be the margin set, N the other watched points, and M the kernel on S, bordered with ones for the bias. With
A = M⁻¹ [K_SN; 1], the changes obey

    [−Δβ_S]   [ −M⁻¹   A                  ] [Δf_S]
    [ Δf_N] = [  Aᵀ    K_NN − [K_NS 1] A  ] [Δβ_N]

and that symmetric matrix is the tableau. Only points near a margin are watched: the others rarely change set, and
the check at the end of a path finds those that should have.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from reliability.arrays import Floats, Ints
from reliability.solvers import svm_path as path
from reliability.solvers.gram import Probes
from reliability.solvers.svm_solution import Solution

_INDEPENDENT = 1e-10
"""A point joins the margin set only this far, relative to the kernel's scale, from the span of the others."""
_MOST_SWAPS = 600


@dataclass(frozen=True, eq=False)
class MarginSet:
    """At least one point, all on a margin and independent in feature space, with the factors of M."""

    points: Ints
    lu: Floats
    pivots: Ints

    @classmethod
    def among(cls, solution: Solution, candidates: Ints) -> "MarginSet":
        if not len(candidates):
            # The bias is not unique, so it can be moved until the nearest point is on its margin.
            candidates = solution.excess.argmax(keepdims=True)
        kernel = solution.gram.block(candidates)
        scale = solution.gram.scale
        # Adding a constant makes linear independence mean affine independence, which is what M needs.
        _, order, rank, _ = lapack.dpstrf((kernel + 2.0 * scale).T, tol=_INDEPENDENT * scale, overwrite_a=True)
        kept = np.sort(order[:rank] - 1)
        bordered = np.ones((rank + 1, rank + 1))
        bordered[:rank, :rank] = kernel if rank == len(kernel) else kernel[kept[:, None], kept]
        bordered[rank, rank] = 0.0
        lu, pivots, _ = lapack.dgetrf(bordered.T, overwrite_a=True)
        return cls(candidates[kept], lu, pivots)

    def solve(self, outputs: Floats, total: float | Floats) -> Floats:
        """For each row of `outputs`: the coefficients, summing to `total`, and then the bias, that produce it."""
        given = np.empty((len(outputs), len(self.lu)))
        given[:, :-1], given[:, -1] = outputs, total
        return lapack.dgetrs(self.lu, self.pivots, given.T, overwrite_b=True)[0].T


class Tableau:
    """The tableau of `margin` and the `n_others` points that are furthest past, or nearest to, their limits."""

    def __init__(self, solution: Solution, margin: MarginSet, n_others: int) -> None:
        self.margin = margin
        s = len(margin.points)
        distance = -solution.excess
        distance[margin.points] = np.inf
        n_others = min(n_others, len(distance) - s)
        self.points = np.concatenate([margin.points, np.argsort(distance)[:n_others]])

        T = self.matrix = solution.gram.block(self.points)
        self._responses = margin.solve(T[s:, :s], 1.0)
        T[s:, s:] = self._unexplained(T[s:])
        T[s:, :s] = self._responses[:, :s]
        T[:s, s:] = self._responses[:, :s].T
        T[:s, :s] = margin.solve(-np.eye(s), 0.0)[:, :s]

    def follow(self, solution: Solution, probes: Probes, outputs: Floats, plus: Floats, minus: Floats) -> Floats:
        """The watched coefficients, and last the probe's own if it is not watched, once each probe has its bounds."""
        width, s = len(self.points), len(self.margin.points)
        position = np.full(len(solution.beta) + 1, width)
        position[self.points] = np.arange(width)
        drivers = position[probes.point]
        outside = np.flatnonzero(drivers == width)

        kernel = probes.kernel[outside[:, None], self.points]
        responses = self.margin.solve(kernel[:, :s], 1.0)
        rows = np.empty((len(drivers), width + 1))
        rows[outside, :s] = responses[:, :s]
        rows[outside, s:width] = self._unexplained(kernel)
        explained = np.einsum("ij,ij->i", kernel[:, :s], responses[:, :s]) + responses[:, s]
        rows[outside, width] = probes.diagonal[outside] - explained
        own_beta = np.append(solution.beta, 0.0)[probes.point] * (drivers == width)
        return self._follow(solution, drivers[:, None], plus[:, None], minus[:, None], rows, outputs, own_beta)

    def repair(self, solution: Solution) -> Floats:
        """The watched coefficients once every watched point is on its staircase."""
        off = solution.excess[self.points] > 0.0
        off[: len(self.margin.points)] = False
        drivers = np.flatnonzero(off)[None]
        plus, minus = solution.plus[self.points[drivers]], solution.minus[self.points[drivers]]
        nothing = np.zeros((1, len(self.points) + 1))
        return self._follow(solution, drivers, plus, minus, nothing, np.zeros(1), np.zeros(1))[0, :-1]

    def _unexplained(self, kernel: Floats) -> Floats:
        s = len(self.margin.points)
        rest = kernel[:, :s] @ self._responses[:, :s].T
        rest += self._responses[:, s]
        return np.subtract(kernel[:, s:], rest, out=rest)

    def _follow(
        self,
        solution: Solution,
        drivers: Ints,
        plus: Floats,
        minus: Floats,
        rows: Floats,
        outputs: Floats,
        own_beta: Floats,
    ) -> Floats:
        width, s = len(self.points), len(self.margin.points)
        slack = solution.tolerance / 10
        start = np.zeros((path.MINUS + 1, width + 1))
        for row, values in (
            (path.MOVING, solution.f),
            (path.HELD, solution.beta),
            (path.LOW, solution.limits[0]),
            (path.HIGH, solution.limits[1]),
            (path.PLUS, solution.plus),
            (path.MINUS, solution.minus),
        ):
            start[row, :width] = values[self.points]
        start[path.LOW, width], start[path.HIGH, width], start[path.SLACK] = -np.inf, np.inf, slack
        f, lowest, highest = start[[path.MOVING, path.LOW, path.HIGH], 0]
        shift = (lowest if f - lowest < highest - f else highest) - f
        start[path.MOVING] += shift
        beta = np.empty((len(drivers), width + 1))
        beta[:, width] = own_beta
        most_swaps = min(width + 2, _MOST_SWAPS)
        path.follow_paths(
            self.matrix,
            s,
            start,
            drivers,
            plus,
            minus,
            rows,
            outputs + shift,
            solution.near,
            slack,
            solution.flat,
            np.zeros((path.WORK_ROWS, width + 1)),
            np.empty((most_swaps, most_swaps)),
            np.empty(most_swaps, dtype=np.intp),
            beta,
        )
        return beta
