"""Settings chosen from the training rows alone, so that tuning is nested in whatever resampling surrounds it."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.hedging.resampling import fold_numbers
from reliability.hedging.ties import tied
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
        folds = fold_numbers(X, y, self.seed, INNER_FOLDS)

        def merit(learner: Learner) -> float:
            return sum(
                _summed_auc(tied(learner.fit(X[~held], y[~held], n_labels).outputs(X[held])), y[held])
                for held in np.unique(folds)[:, None] == folds
                if not held.all()
            )

        return max(self.candidates, key=merit)


def _summed_auc(outputs: Floats, y: Ints) -> float:
    from scipy.stats import mannwhitneyu  # Slow to import, and only tuning needs it.

    sides = [(outputs[y == label, label], outputs[y != label, label]) for label in np.unique(y)]
    return sum(
        mannwhitneyu(own, rest, method="asymptotic").statistic / (len(own) * len(rest))
        for own, rest in sides
        if len(rest)
    )
