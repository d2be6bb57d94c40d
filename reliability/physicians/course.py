"""The course of a Bayesian work-up for many patients at once, and the physicians' 0.9 / 0.1 rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.definition.baseline_tables import Prior
from reliability.hedging.verdict import NO_LABEL, SURE


@dataclass(frozen=True, eq=False)
class Stage:
    """The prior or one test. Where an unknown finding leaves it open, `low` and `high` differ."""

    name: str
    source: str
    results: NDArray[np.str_]
    """(patients,): what was found, in words."""
    done: Bools
    ratios: Floats
    """(patients,): the likelihood ratio, or NaN where there is no single one."""
    low: Floats
    high: Floats
    """(patients, labels): the probabilities after this stage."""


@dataclass(frozen=True)
class Score:
    """A clinical score's points. Unknown findings leave them a range."""

    name: str
    low: int
    high: int
    most: int
    band: str


@dataclass(frozen=True, eq=False)
class Opinion:
    """What the rule says of each patient, as far as it bears on the model's verdict."""

    opposed: Bools
    """(patients, labels)"""
    would_test: Bools
    """Its guideline might go on testing, and so nobody may reassure the patient."""
    settled_on: Ints

    @classmethod
    def none(cls, patients: int, n_labels: int) -> "Opinion":
        return cls(
            np.zeros((patients, n_labels), dtype=bool), np.zeros(patients, dtype=bool), np.full(patients, NO_LABEL)
        )

    def __getitem__(self, rows: Ints | list[int]) -> "Opinion":
        return Opinion(self.opposed[rows], self.would_test[rows], self.settled_on[rows])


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
    prior: Prior | None = None
    findings: frozenset[str] = frozenset()
    """Those that published tables read."""
    scores: tuple[tuple[Score, ...], ...] = ()
    """For each patient, if the tables have any."""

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
    def opinion(self) -> Opinion:
        """By published tables alone: a rule learned from the cohort is no second opinion on a model of it."""
        last = self.stages[-1]
        favoured = label_above(last.low, np.inf if self.estimated else 0.5)[:, None]
        opposed = (favoured != NO_LABEL) & (favoured != np.arange(last.low.shape[1]))
        deferring = (each.up_to for each in (self.prior.advice if self.prior else ()) if each.defers)
        would_test = 100 * last.high[:, -1] > max(deferring, default=np.inf)
        opposed[:, 0] |= would_test
        return Opinion(opposed, would_test, self.reliable_label)


def each_from_its_fold(courses: Sequence[Course], folds: Ints) -> Course:
    """The last stage alone. Each fold has a course of all the patients, from a rule that has not seen that fold."""
    last, own = courses[0].stages[-1], (folds, np.arange(len(folds)))
    low, high = (np.array([getattr(each.stages[-1], end) for each in courses])[own] for end in ("low", "high"))
    proven = np.array([np.broadcast_to(each.proven, low.shape) for each in courses])[own]
    return replace(courses[0], stages=(replace(last, low=low, high=high),), proven=proven)


def label_above(probabilities: Floats, line: float) -> Ints:
    return np.where(probabilities.max(axis=1) > line, probabilities.argmax(axis=1), NO_LABEL)
