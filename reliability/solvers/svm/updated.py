"""The results of a batch of updates, and the conformal scores read from them."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.solvers.svm.gram import Gram, Probes
from reliability.solvers.svm.solution import ON_THE_MARGIN, DualSolution
from reliability.solvers.svm.staircase import fill_scores
from reliability.solvers.svm.tableau import independent


@dataclass(frozen=True, eq=False)
class Updated:
    """Optimal solutions, one for each probe, in which its point has the bounds `plus` and `minus`."""

    base: DualSolution
    probes: Probes
    plus: Floats
    minus: Floats
    beta: Floats
    """(m, points + 1). The last column is for a probe that equals no point."""
    f: Floats
    """(m, points + 1)"""

    @classmethod
    def unchanged(cls, base: DualSolution) -> "Updated":
        """The solution itself, as a batch of one whose probe has no bounds."""
        n, zero = len(base.f), np.zeros(1)
        nobody = Probes(np.zeros((1, base.gram.points.shape[1])), np.zeros((1, n)), zero, np.array([n]))
        beta, f = base.with_room[2:, None].copy()
        return cls(base, nobody, zero, zero, beta, f)

    @property
    def own_outputs(self) -> Floats:
        return self.f[np.arange(len(self.f)), self.probes.point]

    def solution(self, trial: int, gram: Gram) -> DualSolution:
        """One of the batch. `gram` includes its probe."""
        n = len(gram)
        plus, minus = self._bounds(trial)
        return DualSolution(gram, plus[:n], minus[:n], self.beta[trial, :n].copy(), self.f[trial, :n].copy())

    def scores(self, points: Ints, signs: Floats, own_sign: float, alpha_scale: float, margin_scale: float) -> Floats:
        """alpha_scale × α / bound + margin_scale × (1 − y·f), for rows at `points` and last for the probe's own row.

        Where the points on the margins are dependent in feature space, many α give the same machine. Their rows
        then tie at half their bounds: any one choice would depend on the path, and so single out the probe.
        """
        scores = np.empty((len(self.f), len(points) + 1))
        bounds = self.base.with_room[0], self.base.with_room[1], self.probes.point, self.plus, self.minus
        fill_scores(self.beta, self.f, *bounds, points, signs, own_sign, alpha_scale, margin_scale, scores)
        # An RBF kernel makes any distinct points independent.
        if self.base.gram.kernel.name != "rbf":
            for trial, f in enumerate(self.f):
                if self._margin_is_dependent(trial):
                    margins = np.append(signs * f[points], own_sign * f[self.probes.point[trial]])
                    scores[trial, np.abs(margins - 1) < ON_THE_MARGIN] = alpha_scale / 2
        return scores

    def _bounds(self, trial: int) -> Floats:
        bounds = self.base.with_room[:2].copy()
        bounds[:, self.probes.point[trial]] = self.plus[trial], self.minus[trial]
        return bounds

    def _margin_is_dependent(self, trial: int) -> bool:
        gram, f = self.base.gram, self.f[trial]
        plus, minus = self._bounds(trial)
        on_margin = (np.abs(np.abs(f) - 1) < ON_THE_MARGIN) & (np.where(f > 0, plus, minus) > 0)
        points = np.flatnonzero(on_margin[:-1])
        if not len(points):
            return False
        kernel = gram.block(points)
        if on_margin[-1]:
            row = self.probes.kernel[trial, points]
            kernel = np.vstack([np.column_stack([kernel, row]), np.append(row, self.probes.diagonal[trial])])
        return len(independent(kernel, gram.scale)) < len(kernel)
