"""The linear, polynomial and RBF kernels, with scikit-learn's meaning of each setting."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats

KERNELS = ("linear", "poly", "rbf")


@dataclass(frozen=True)
class Kernel:
    """linear: x·z; poly: (gamma x·z + coef0) ** degree; rbf: exp(−gamma |x − z|²)."""

    name: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def matrix(self, A: Floats, B: Floats) -> Floats:
        """The kernel between each row of A and each row of B, shape (len(A), len(B))."""
        return self._of_products(A @ B.T, _squared_norms(A)[:, None], _squared_norms(B))

    def diagonal(self, A: Floats) -> Floats:
        """The kernel between each row of A and itself."""
        norms = _squared_norms(A)
        return self._of_products(norms.copy(), norms, norms)

    def _of_products(self, products: Floats, left_norms: Floats, right_norms: Floats) -> Floats:
        # In place throughout: a Gram matrix is the largest array the product makes.
        if self.name == "poly":
            products *= self.gamma
            products += self.coef0
            products **= self.degree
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
