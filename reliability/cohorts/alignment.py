"""A second cohort in the terms of the first."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Floats
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.reading.columns import quote
from reliability.cohorts.reading.comparison import reconciled
from reliability.cohorts.reading.misspelling import misspelt
from reliability.cohorts.reading.values import read_levels, read_numbers
from reliability.errors import InputError, Problem
from reliability.tables.cells import Cell, key, number
from reliability.tables.question import Interview

_FEW = 5


def aligned(cohort: Cohort, test: Cohort) -> tuple[Floats, NDArray, list[str]]:
    """`test`'s values and outcomes, by `cohort`'s fields and labels, and what the user's answers did to them.

    A field that it lacks is a gap for everyone. A column of its table that is unlike the cohort's is a Question.
    """
    theirs = {key(field.name): index for index, field in enumerate(test.definition.fields)}
    ours = cohort.definition.fields
    interview = Interview(test.source.answers if test.source else ())
    if test.source:
        unknown = {each.name: each.name for each in test.definition.fields if not cohort.definition.find(each.name)}
        meant = misspelt(unknown, [field for field in ours if key(field.name) not in theirs], interview)
        theirs |= {key(name): theirs[key(written)] for written, name in meant.items()}
        interview.close()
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
    if test.source is None:
        return values, outcome.astype(cohort.outcome.dtype), []
    for header, cells in test.source.constants.items():
        if constant := cohort.definition.find(header):
            values[:, cohort.definition.index(constant.name)] = _read(constant, cells)
    checked = reconciled(cohort, values, test.source.in_codes, interview)
    notes = [f"In {test.definition.title}: {note}" for note in (*test.source.notes, *checked.notes)]
    return checked.values, outcome.astype(cohort.outcome.dtype), notes


def with_local(cohort: Cohort, local: Cohort | None) -> Cohort:
    if local is None:
        return cohort
    if not isinstance(local, Cohort):
        raise InputError("local must be a cohort. Read a table with load_cohort(table, definition=cohort.definition).")
    if not cohort.labels:
        raise InputError("Local patients need a cohort whose outcome is a diagnosis.")
    values, outcome, notes = aligned(cohort, local)
    _refuse_copies(cohort, values, outcome, "local")
    return replace(cohort, local=Cohort(cohort.definition, values, outcome, local.rows, tuple(notes)))


def check_distinct(cohort: Cohort, test: Cohort) -> None:
    values, outcome, _ = aligned(cohort, test)
    _refuse_copies(cohort, values, outcome, "second cohort's")


def _refuse_copies(cohort: Cohort, values: Floats, outcome: NDArray, whose: str) -> None:
    is_mostly_copied = 2 * count_copies(cohort, values, outcome) > len(values) > _FEW and _is_telling(cohort, values)
    if is_mostly_copied or np.array_equal(cohort.values, values, equal_nan=True):
        raise InputError(f"Most of the {whose} patients are in the cohort too. They must be new to its model.")


def _is_telling(cohort: Cohort, values: Floats) -> bool:
    """Whether equal findings mean the same patient. A few signs are equal by chance."""
    findings = np.nan_to_num(cohort.values[:, np.isfinite(values).any(axis=0)], nan=np.inf)
    return len(np.unique(findings, axis=0)) > 0.95 * len(cohort)


def _read(field: Field, cells: Sequence[Cell]) -> Floats:
    if field.levels:
        return read_levels(field, cells).values
    return read_numbers(field, cells, np.array(list(map(number, cells)))).values


def count_copies(cohort: Cohort, values: Floats, outcome: NDArray) -> int:
    """How many of these patients equal one of `cohort`'s in the outcome and in every finding that they record."""
    recorded = np.isfinite(values).any(axis=0)
    ours, theirs = (
        map(tuple, np.nan_to_num(np.column_stack([findings[:, recorded], outcomes]), nan=np.inf).tolist())
        for findings, outcomes in ((cohort.values, cohort.outcome), (values, outcome))
    )
    return sum(map(set(ours).__contains__, theirs))


def _translated(ours: Field, theirs: Field, column: NDArray) -> Floats:
    if not ours.levels and theirs.levels and not np.isnan(numbers := _read(ours, theirs.levels)).any():
        # A count that has only two values in the second cohort was taken for a category there.
        return np.append(numbers, np.nan)[np.nan_to_num(column, nan=-1).astype(np.intp)]
    unit = ours.find_unit(theirs.unit) if theirs.unit else None
    if ours.kind != theirs.kind or (ours.unit and theirs.unit and not unit):
        first, second = (f"a {field.kind}{f' in {field.unit}' if field.unit else ''}" for field in (ours, theirs))
        raise InputError(Problem(f"it is {first} in the first cohort and {second} in the second.", column=ours.name))
    if not ours.levels:
        return ours.in_unit(unit).stored(column)
    positions = {key(level): index for index, level in enumerate(ours.levels)}
    translated = np.full(len(column), np.nan)
    for index, level in enumerate(theirs.levels):
        if (rows := column == index).any():
            if key(level) not in positions:
                allowed = f"the first cohort has no such value; it has {quote(ours.levels)}."
                raise InputError(Problem(allowed, column=theirs.name, value=level))
            translated[rows] = positions[key(level)]
    return translated
