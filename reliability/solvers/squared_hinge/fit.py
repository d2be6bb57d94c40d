"""The minimum of ½|w|² + ½ Σ cost × max(0, 1 − sign × f)², with no penalty on the bias.

Points inside the margin are *active*. On a fixed active set the problem is ridge regression, so Newton's method ends
exactly, in a few steps (Keerthi and DeCoste, 2005).
"""

from dataclasses import dataclass

import numpy as np
from propcache import cached_property
from scipy.linalg import lapack

from reliability.arrays import Bools, Floats, Ints
from reliability.errors import InputError
from reliability.solvers.kernels import squared_norms

TOLERANCE = 1e-9
"""A point this close to its margin may be active or not."""
_NEAR = 256
_MOST_STEPS = 200
_BIAS_DAMPING = 1e-12
"""Keeps a step finite while no point is active. It does not move the minimum."""
UNSOLVABLE = "The SVM cannot be solved accurately with these settings. Scale the features, or lower C."


@dataclass(frozen=True, eq=False)
class PrimalSolution:
    features: Floats
    signs: Floats
    costs: Floats
    weights: Floats
    active: Bools
    inverse: Floats
    """Of the objective's Hessian on the active set."""

    @cached_property
    def outputs(self) -> Floats:
        return self.features @ self.weights

    @cached_property
    def by_reach(self) -> tuple[Ints, Floats]:
        """The points, in order of how far the weights must move before one can cross its margin; and how far."""
        reach = (np.abs(1 - self.signs * self.outputs) - TOLERANCE) / np.sqrt(squared_norms(self.features))
        order = reach.argsort()
        return order, reach[order]

    @cached_property
    def near_columns(self) -> Floats:
        """The inverse times each of the first points by reach, which are those that updates move across."""
        return self.features[self.by_reach[0][:_NEAR]] @ self.inverse


def solve(features: Floats, signs: Floats, costs: Floats, start: Floats | None = None) -> PrimalSolution:
    """The minimum is unique, so `start` changes only the time. With one side alone, every output is its sign."""
    weights = np.zeros(features.shape[1]) if start is None else start
    if len(sides := np.unique(signs[costs > 0])) < 2:
        weights = np.append(np.zeros(len(weights) - 1), sides.sum())
    penalty = np.append(np.ones(len(weights) - 1), 0.0)
    hessian, active = np.diag(np.maximum(penalty, _BIAS_DAMPING)), np.zeros(len(signs), dtype=bool)
    slack = 1 - signs * (features @ weights)
    changed = slack > -TOLERANCE
    for _ in range(_MOST_STEPS):
        for members, change in ((changed & ~active, np.add), (changed & active, np.subtract)):
            if members.any():
                scaled = features[members]
                scaled *= np.sqrt(costs[members])[:, None]
                change(hessian, scaled.T @ scaled, out=hessian)
        active = active ^ changed
        factor, failed = lapack.dpotrf(hessian.T, lower=True)
        if failed:
            break
        step = lapack.dpotrs(factor, (costs * signs * slack * active) @ features - penalty * weights, lower=True)[0]
        gain = signs * (features @ step)
        share = (
            _share(penalty * weights, penalty * step, costs, slack, gain) if _crossed(active, slack - gain).any() else 1
        )
        weights, slack = weights + share * step, slack - share * gain
        changed = _crossed(active, slack)
        if share == 1 and not changed.any():
            root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
            return PrimalSolution(features, signs, costs, weights, active, root.T @ root)
    raise InputError(UNSOLVABLE)


def _crossed(active: Bools, slack: Floats) -> Bools:
    return np.where(active, -slack, slack) > TOLERANCE


def _share(weights: Floats, step: Floats, costs: Floats, slack: Floats, gain: Floats) -> float:
    """Of the step: all, if that lowers the objective, or else the share that lowers it most."""

    def objective(share: float) -> float:
        return squared_norms(weights + share * step) + costs @ np.maximum(slack - share * gain, 0) ** 2

    if objective(1) < objective(0):
        return 1
    low, high = 0.0, 1.0
    for _ in range(60):
        middle = (low + high) / 2
        rising = (weights + middle * step) @ step > (costs * gain) @ np.maximum(slack - middle * gain, 0)
        low, high = (low, middle) if rising else (middle, high)
    return high
