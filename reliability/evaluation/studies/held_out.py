"""Each fold's patients as new ones. Whatever uses labels, tuning included, sees only the other folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.fitting.findings_model import strata_of
from reliability.clinical.fitting.method import Method
from reliability.cohorts.cohort import Cohort
from reliability.evaluation.scored import all_fields
from reliability.evaluation.studies.inputs import encoded
from reliability.hedging.conformal import Ranking
from reliability.hedging.measures.ties import tied
from reliability.hedging.predictor import conformal_predictor
from reliability.hedging.resampling.cross_fit import CrossFit, rescaled
from reliability.hedging.resampling.splitter import Splitter, each_fold
from reliability.parallel import Progress, parallel_map, silent


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each of shape (patients, labels), from the fold that left the patient out."""

    outputs: Floats
    comparable: Floats
    """The outputs, with every fold's on the scale of the most varied."""
    p_values: Floats
    split: bool

    @property
    def flat(self) -> bool:
        return not np.ptp(self.comparable, axis=0).any()


def hold_out(cohort: Cohort, methods: Sequence[Method], folds: Ints, progress: Progress = silent) -> list[HeldOut]:
    """A task is one fold of one method, since one method can take longer than all the others together."""
    in_fold = each_fold(folds)
    pairs = list(product(methods, in_fold))
    done = iter(parallel_map(lambda pair, report: _fold(cohort, *pair, report), pairs, progress, portable=True))
    runs = []
    for method in methods:
        results = [next(done) for _ in in_fold]
        scale = max((everyone for everyone, _ in results), key=lambda everyone: everyone.var(axis=0).sum())
        outputs, comparable, p_values = figures = np.empty((3, len(cohort), len(cohort.labels)))
        for held, (everyone, own_p_values) in zip(in_fold, results, strict=True):
            figures[:, held] = everyone[held], rescaled(everyone[held], everyone, scale), own_p_values
        runs.append(HeldOut(outputs, comparable, p_values, method.plan(cohort).resampling == "split"))
    return runs


def _fold(cohort: Cohort, method: Method, members: Bools, progress: Progress) -> tuple[Floats, Floats]:
    """The outputs for the whole cohort, and the p-values of `members`, from a model that had not seen those."""
    rows, plan = encoded(cohort, method), method.plan(cohort)
    X, y, n_labels = rows.X, rows.y, rows.n_labels
    ranking = Ranking(y, n_labels, method.label_conditional, strata_of(cohort, all_fields(cohort), cohort.values))
    kept = np.flatnonzero(~members)
    splitter = Splitter.of(X[kept], y[kept], method.seed).within(ranking.strata_of(kept))
    predictor = conformal_predictor(
        method.trainer(n_labels, rows.directions), X[kept], ranking.among(kept), splitter, plan, ~members[kept]
    )
    (p_values,) = CrossFit.held_out(predictor.fit, X, np.flatnonzero(members), plan.batch).trials(
        lambda trial, rows: (predictor.p_values(trial, ranking.strata_of(rows)),), progress
    )
    return tied(predictor.fit.outputs(X)), p_values
