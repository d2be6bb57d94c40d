"""Paired bootstrap intervals: every figure is recomputed on the same resamples of the patients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import Bools, Floats, Ints
from reliability.errors import InputError
from reliability.evaluation.metrics import Estimate
from reliability.parallel import Progress, silent

RESAMPLES = 1000
_RESAMPLES_ALLOWED = range(50, 20_001)


@dataclass(frozen=True, eq=False)
class Draws:
    """An array of figures. The last axis has the figure on all patients, then on each resample; NaN where undefined."""

    figures: Floats

    def __getitem__(self, index: Any) -> "Draws":
        return Draws(self.figures[index])

    def __sub__(self, other: "Draws") -> "Draws":
        return Draws(self.figures - other.figures)

    def estimate(self) -> Estimate | None:
        """One figure with its 95% percentile interval, unless it is undefined on the patients or most resamples."""
        value, resampled = self.figures[0], self.figures[1:]
        if np.isnan(value) or np.isnan(resampled).mean() > 0.5:
            return None
        # Rounded, so that the last bit of two equal figures never puts an interval on one side of 0.
        return Estimate(*(np.round([value, *np.nanquantile(resampled, [0.025, 0.975])], 12) + 0.0).tolist())


def direction(difference: Estimate | None) -> int:
    """1 or −1 where the interval lies wholly above or below 0, and otherwise 0."""
    return 0 if difference is None else int(difference.low > 0) - int(difference.high < 0)


def checked_resamples(resamples: int) -> int:
    if resamples not in _RESAMPLES_ALLOWED:
        raise InputError(f"resamples is {resamples}; it must be from 50 to 20,000.")
    return resamples


def bootstrap(
    figures: Callable[[Ints], ArrayLike], groups: Ints, resamples: int, seed: int, progress: Progress = silent
) -> Draws:
    """`figures` of the chosen rows. Each group keeps its size. The models are not fitted again."""
    generator = np.random.default_rng(seed)
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    drawn = [figures(np.arange(len(groups)))]
    for done in range(checked_resamples(resamples)):
        drawn.append(figures(np.concatenate([rows[generator.integers(len(rows), size=len(rows))] for rows in members])))
        progress((done + 1) / resamples)
    return Draws(np.moveaxis(np.array(drawn, dtype=float), 0, -1))


def area(scores: Floats, positive: Bools) -> float:
    """The AUC without its interval, or NaN where one side is empty."""
    own, others = scores[positive], np.sort(scores[~positive])
    pairs = 2 * len(own) * len(others)
    return float((others.searchsorted(own) + others.searchsorted(own, "right")).sum() / pairs) if pairs else np.nan


def diagnostic_area(discriminants: Floats, y: Ints) -> float:
    """The mean of each label's AUC against the rest."""
    return float(np.mean([area(scores, y == label) for label, scores in enumerate(discriminants.T)]))
