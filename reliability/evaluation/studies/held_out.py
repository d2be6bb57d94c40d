"""Each fold's patients as new ones. Whatever uses labels, tuning included, sees only the other folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import rankdata

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.method import Method
from reliability.clinical.prepared import strata_of
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.scored import all_fields
from reliability.evaluation.studies.inputs import encoded
from reliability.evaluation.studies.spreading import spread
from reliability.hedging.batches import batches
from reliability.hedging.conformal import Ranking
from reliability.hedging.resampling import calibration_rows
from reliability.hedging.ties import tied
from reliability.parallel import Progress, silent


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each of shape (patients, labels), from the fold that left the patient out."""

    outputs: Floats
    standings: Floats
    """The output's rank among its own model's outputs on the whole cohort, which makes the folds comparable."""
    p_values: Floats
    split: bool


def hold_out(cohort: Cohort, methods: Sequence[Method], folds: Ints, progress: Progress = silent) -> list[HeldOut]:
    """A task is one fold of one method, since one method can take longer than all the others together."""
    in_fold = np.unique(folds)[:, None] == folds
    done = iter(spread([partial(_fold, cohort, method, held) for method in methods for held in in_fold], progress))
    runs = []
    for method in methods:
        figures = np.empty((3, len(cohort), len(cohort.labels)))
        for held in in_fold:
            figures[:, held] = next(done)
        outputs, standings, p_values = figures
        runs.append(HeldOut(outputs, standings, p_values, _is_split(cohort, method)))
    return runs


def _is_split(cohort: Cohort, method: Method) -> bool:
    return method.plan(len(cohort), len(cohort.labels), thorough=False).resampling == "split"


def _fold(cohort: Cohort, method: Method, members: Bools, progress: Progress) -> tuple[Floats, Floats, Floats]:
    X, y, n_labels = encoded(cohort, method), cohort.outcome, len(cohort.labels)
    ranking = Ranking(y, n_labels, method.label_conditional, strata_of(cohort, all_fields(cohort), cohort.values))
    kept, held = np.flatnonzero(~members), np.flatnonzero(members)
    learner = method.learner(X[kept], y[kept], n_labels)
    fit = learner.fit(X[kept], y[kept], n_labels)
    if _is_split(cohort, method):
        apart = kept[calibration_rows(X[kept], y[kept], method.seed)]
        rest = np.setdiff1d(kept, apart)
        by_rest = learner.fit(X[rest], y[rest], n_labels).outputs(X)
        p_values = ranking.among(apart).split_p_values(by_rest[apart], by_rest[held], ranking.strata_of(held))
    else:
        p_values = np.empty((len(held), n_labels))
        for batch in batches(len(held), len(kept), 32):
            rows = held[batch]
            p_values[batch] = ranking.among(kept).full_p_values(fit.try_patients(X[rows]), ranking.strata_of(rows))
            progress((batch[-1] + 1) / len(held))
    everyone = tied(fit.outputs(X))
    return everyone[held], rankdata(everyone, axis=0)[held], p_values
