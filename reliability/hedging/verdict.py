"""Whether a diagnosis may be called reliable.

TRE's threshold alone is a relative cut: on age and sex it passes most patients, and a third of those are wrong.
So the set must agree, the patient must be like the cohort, and such diagnoses must have been right before.
"""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Ints
from reliability.hedging.conformal import prediction_sets
from reliability.hedging.hedger import Hedger, Hedges

LEAST_TRACK_RECORD = 20
LEAST_PERCENT_RIGHT = 90


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One row a patient."""

    sets: Bools
    alone: Bools
    """The set is the diagnosis and nothing else."""
    precedents: Ints
    """Cohort patients with the same diagnosis, alone in their set and stable."""
    precedents_right: Ints
    proven: Bools
    """There are enough precedents, and enough of them were right."""
    reliable: Bools


def judge(hedger: Hedger, hedges: Hedges, epsilon: float) -> Verdicts:
    """The verdicts on new patients, or on `hedger.record`."""
    record, n_labels = hedger.record, hedger.ranking.n_labels
    passed = record.stable & _alone(record, prediction_sets(record.p_values, epsilon))

    def count(members: Bools) -> Ints:
        by_fold = np.zeros((hedger.folds.max() + 1, n_labels), dtype=np.intp)
        np.add.at(by_fold, (hedger.folds[members], record.diagnosis[members]), 1)
        return by_fold

    by_fold = np.stack([count(passed), count(passed & (record.diagnosis == hedger.y))])
    precedents, right = totals = by_fold.sum(axis=1)[:, hedges.diagnosis]
    proven = _proven(precedents, right)
    if hedges is record:
        # Judged on a record that includes themselves, reliable patients would be 90% right by construction.
        proven &= _proven(*(totals - by_fold[:, hedger.folds, record.diagnosis]))
    sets = prediction_sets(hedges.p_values, epsilon)
    alone = _alone(hedges, sets)
    return Verdicts(sets, alone, precedents, right, proven, hedges.stable & alone & ~hedges.unlike & proven)


def _proven(precedents: Ints, right: Ints) -> Bools:
    return (precedents >= LEAST_TRACK_RECORD) & (100 * right >= LEAST_PERCENT_RIGHT * precedents)


def _alone(hedges: Hedges, sets: Bools) -> Bools:
    return (sets.sum(axis=1) == 1) & sets[np.arange(len(sets)), hedges.diagnosis]
