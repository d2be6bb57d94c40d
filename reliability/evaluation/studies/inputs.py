"""A whole cohort as arrays, for the studies that fit their own models."""

from dataclasses import replace

import numpy as np

from reliability.clinical.fitting.inputs import Inputs
from reliability.clinical.fitting.method import Method
from reliability.cohorts.alignment import aligned
from reliability.cohorts.cohort import Cohort
from reliability.errors import InputError
from reliability.evaluation.scored import all_fields
from reliability.models.record import TrainingSet


def encoded(cohort: Cohort, method: Method, fields: tuple[int, ...] | None = None) -> TrainingSet:
    method.check(cohort)
    inputs = Inputs.learn(cohort, fields or all_fields(cohort), method)
    return TrainingSet(inputs.encode(cohort.values), cohort.outcome, len(cohort.labels), inputs.encoder.directions)


def joined(cohort: Cohort, test: Cohort) -> tuple[Cohort, tuple[int, ...]]:
    """`test`'s patients after `cohort`'s, and the fields that both record for at least half of theirs.

    Encoded together they are treated alike, and a test that one hospital never does is not taken for a difference.
    """
    values, outcome, _ = aligned(cohort, test)
    shared = np.minimum(np.isfinite(cohort.values).mean(axis=0), np.isfinite(values).mean(axis=0)) >= 0.5
    if not shared.any():
        raise InputError("No finding is recorded for at least half of the patients in both cohorts.")
    both = replace(
        cohort,
        values=np.vstack([cohort.values, values]),
        outcome=np.concatenate([cohort.outcome, outcome]),
        rows=np.concatenate([cohort.rows, test.rows]),
        source=None,
    )
    return both, tuple(np.flatnonzero(shared).tolist())
