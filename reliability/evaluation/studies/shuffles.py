"""Does anything leak? With the labels shuffled there is nothing to learn, so the AUC should be that of chance."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reliability.arrays import Ints
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.evaluation.metrics import diagnostic_auc
from reliability.evaluation.scored import score_cohort
from reliability.parallel import Progress, parallel_map, silent

SUSPECT_AUC = 0.56
_MOST_SHUFFLES = 1000


@dataclass(frozen=True)
class ShuffleStudy:
    method: str
    real_auc: float
    shuffled_aucs: tuple[float, ...]

    @property
    def mean_auc(self) -> float:
        return float(np.mean(self.shuffled_aucs))


def shuffle_labels(
    cohort: Cohort, method: str | Method = "svm", shuffles: int = 10, progress: Progress = silent
) -> ShuffleStudy:
    """The whole evaluation, on the real labels and on each shuffle of them."""
    if not 2 <= shuffles <= _MOST_SHUFFLES:
        raise InputError(f"shuffles is {shuffles}; it must be from 2 to {_MOST_SHUFFLES:,}.")
    method = Method.of(method)
    generator = np.random.default_rng(method.seed)
    outcomes = [None, *(generator.permutation(cohort.outcome) for _ in range(shuffles))]
    descriptions, areas = zip(
        *parallel_map(partial(_auc, cohort, method), outcomes, progress, portable=True), strict=True
    )
    return ShuffleStudy(descriptions[0], areas[0], areas[1:])


def _auc(cohort: Cohort, method: Method, shuffled: Ints | None, progress: Progress) -> tuple[str, float]:
    scored = score_cohort(
        cohort if shuffled is None else replace(cohort, outcome=shuffled), method, with_sets=False, progress=progress
    )
    # Calibration lifts a model that does worse than chance to 0.5, which would bias the mean of the shuffles.
    auc = scored.auc() if shuffled is None else diagnostic_auc(scored.predictions.outputs, scored.y)
    assert auc is not None, "A cohort has two labels or more."
    return scored.method, auc.value
