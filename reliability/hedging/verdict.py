"""Whether a diagnosis may be called reliable.

A good record over a whole cohort covers weak cases with strong ones. So the model is held to the physicians' own
rule: this patient's probability must reach 0.9.
"""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.hedging.calibrated import OutOfSample, Predictions
from reliability.hedging.conformal import prediction_sets

SURE = 0.9
SURE_AT_LEAST = 0.85
"""For the lower end of the probability's interval."""
NO_LABEL = -1


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One row a patient."""

    sets: Bools
    alone: Bools
    """The set is the diagnosis and nothing else."""
    proven: Bools
    unopposed: Bools
    reliable: Bools


def judge(predictions: Predictions, epsilon: float, opposed: Bools, flagged: Bools) -> Verdicts:
    """`opposed` is (patients, labels): the diagnoses that the physicians' published rule speaks against."""
    diagnosis = predictions.diagnosis
    own, sets = (np.arange(len(diagnosis)), diagnosis), prediction_sets(predictions.p_values, epsilon)
    alone = (sets.sum(axis=1) == 1) & sets[own]
    proven = is_proven(predictions.probabilities, predictions.intervals)[own]
    reliable = predictions.stable & alone & proven & predictions.familiar & ~opposed[own] & ~flagged
    return Verdicts(sets, alone, proven, ~opposed[own], reliable)


def is_proven(probabilities: Floats, intervals: Floats) -> Bools:
    return (probabilities >= SURE) & (intervals[..., 0] >= SURE_AT_LEAST)


def precedents(record: OutOfSample) -> tuple[Ints, Ints]:
    """For each label, the peers who were given it out of sample at 0.9 or more, and those of them who had it."""
    sure = (record.probabilities >= SURE) & record.ranking.counted[:, None]
    return sure.sum(axis=0), sure[record.right].sum(axis=0)
