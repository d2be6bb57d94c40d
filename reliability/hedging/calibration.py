"""Platt scaling: from a model's out-of-sample outputs to probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.ties import tied
from reliability.hedging.tre import class_probabilities

_NEWTON_STEPS = 100
_SETTLED = 1e-8


@dataclass(frozen=True, eq=False)
class Calibration:
    """One sigmoid for each label. No slope is negative, so a higher output never lowers the risk."""

    slopes: Floats
    intercepts: Floats

    def probabilities(self, outputs: Floats) -> Floats:
        return class_probabilities(tied(outputs) * self.slopes + self.intercepts)


def calibrate(outputs: Floats, y: Ints, folds: Ints) -> tuple[Calibration, Floats]:
    """The calibration on all patients, and each patient's probabilities from one fitted without its fold."""
    in_fold = np.unique(folds)[:, None] == folds
    subsets = np.vstack([np.ones(len(y), dtype=bool), ~in_fold])
    n_labels = outputs.shape[1]
    if n_labels == 2:
        slopes, intercepts = _platt(tied(outputs[:, 1]), y == 1, subsets)
        sigmoids = [(slopes, -intercepts), (slopes, intercepts)]
    else:
        sigmoids = [_platt(tied(outputs[:, label]), y == label, subsets) for label in range(n_labels)]
    whole, *without_fold = (Calibration(*pair) for pair in np.transpose(sigmoids, (2, 1, 0)))

    probabilities = np.empty_like(outputs)
    for members, calibration in zip(in_fold, without_fold, strict=True):
        probabilities[members] = calibration.probabilities(outputs[members])
    return whole, probabilities


def _platt(output: Floats, positive: Bools, subsets: Bools) -> tuple[Floats, Floats]:
    """A slope and an intercept for each row of `subsets`, by Newton's method on all of them at once."""
    weights = subsets.astype(float)
    positives, negatives = weights @ positive, weights @ ~positive
    # Platt's softened targets keep the slope finite when the outputs separate the labels.
    targets = np.where(positive, ((positives + 1) / (positives + 2))[:, None], (1 / (negatives + 2))[:, None])
    sizes = weights.sum(axis=1)
    base_rate = logit(np.divide((weights * targets).sum(axis=1), sizes, out=np.full_like(sizes, 0.5), where=sizes > 0))

    centre, spread = output.mean(), output.std() if np.ptp(output) else 1.0
    design = np.stack([(output - centre) / spread, np.ones_like(output)])
    squares = (design[:, None] * design).reshape(4, -1)
    coefficients = np.column_stack([np.zeros_like(base_rate), base_rate])
    for _ in range(_NEWTON_STEPS):
        fitted = expit(coefficients @ design)
        gradient = (weights * (targets - fitted)) @ design.T
        hessian = ((weights * fitted * (1 - fitted)) @ squares.T).reshape(-1, 2, 2) + 1e-9 * np.eye(2)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        size = np.abs(step).max(axis=1, keepdims=True)
        # A full step from far away can overshoot into the sigmoid's flat tails.
        coefficients += step / np.maximum(size / 2, 1)
        if size.max() < _SETTLED:
            break

    rising = coefficients[:, 0] > 0
    slopes = np.where(rising, coefficients[:, 0] / spread, 0.0)
    return slopes, np.where(rising, coefficients[:, 1] - slopes * centre, base_rate)
