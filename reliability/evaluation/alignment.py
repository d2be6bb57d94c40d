"""A second cohort in the terms of the first."""

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Floats
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.columns import quote
from reliability.cohorts.definition import Field
from reliability.errors import InputError, Problem
from reliability.tables.cells import key


def aligned(cohort: Cohort, test: Cohort) -> tuple[Floats, NDArray]:
    """`test`'s values and outcomes, by `cohort`'s fields and labels. A field that it lacks is a gap for everyone."""
    theirs = {key(field.name): index for index, field in enumerate(test.definition.fields)}
    ours = cohort.definition.fields
    if not any(key(field.name) in theirs for field in ours):
        raise InputError(
            f"The two cohorts share no column. The first has {quote([field.name for field in ours])}; "
            f"the second has {quote([field.name for field in test.definition.fields])}."
        )
    outcome = _translated(cohort.definition.outcome.as_field(), test.definition.outcome.as_field(), test.outcome)
    values = np.full((len(test), len(ours)), np.nan)
    for index, field in enumerate(ours):
        if (source := theirs.get(key(field.name))) is not None:
            values[:, index] = _translated(field, test.definition.fields[source], test.values[:, source])
    return values, outcome.astype(cohort.outcome.dtype)


def count_copies(cohort: Cohort, values: Floats, outcome: NDArray) -> int:
    """How many of these patients equal one of `cohort`'s in the outcome and in every finding that they record."""
    recorded = np.isfinite(values).any(axis=0)
    ours, theirs = (
        map(tuple, np.nan_to_num(np.column_stack([findings[:, recorded], outcomes]), nan=np.inf).tolist())
        for findings, outcomes in ((cohort.values, cohort.outcome), (values, outcome))
    )
    return sum(map(set(ours).__contains__, theirs))


def _translated(ours: Field, theirs: Field, column: NDArray) -> Floats:
    if ours.kind != theirs.kind or (ours.unit and theirs.unit and ours.unit != theirs.unit):
        first, second = (f"a {field.kind}{f' in {field.unit}' if field.unit else ''}" for field in (ours, theirs))
        raise InputError(Problem(f"it is {first} in the first cohort and {second} in the second.", column=ours.name))
    if not ours.levels:
        return column
    positions = {key(level): index for index, level in enumerate(ours.levels)}
    translated = np.full(len(column), np.nan)
    for index, level in enumerate(theirs.levels):
        if (rows := column == index).any():
            if key(level) not in positions:
                allowed = f"the first cohort has no such value; it has {quote(ours.levels)}."
                raise InputError(Problem(allowed, column=theirs.name, value=level))
            translated[rows] = positions[key(level)]
    return translated
