"""Paired bootstrap intervals: every figure is recomputed on the same resamples of the patients."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import Bools, Floats, Ints
from reliability.errors import InputError
from reliability.evaluation.metrics import Estimate
from reliability.hedging.batches import batches
from reliability.parallel import Progress, silent

RESAMPLES = 1000
_RESAMPLES_ALLOWED = range(50, 20_001)
_RESAMPLES_AT_ONCE = 100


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
    """Each group keeps its size. The models are not fitted again.

    `figures` takes how often each patient is drawn, as (patients, resamples), and gives resamples on its last axis.
    """
    generator, patients = np.random.default_rng(seed), len(groups)
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]

    def resample() -> Ints:
        drawn = [rows[generator.integers(len(rows), size=len(rows))] for rows in members]
        return np.bincount(np.concatenate(drawn), minlength=patients)

    parts = [figures(np.ones((patients, 1), dtype=np.intp))]
    for batch in batches(checked_resamples(resamples), patients, _RESAMPLES_AT_ONCE):
        parts.append(figures(np.column_stack([resample() for _ in batch])))
        progress((batch[-1] + 1) / resamples)
    return Draws(np.concatenate(parts, axis=-1, dtype=float))


def shares(events: Bools, counts: Ints) -> Floats:
    """Each resample's share of `events`, which is (patients, resamples) or (patients, 1). NaN of no patients."""
    totals = counts.sum(axis=0)
    return (events * counts).sum(axis=0) / np.where(totals > 0, totals, np.nan)
