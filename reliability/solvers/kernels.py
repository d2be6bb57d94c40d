"""The linear, polynomial and RBF kernels, with scikit-learn's meaning of each setting."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats
from reliability.solvers.loops import compiled

KERNELS = ("linear", "poly", "rbf")
_CACHED_VALUES = 1 << 15
"""The passes over a kernel matrix are made on this many values at a time, which stay in the cache."""
_LARGEST_NORM = float(np.finfo(float).max) / 2


@dataclass(frozen=True)
class Kernel:
    """linear: x·z; poly: (gamma x·z + coef0) ** degree; rbf: exp(−gamma |x − z|²)."""

    name: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def matrix(self, A: Floats, B: Floats, right_norms: Floats | None = None) -> Floats:
        """The kernel between each row of A and each row of B, whose `squared_norms` may be given if they are known."""
        # The copy keeps NumPy from its symmetric product, which is slower here when A is B.
        products = A @ B.T if A is not B else A @ B.T.copy()
        left_norms, right_norms = squared_norms(A), squared_norms(B) if right_norms is None else right_norms
        step = _CACHED_VALUES // max(len(B), 1) + 1
        # In place throughout: a Gram matrix is the largest array the product makes.
        for start in range(0, len(A), step):
            part = products[start : start + step]
            if self.name == "rbf":
                _to_exponents(part, left_norms[start : start + step], right_norms, float(self.gamma))
                np.exp(part, out=part)
            elif self.name == "poly":
                self._to_polynomial(part)
        return products

    def diagonal(self, A: Floats) -> Floats:
        """The kernel between each row of A and itself. It is not finite for a row too large to compute with."""
        norms = squared_norms(A)
        if self.name == "rbf":
            return np.where(norms < _LARGEST_NORM, 1.0, np.nan)
        return self._to_polynomial(norms) if self.name == "poly" else norms

    def _to_polynomial(self, products: Floats) -> Floats:
        products *= self.gamma
        products += self.coef0
        # Repeated products are many times as fast as a general power.
        base = products.copy()
        for _ in range(self.degree - 1):
            products *= base
        return products


def squared_norms(A: Floats) -> Floats:
    return np.vecdot(A, A)


@compiled
def _to_exponents(products: Floats, left_norms: Floats, right_norms: Floats, gamma: float) -> None:
    """Replace each x·z by −gamma |x − z|²."""
    for i in range(len(left_norms)):
        for j in range(len(right_norms)):
            minus_distance = 2.0 * products[i, j] - left_norms[i] - right_norms[j]
            products[i, j] = 0.0 if minus_distance > 0.0 else gamma * minus_distance
