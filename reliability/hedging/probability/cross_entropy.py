"""The loss that a calibration minimises, on several subsets of the patients at once."""

import numpy as np
from scipy.optimize import minimize

from reliability.arrays import Bools, Floats, Ints

_RIDGE = 1e-6
"""Keeps the minimum unique where the outputs never vary."""
_SETTLED = 1e-6
"""The gradient for each patient, under which a fit has converged."""


class CrossEntropy:
    """Of softmax(slope × input + intercept). Coefficients are (subsets, 1 + labels): the slope, then the intercepts.

    As in Platt's method the targets are softened, by half a patient a label, so that the slope stays finite when the
    inputs separate the labels.
    """

    def __init__(self, inputs: Floats, y: Ints, subsets: Bools) -> None:
        """`inputs` is (labels, patients), and `subsets` (subsets, patients)."""
        self._inputs, self._weights, same = np.ascontiguousarray(inputs), subsets.astype(float), np.eye(len(inputs))
        counts = self._weights @ same[y]
        rivals, doubt = (counts[:, None] + 1) * (1 - same), 0.5 / (counts[..., None] + 1)
        targets = (1 - doubt) * same + doubt * rivals / rivals.sum(axis=2, keepdims=True)
        totals = (counts[..., None] * targets).sum(axis=1) + _RIDGE
        by_label = np.stack([self._weights[:, y == label] @ inputs.T[y == label] for label in range(len(inputs))], 1)
        self._observed = np.column_stack([(targets * by_label).sum(axis=(1, 2)), totals])
        self.shares = totals / totals.sum(axis=1, keepdims=True)
        self.flat = np.column_stack([np.zeros(len(subsets)), np.log(self.shares)])
        """The minimum with no slope."""

    def minimum(self) -> Floats:
        """The subsets are minimised as one sum, which spares the optimiser's overhead."""
        tolerance, blocks = _SETTLED * self._inputs.shape[1], np.eye(len(self.flat))[:, None, :, None]
        result = minimize(
            self._with_gradient,
            self.flat.ravel(),
            method="trust-exact",
            jac=True,
            hess=lambda at: (blocks * self.hessians(at)[:, :, None]).reshape(at.size, at.size),
            options={"gtol": tolerance / 10, "initial_trust_radius": 30.0},
        )
        if not np.abs(result.jac).max() < tolerance:
            raise ArithmeticError("The calibration did not converge.")
        return result.x.reshape(self.flat.shape)

    def hessians(self, at: Floats) -> Floats:
        weighted, _ = self._fitted(at.reshape(self.flat.shape))
        deviations = self._inputs - (weighted * self._inputs).sum(axis=1, keepdims=True)
        moments, n_labels = weighted * deviations, len(self._inputs)
        hessians = np.empty((len(weighted), n_labels + 1, n_labels + 1))
        hessians[:, 0, 0] = (moments * deviations).sum(axis=(1, 2))
        hessians[:, 0, 1:] = hessians[:, 1:, 0] = moments.sum(axis=2)
        hessians[:, 1:, 1:] = weighted.sum(axis=2)[..., None] * np.eye(n_labels) - weighted @ weighted.mT
        return hessians + _RIDGE * np.eye(n_labels + 1)

    def _with_gradient(self, at: Floats) -> tuple[float, Floats]:
        at = at.reshape(self.flat.shape)
        weighted, normalisers = self._fitted(at)
        expected = np.column_stack([(weighted * self._inputs).sum(axis=(1, 2)), weighted.sum(axis=2)])
        moved = at - self.flat
        loss = np.vdot(self._weights, normalisers) - np.vdot(at, self._observed) + _RIDGE / 2 * np.vdot(moved, moved)
        return float(loss), (expected - self._observed + _RIDGE * moved).ravel()

    def _fitted(self, at: Floats) -> tuple[Floats, Floats]:
        """(subsets, labels, patients): the probabilities, or 0 outside the subset; and their log-normalisers."""
        logits = at[:, :1, None] * self._inputs + at[:, 1:, None]
        highest = logits.max(axis=1)
        odds = np.exp(logits - highest[:, None])
        totals = odds.sum(axis=1)
        return odds * (self._weights / totals)[:, None], highest + np.log(totals)
