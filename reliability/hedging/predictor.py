"""A conformal predictor: a trained model, and the rows that a patient is ranked among."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.batches import batches
from reliability.hedging.conformal import Ranking, p_value
from reliability.hedging.resampling.cross_fit import CrossFit, Train
from reliability.hedging.resampling.splitter import FOLDS, Splitter
from reliability.models.protocol import Fit, Trial
from reliability.parallel import Progress, silent


@dataclass(frozen=True)
class Plan:
    """How a model is checked on its own cohort."""

    resampling: Literal["folds", "split", "leave-one-out"]
    """With "split" the model itself learns from part of the cohort, and p-values are split conformal.

    Leave-one-out moves the intercept against the label left out, so it serves only the paper's protocol.
    """
    calibrated: bool
    batch: int
    folds: int = FOLDS
    rotation: int = 0


@dataclass(frozen=True, eq=False)
class FullConformal:
    """The model learns from the rows of X that are `trained` on, and again with the patient under each label."""

    fit: Fit
    X: Floats
    strata: Ints | None
    trained: Ints
    ranking: Ranking
    """Of the rows trained on."""
    batch: int

    def p_values(self, trial: Trial, strata: Ints | None = None) -> Floats:
        return self.ranking.full_p_values(trial, strata)

    def own_p_values(self, rows: Ints, progress: Progress = silent) -> Floats:
        """What each of these cohort rows would get as a new patient of all the others."""

        def as_left_out(trial: Trial, at: Ints) -> tuple[Floats]:
            return (self.ranking.full_p_values(trial, self.ranking.strata_of(at), at),)

        def as_new(trial: Trial, rows: Ints) -> tuple[Floats]:
            return (self.p_values(trial, None if self.strata is None else self.strata[rows]),)

        p_values, seen = np.empty((len(rows), self.fit.n_labels)), np.isin(rows, self.trained)
        if seen.any():
            left_out = CrossFit.leave_one_out(self.fit, np.searchsorted(self.trained, rows[seen]), self.batch)
            (p_values[seen],) = left_out.trials(as_left_out, progress)
        if not seen.all():
            (p_values[~seen],) = CrossFit.held_out(self.fit, self.X, rows[~seen], self.batch).trials(as_new)
        return p_values

    def true_p_values(self, rows: Ints) -> Floats:
        """Of rows trained on, those of their own labels. They need no training: that completion is the model itself."""
        rows = np.searchsorted(self.trained, rows)
        ranking, p_values = self.ranking, np.empty(len(rows))
        for label in np.unique(ranking.y[rows]).tolist():
            (members,) = (ranking.y[rows] == label).nonzero()
            for batch in batches(len(members), len(ranking.y)):
                own = rows[members[batch]]
                scores = self.fit.try_left_out(own).scores_with(label, not ranking.label_conditional)
                p_values[members[batch]] = p_value(scores, ranking.peers(label, ranking.strata_of(own), own))
        return p_values


@dataclass(frozen=True, eq=False)
class SplitConformal:
    """The model learns from some rows, and the patient is ranked among the others."""

    fit: Fit
    ranking: Ranking
    """Of the rows held out."""
    held: Ints
    conformity: Floats

    def p_values(self, trial: Trial, strata: Ints | None = None) -> Floats:
        return self.ranking.split_p_values(self.conformity, self.fit.conformity(trial.outputs), strata)

    def own_p_values(self, rows: Ints, progress: Progress = silent) -> Floats:
        """What each of these held-out rows would get as a new patient."""
        return self.ranking.cross_p_values(self.conformity, np.searchsorted(self.held, rows))

    def true_p_values(self, rows: Ints) -> Floats:
        return self.own_p_values(rows)[np.arange(len(rows)), self.ranking.y[np.searchsorted(self.held, rows)]]


Predictor = FullConformal | SplitConformal


def conformal_predictor(
    train: Train, X: Floats, ranking: Ranking, splitter: Splitter, plan: Plan, train_mask: Bools
) -> Predictor:
    """Only the rows of `train_mask` are trained on. Every row that `ranking` counts must be one."""
    held = splitter.calibration_rows(plan.rotation) if plan.resampling == "split" else np.arange(0)
    trained = np.setdiff1d(np.flatnonzero(train_mask), held)
    fit = train(X[trained], ranking.y[trained])
    if plan.resampling != "split":
        return FullConformal(fit, X, ranking.strata, trained, ranking.among(trained), plan.batch)
    return SplitConformal(fit, ranking.among(held), held, fit.conformity(outputs_of(fit, X[held])))


def outputs_of(fit: Fit, X: Floats) -> Floats:
    """In batches, to bound the memory."""
    return np.vstack([fit.outputs(X[each]) for each in batches(len(X), len(fit.y))])
