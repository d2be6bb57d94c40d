"""Settings chosen from the training rows alone, so that tuning is nested in whatever resampling surrounds it."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.hedging.measures.auc import macro_auc
from reliability.hedging.measures.ties import tied
from reliability.hedging.resampling.cross_fit import CrossFit
from reliability.hedging.resampling.splitter import Splitter, each_fold
from reliability.models.protocol import Fit, Learner

INNER_FOLDS = 3


@dataclass(frozen=True)
class TunedLearner:
    """The candidate with the best cross-validated AUC; the first of equals. Patients added later do not retune it."""

    candidates: tuple[Learner, ...]
    seed: int = 0

    def fit(self, X: Floats, y: Ints, n_labels: int) -> Fit:
        return self.chosen(X, y, n_labels).fit(X, y, n_labels)

    def chosen(self, X: Floats, y: Ints, n_labels: int) -> Learner:
        folds = Splitter.of(X, y, self.seed).folds(INNER_FOLDS)

        def merit(learner: Learner) -> float:
            cross_fit = CrossFit.in_folds(partial(learner.fit, n_labels=n_labels), X, y, folds, len(y))
            (outputs,) = cross_fit.trials(lambda trial, rows: (tied(trial.outputs),))
            return float(np.nansum([macro_auc(outputs[held], y[held]) for held in each_fold(folds)]))

        return max(self.candidates, key=merit) if folds.any() else self.candidates[0]
