"""The course of a Bayesian work-up for many patients at once, and the physicians' 0.9 / 0.1 rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Floats, Ints

SURE_ABOVE = 0.9
UNCERTAIN = -1


@dataclass(frozen=True, eq=False)
class Stage:
    """The prior or one test. Where an unknown finding leaves it open, `low` and `high` differ."""

    name: str
    source: str
    results: NDArray[np.str_]
    """(patients,): what was found, in words."""
    ratios: Floats
    """(patients,): the likelihood ratio, or NaN where there is no single one."""
    low: Floats
    high: Floats
    """(patients, labels): the probabilities after this stage."""


@dataclass(frozen=True, eq=False)
class Course:
    title: str
    estimated: bool
    """Estimated from the cohort, not taken from published tables."""
    stages: tuple[Stage, ...]
    notes: tuple[tuple[str, ...], ...]
    """For each patient."""

    @property
    def probabilities(self) -> Floats:
        """(patients, labels): the midpoint of the final range."""
        return (self.stages[-1].low + self.stages[-1].high) / 2

    @property
    def reliable_label(self) -> Ints:
        """The label whose whole range is above 0.9, or UNCERTAIN."""
        low = self.stages[-1].low
        return np.where(low.max(axis=1) > SURE_ABOVE, low.argmax(axis=1), UNCERTAIN)
