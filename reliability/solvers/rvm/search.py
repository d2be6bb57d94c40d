"""The search for relevance vectors: sweep the candidates, settle the promising ones with the active, and repeat."""

import numpy as np
from scipy.linalg import lapack

from reliability.arrays import Floats, Ints
from reliability.solvers.rvm import rows as passes
from reliability.solvers.rvm import steps
from reliability.solvers.rvm.design import Design

_MAX_ROUNDS = 3000
"""Renewals of the Laplace approximation in one fit. An ordinary fit takes under a hundred."""
_ROUGH_ROUNDS = 300
_ROUGH = 0.3
"""The tolerance in the first rounds, while a candidate with Q²/S above `_CLEARLY_WANTED` is waiting."""
_CLEARLY_WANTED = 1.5
_PROMISING = 0.7
"""A candidate with Q²/S above this may pass 1 as the others settle, so it joins the working set."""
_ENTERING = 48
_SHORTLIST = 128
_ROUNDING = 1e-13
"""A basis that varies by less than this share of its offset is a constant with rounding noise."""


class Search:
    """The changing state of one fit. Entry 0 of `variances` and `weights` is the bias; the rest follow `active`."""

    def __init__(
        self, design: Design, positives: Floats, active: Ints, variances: Floats, weights: Floats, barred: Ints
    ) -> None:
        self.active, self.variances, self.weights = active, variances, weights
        self._design = design
        self._counts = np.bincount(design.row_of).astype(float)
        self._positives = positives
        self._deletions = np.zeros(len(design.bases))
        self._deletions[barred] = steps.MAX_DELETIONS
        self._sparsity = np.full(len(design.bases), np.inf)
        self._noise = (_ROUNDING * design.offsets) ** 2
        self._rounds_left = _MAX_ROUNDS

    @property
    def barred(self) -> Ints:
        return (self._deletions >= steps.MAX_DELETIONS).nonzero()[0]

    def run(self, tolerance: float) -> bool:
        """Search to a stationary point. False if the rounds ran out first."""
        every = np.arange(len(self._design.bases))
        entering, precise, swept_all = every[:0], True, False
        while True:
            allowed = tolerance if precise else _ROUGH
            # With half the tolerance to spare, rounding cannot make the sweep disagree for long.
            rounds = self._settle(entering, 0.5 * allowed)
            if not self._rounds_left:
                return False
            if precise and swept_all and rounds == 1:
                return True  # On a closer look, the best candidates of the last sweep gain nothing.
            chosen = self._shortlist() if len(entering) and len(every) > 4 * _SHORTLIST else every
            ratios = self._ratios(chosen)
            if chosen is not every and ratios.max() <= 1 + allowed:
                chosen, ratios = every, self._ratios(every)
            if precise and ratios.max() <= 1 + tolerance:
                return True
            swept_all = chosen is every
            precise = (swept_all and ratios.max() < _CLEARLY_WANTED) or _MAX_ROUNDS - self._rounds_left > _ROUGH_ROUNDS
            promising = ratios > _PROMISING
            entering = chosen[promising][_largest(ratios[promising], max(_ENTERING, len(self.active) // 2))]

    def _shortlist(self) -> Ints:
        """The best candidates by the current Q, which is cheap, and the last S that was computed, which is not."""
        return _largest((self._design.bases @ self._probes[-1]) ** 2 / self._sparsity, _SHORTLIST)

    def _settle(self, entering: Ints, tolerance: float) -> int:
        working = np.concatenate([self.active, entering])
        bases = np.empty((len(working) + 1, len(self._counts)))
        bases[0], bases[1:] = 1.0, self._design.bases[working]
        variances, weights, deletions = np.zeros((3, len(bases)))
        variances[: len(self.variances)], weights[: len(self.weights)] = self.variances, self.weights
        deletions[1:] = self._deletions[working]
        rounds = steps.settle(
            bases, self._counts, self._positives, variances, weights, deletions, tolerance, self._rounds_left
        )
        self._rounds_left -= rounds
        self._deletions[working] = deletions[1:]
        kept = variances > 0
        self.active, self.variances, self.weights = working[kept[1:]], variances[kept], weights[kept]
        if self._rounds_left:
            self._approximate(bases[kept])
        return rounds

    def _approximate(self, bases: Floats) -> None:
        """The Laplace approximation, as vectors whose products with a candidate give its S and Q."""
        self._curvature, self._probes = np.empty(len(self._counts)), np.empty((len(bases) + 1, len(self._counts)))
        passes.linearise(self.weights @ bases, self._counts, self._positives, self._curvature, self._probes[-1])
        weighted = bases * self._curvature
        precision = weighted @ bases.T
        precision.ravel()[:: len(bases) + 1] += 1 / self.variances
        # NumPy's own wrappers take several times as long as the work on so small a matrix.
        factor, failed = lapack.dpotrf(precision.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The weights' posterior precision is not positive definite.")
        np.matmul(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0], weighted, out=self._probes[:-1])

    def _ratios(self, chosen: Ints) -> Floats:
        """Q²/S of each chosen candidate, or 0 if it cannot be added. Adding gains the more, the further above 1."""
        bases, products = self._design.bases, np.empty((len(chosen), len(self._probes)))
        passes.inner_products(bases, chosen, self._probes, products, False)
        passes.fill_sparsity(bases, chosen, self._curvature, products, 2 * steps.ALIGNED, self._noise, self._sparsity)
        self._sparsity[self.barred] = np.inf
        self._sparsity[self.active] = np.inf
        return products[:, -1] ** 2 / self._sparsity[chosen]


def _largest(ratios: Floats, count: int) -> Ints:
    """Their places, largest first. Ratios that differ only by rounding keep their order."""
    return (-np.log1p(ratios).astype(np.float32)).argsort(kind="stable")[:count]
