"""The course of a Bayesian work-up for many patients at once, and the physicians' 0.9 / 0.1 rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.verdict import NO_LABEL, SURE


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
    proven: Bools | bool = True
    """(patients, labels). A probability estimated from few patients does not count, however high it is."""
    unfolded: Floats | None = None
    """Where the probabilities are cross-fitted, those of one calibration for all, in which equal findings tie."""

    @property
    def probabilities(self) -> Floats:
        """(patients, labels): the midpoint of the final range."""
        return (self.stages[-1].low + self.stages[-1].high) / 2

    @property
    def discriminants(self) -> Floats:
        """What the diagnostic ROC is drawn from."""
        return self.probabilities if self.unfolded is None else self.unfolded

    @property
    def reliable_label(self) -> Ints:
        return label_above(self.stages[-1].low * self.proven, SURE)

    @property
    def favoured_label(self) -> Ints:
        """By published tables alone: a rule learned from the cohort is no second opinion on a model of it."""
        return label_above(self.stages[-1].low, np.inf if self.estimated else 0.5)


def label_above(probabilities: Floats, line: float) -> Ints:
    return np.where(probabilities.max(axis=1) > line, probabilities.argmax(axis=1), NO_LABEL)
