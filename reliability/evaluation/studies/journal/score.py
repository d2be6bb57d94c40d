"""An existing score or risk, made comparable with the model."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.side_columns import SideColumn
from reliability.errors import InputError, Problem
from reliability.evaluation.metrics import auc_estimate
from reliability.hedging.probability.calibration import Calibrations, calibrate
from reliability.hedging.resampling.splitter import Splitter

FEWEST_WITH_AN_OUTCOME = 5


@dataclass(frozen=True, eq=False)
class Risks:
    """One source's, for some patients. NaN where it has none."""

    name: str
    risk: Floats
    discriminant: Floats
    """What its AUC is of."""

    def among(self, patients: Bools | Ints) -> "Risks":
        return Risks(self.name, self.risk[patients], self.discriminant[patients])


@dataclass(frozen=True, eq=False)
class ExistingScore:
    name: str
    values: Floats
    event: Bools
    runs_backwards: bool
    is_a_risk: bool
    """From 0 to 1, and so judged as it stands. Points are turned into risks as the model's outputs are."""

    @classmethod
    def read(cls, column: SideColumn, event: Bools) -> "ExistingScore":
        values = column.numbers()
        known = np.isfinite(values)
        if len(distinct := np.unique(values[known])) < 2:
            raise InputError(Problem("it is the same for every patient, so it tells nothing.", column=column.name))
        if not has_enough_of_each(event[known]) or (auc := auc_estimate(values[known], event[known])) is None:
            message = f"a score is needed for at least {FEWEST_WITH_AN_OUTCOME} patients with each outcome."
            raise InputError(Problem(message, column=column.name))
        # A score with no signal must not be turned round by chance, which would flatter it.
        backwards = auc.high < 0.5
        return cls(column.name, values, event, backwards, len(distinct) > 2 and _are_risks(distinct) and not backwards)

    def cross_validated(self, seed: int) -> Risks:
        if self.is_a_risk:
            return Risks(self.name, self.values, self.values)
        calibrations = self._calibrations(np.ones_like(self.event), seed)
        return self._risks(self.values, calibrations.probabilities(self._outputs(self.values)))

    def for_others(self, values: Floats, learned_from: Bools) -> Risks | None:
        """None where these patients, or those learned from, lack the score."""
        if np.isnan(values).all() or not has_enough_of_each(self.event[learned_from & np.isfinite(self.values)]):
            return None
        if not self.is_a_risk:
            return self._risks(values, self._calibrations(learned_from).whole.probabilities(self._outputs(values)))
        if not _are_risks(values):
            raise InputError(Problem("it is a risk from 0 to 1 in the first cohort only.", column=self.name))
        return Risks(self.name, values, values)

    def _risks(self, values: Floats, probabilities: Floats) -> Risks:
        risk = np.where(np.isnan(values), np.nan, probabilities[:, 1])
        return Risks(self.name, risk, -values if self.runs_backwards else values)

    def _outputs(self, values: Floats) -> Floats:
        standard = np.nan_to_num((values - np.nanmean(self.values)) / np.nanstd(self.values))
        return np.outer(standard, [1, -1] if self.runs_backwards else [-1, 1])

    def _calibrations(self, among: Bools, seed: int | None = None) -> Calibrations:
        y, counted = self.event.astype(np.intp), among & np.isfinite(self.values)
        folds = None if seed is None else Splitter.of(self.values[:, None], y, seed).folds()
        shares = np.tile(np.bincount(y[counted]) / counted.sum(), (2, 1))
        return calibrate(self._outputs(self.values), y, folds, counted, shares, 1)


def has_enough_of_each(event: Bools) -> bool:
    return bool(min(event.sum(), (~event).sum()) >= FEWEST_WITH_AN_OUTCOME)


def _are_risks(values: Floats) -> bool:
    return bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)
