"""Does anything leak? With the labels shuffled there is nothing to learn, so the AUC should be that of chance."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reliability.clinical.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.evaluation.metrics import diagnostic_auc
from reliability.evaluation.scored import score_cohort
from reliability.evaluation.studies.spreading import run_tasks
from reliability.parallel import Progress, silent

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
    cohorts = [cohort, *(replace(cohort, outcome=generator.permutation(cohort.outcome)) for _ in range(shuffles))]
    descriptions, areas = zip(
        *run_tasks([partial(_auc, each, method, each is not cohort) for each in cohorts], progress), strict=True
    )
    return ShuffleStudy(descriptions[0], areas[0], areas[1:])


def _auc(cohort: Cohort, method: Method, is_shuffled: bool, progress: Progress) -> tuple[str, float]:
    scored = score_cohort(cohort, method, with_sets=False, progress=progress)
    # Calibration lifts a model that does worse than chance to 0.5, which would bias the mean of the shuffles.
    auc = diagnostic_auc(scored.predictions.outputs, scored.y) if is_shuffled else scored.auc()
    assert auc is not None, "A cohort has two labels or more."
    return scored.method, auc.value
