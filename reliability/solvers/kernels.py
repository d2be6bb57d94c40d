"""The linear, polynomial and RBF kernels, with scikit-learn's meaning of each setting."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats

KERNELS = ("linear", "poly", "rbf")
_CACHED_VALUES = 1 << 15
"""The passes over a kernel matrix are made on this many values at a time, which stay in the cache."""


@dataclass(frozen=True)
class Kernel:
    """linear: x·z; poly: (gamma x·z + coef0) ** degree; rbf: exp(−gamma |x − z|²)."""

    name: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def matrix(self, A: Floats, B: Floats) -> Floats:
        """The kernel between each row of A and each row of B, shape (len(A), len(B))."""
        # The copy keeps NumPy from its symmetric product, which is slower here when A is B.
        products = A @ B.T if A is not B else A @ B.T.copy()
        left_norms, right_norms = _squared_norms(A)[:, None], _squared_norms(B)
        step = _CACHED_VALUES // max(len(B), 1) + 1
        for start in range(0, len(A), step):
            self._of_products(products[start : start + step], left_norms[start : start + step], right_norms)
        return products

    def diagonal(self, A: Floats) -> Floats:
        """The kernel between each row of A and itself."""
        norms = _squared_norms(A)
        return self._of_products(norms.copy(), norms, norms)

    def _of_products(self, products: Floats, left_norms: Floats, right_norms: Floats) -> Floats:
        # In place throughout: a Gram matrix is the largest array the product makes.
        if self.name == "poly":
            products *= self.gamma
            products += self.coef0
            # Repeated products are many times as fast as a general power.
            base = products.copy()
            for _ in range(self.degree - 1):
                products *= base
        elif self.name == "rbf":
            products *= 2.0
            products -= left_norms
            products -= right_norms
            np.minimum(products, 0.0, out=products)
            products *= self.gamma
            np.exp(products, out=products)
        return products


def _squared_norms(A: Floats) -> Floats:
    return np.einsum("ij,ij->i", A, A)
