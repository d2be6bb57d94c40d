"""One machine's coefficients and outputs, and how near to optimal they are."""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property

from reliability.arrays import Bools, Floats, Ints
from reliability.solvers.svm.gram import Gram, Probes
from reliability.solvers.svm.staircase import centre_biases, fill_limits

TOLERANCE = 1e-8
"""The largest violation of the optimality conditions that is accepted, in units of the output."""
ON_THE_MARGIN = 1e-6
"""An output this close to ±1 may be on the margin."""


@dataclass(frozen=True, eq=False)
class DualSolution:
    """Coefficients that sum to zero, with their outputs. `staircase` explains the terms."""

    gram: Gram
    plus: Floats
    minus: Floats
    beta: Floats
    f: Floats

    @cached_property
    def near(self) -> float:
        """How close to a corner a coefficient must be to count as on it."""
        usual = min(float((self.plus + self.minus).max(initial=0.0)) or 1.0, 1.0 / self.gram.scale)
        return 1e-11 * max(float(np.abs(self.beta).max(initial=0.0)), usual)

    @cached_property
    def tolerance(self) -> float:
        """`TOLERANCE`, and the rounding error of an output where the kernel's values are large."""
        return TOLERANCE + 1e-14 * self.gram.scale * float(np.abs(self.beta).sum())

    @property
    def flat(self) -> float:
        """The squared distance in feature space that cannot be told from zero."""
        return 1e-14 * self.gram.scale

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        """The lowest and highest output that each point's coefficient allows."""
        lowest, highest = np.empty((2, len(self.beta)))
        fill_limits(self.beta, self.plus, self.minus, self.near, lowest, highest)
        return lowest, highest

    @cached_property
    def free(self) -> Bools:
        """The points strictly between two corners. Any one of them fixes the bias."""
        return self.limits[0] == self.limits[1]

    @cached_property
    def excess(self) -> Floats:
        """How far each output is outside its limits; negative inside them."""
        return np.maximum(self.limits[0] - self.f, self.f - self.limits[1])

    @cached_property
    def violation(self) -> float:
        """The width by which the conditions fail at the best bias; negative where the bias is not unique."""
        return float((self.limits[0] - self.f).max() + (self.f - self.limits[1]).max())

    @property
    def feasible(self) -> bool:
        """Whether the coefficients are within their bounds and sum to zero."""
        return bool(np.all(self.excess < np.inf) and abs(self.beta.sum()) <= 100 * self.near)

    @cached_property
    def bias(self) -> float:
        if not len(self.f):
            return 0.0
        return float(self.f[0] - self.gram.probe_points(np.zeros(1, dtype=np.intp)).kernel[0] @ self.beta)

    @cached_property
    def with_room(self) -> Floats:
        """The rows plus, minus, beta and f, with a last column of zeros that stands for a new point."""
        padded = np.zeros((4, len(self.beta) + 1))
        padded[:, :-1] = self.plus, self.minus, self.beta, self.f
        return padded

    @cached_property
    def has_unique_bias(self) -> bool:
        return bool(self.free.any())

    def outputs(self, probes: Probes) -> Floats:
        return probes.kernel @ self.beta + self.bias

    def moved(self, points: Ints, beta: Floats) -> "DualSolution":
        """With new coefficients for some points, and the bias centred."""
        f = self.f.copy()
        self.gram.add_weighted_rows(f[None], (beta - self.beta[points])[None], points)
        coefficients = self.beta.copy()
        coefficients[points] = beta
        moved = DualSolution(self.gram, self.plus, self.minus, coefficients, f)
        nobody, unused = np.array([-1]), np.empty(1)
        centre_biases(coefficients[None], f[None], self.plus, self.minus, nobody, unused, unused, moved.near, unused)
        return moved
