"""What can overrule the model: the definition's red flags, and the physicians' published rule."""

from dataclasses import dataclass

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.definition import Definition
from reliability.hedging.calibrated import Predictions
from reliability.hedging.conformal import prediction_sets
from reliability.hedging.labels import alarming
from reliability.hedging.verdict import NO_LABEL, Verdicts, judge
from reliability.physicians.course import Opinion


@dataclass(frozen=True, eq=False)
class Oversight:
    verdicts: Verdicts
    raised: Bools
    """(patients, the definition's flags)"""
    flagged: Bools
    """Any of those is a red flag, and not only a reminder."""
    may_reassure: Bools


def oversee(
    definition: Definition, values: Floats, predictions: Predictions, opinion: Opinion, epsilon: float
) -> Oversight:
    labels, sets = definition.outcome.labels, prediction_sets(predictions.p_values, epsilon)
    # Whatever a clinician could take for the answer.
    answers = sets & (sets.sum(axis=1, keepdims=True) == 1)
    for given in (predictions.diagnosis, opinion.settled_on):
        answers |= given[:, None] == np.arange(len(labels))
    raised = np.empty((len(values), len(definition.flags)), dtype=bool)
    for column, flag in zip(raised.T, definition.flags, strict=True):
        column[:] = np.all([criterion.meets(definition, values)[0] for criterion in flag.when], axis=0)
        column &= True if flag.answer is None else answers[:, labels.index(flag.answer)]
    flagged = np.any(raised & np.array([not flag.reminder for flag in definition.flags], dtype=bool), axis=1)
    verdicts = judge(predictions, epsilon, opinion.opposed, flagged)
    return Oversight(verdicts, raised, flagged, ~flagged & ~opinion.would_test)


def permitted_stops(stops: Ints, labels: tuple[str, ...], may_reassure: Bools) -> Ints:
    return np.where(may_reassure | (np.array(labels)[stops] == alarming(labels)), stops, NO_LABEL)
