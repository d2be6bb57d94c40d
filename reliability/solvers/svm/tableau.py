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
from reliability.solvers.loops import compiled, gather
from reliability.solvers.svm.gram import Probes
from reliability.solvers.svm.path import Drivers, follow_paths
from reliability.solvers.svm.pivots import starting_state, workspace
from reliability.solvers.svm.solution import DualSolution

_INDEPENDENT = 1e-10
"""A point joins the margin set only this far, relative to the kernel's scale, from the span of the others."""
_REACH = 2.0
_FEW_ON_MARGIN = 48
"""With a margin set this small, following every watched point costs less than choosing among them."""


def independent(kernel: Floats, scale: float) -> Ints:
    """A largest subset of some points, given their kernel, that is affinely independent in feature space."""
    # With a constant added to the kernel, linear independence means affine independence.
    _, order, rank, _ = lapack.dpstrf((kernel + 2.0 * scale).T, tol=_INDEPENDENT * scale, overwrite_a=True)
    return np.sort(order[:rank] - 1)


@dataclass(frozen=True, eq=False)
class MarginSet:
    """At least one point, all on a margin and independent in feature space, with the factors of M."""

    points: Ints
    lu: Floats
    pivots: Ints

    @classmethod
    def among(cls, solution: DualSolution, candidates: Ints) -> "MarginSet":
        if not len(candidates):
            # The bias is not unique, so it can be moved until the nearest point is on its margin.
            candidates = solution.excess.argmax(axis=0, keepdims=True)
        kernel = solution.gram.block(candidates)
        kept = independent(kernel, solution.gram.scale)
        rank = len(kept)
        bordered = np.ones((rank + 1, rank + 1))
        bordered[:rank, :rank] = kernel if rank == len(kernel) else kernel[kept[:, None], kept]
        bordered[rank, rank] = 0.0
        lu, pivots, _ = lapack.dgetrf(bordered.T, overwrite_a=True)
        return cls(candidates[kept], lu, pivots)

    def solve(self, outputs: Floats, total: float | Floats) -> Floats:
        """For each row of `outputs`: the coefficients, summing to `total`, and then the bias, that produce it."""
        given = np.empty((len(outputs), len(self.lu)))
        given[:, :-1], given[:, -1] = outputs, total
        # SciPy renumbers the pivots in place during the call, so threads must not share them.
        return lapack.dgetrs(self.lu, self.pivots.copy(), given.T, overwrite_b=True)[0].T


class Tableau:
    """The tableau of `margin` and the `n_others` points of greatest `excess` over their limits."""

    def __init__(self, solution: DualSolution, margin: MarginSet, excess: Floats, n_others: int) -> None:
        self.margin = margin
        s = len(margin.points)
        distance = -excess
        distance[margin.points] = np.inf
        self.points = np.concatenate([margin.points, np.argsort(distance)[: min(n_others, len(distance) - s)]])
        width = len(self.points)
        self._position = np.full(len(distance) + 1, width)
        self._position[self.points] = np.arange(width)

        T = self._matrix = solution.gram.block(self.points)
        self._responses = margin.solve(T[s:, :s], 1.0)
        T[s:, s:] -= self._explained(T[s:, :s])
        T[s:, :s] = self._responses[:, :s]
        T[:s, s:] = self._responses[:, :s].T
        T[:s, :s] = margin.solve(-np.eye(s), 0.0)[:, :s]

        self._tolerances = solution.near, solution.tolerance / 10, solution.flat
        # Where the bias is not unique, paths start from the end of its range that has a point on the margin.
        lowest, highest = (limit[self.points] for limit in solution.limits)
        f = solution.f[self.points]
        self._shift = min(lowest[0] - f[0], highest[0] - f[0], key=abs)
        beta, plus, minus = (part[self.points] for part in (solution.beta, solution.plus, solution.minus))
        self._start = starting_state(s, f + self._shift, beta, plus, minus, lowest, highest, *self._tolerances[:2])

    def position(self, points: Ints) -> Ints:
        """Where each point is among those watched; past the last, if it is not."""
        return self._position.take(points, mode="clip")

    def follow(self, probes: Probes, beta: Floats, outputs: Floats, plus: Floats, minus: Floats) -> Floats:
        """The coefficients, by position, once each probe in turn has been given its new bounds."""
        width, s = len(self.points), len(self.margin.points)
        drivers = self.position(probes.point)
        (outside,) = (drivers == width).nonzero()
        on_margin, rows = np.empty((len(outside), s)), np.empty((len(drivers), width + 1))
        gather(probes.kernel, outside, self.margin.points, on_margin)
        parts = self.margin.solve(on_margin, 1.0), self._explained(on_margin)
        _fill_rows(self._matrix, self.points, drivers, probes.kernel, probes.diagonal, *parts, rows)
        reach = _REACH if s > _FEW_ON_MARGIN else np.inf
        return self._follow(Drivers(drivers, beta, outputs + self._shift, plus, minus, rows), reach)

    def repair(self) -> Floats:
        """The watched coefficients once every watched point is on its staircase."""
        width, zero = len(self.points), np.zeros(1)
        nobody = Drivers(np.array([width]), zero, zero, zero, zero, np.zeros((1, width + 1)))
        return self._follow(nobody, np.inf)[0, :-1]

    def _explained(self, on_margin: Floats) -> Floats:
        """[K_·S 1] A, given some points' kernel with the margin set."""
        explained = on_margin @ self._responses[:, :-1].T
        explained += self._responses[:, -1]
        return explained

    def _follow(self, drivers: Drivers, reach: float) -> Floats:
        beta = np.empty_like(drivers.rows)
        work = workspace(len(self.points))
        follow_paths(self._matrix, len(self.margin.points), self._start, drivers, *self._tolerances, reach, work, beta)
        return beta


@compiled
def _fill_rows(
    T: Floats,
    points: Ints,
    drivers: Ints,
    kernel: Floats,
    diagonal: Floats,
    responses: Floats,
    explained: Floats,
    rows: Floats,
) -> None:
    """Each driver's row of the tableau. `responses` and `explained` have a row for each driver from outside it."""
    width, s, outside = len(T), responses.shape[1] - 1, 0
    for t in range(len(drivers)):
        if drivers[t] < width:
            for q in range(width):
                rows[t, q] = T[drivers[t], q]
            rows[t, width] = 0.0
            continue
        own = responses[outside, s]
        for q in range(width):
            value = kernel[t, np.uintp(points[q])]
            rows[t, q] = responses[outside, q] if q < s else value - explained[outside, q - s]
            own += value * rows[t, q] if q < s else 0.0
        rows[t, width] = diagonal[t] - own
        outside += 1
