"""A patient's several rows as one, where each holds some of the findings, as REDCap's forms and events do."""

from typing import cast, get_args

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.cohorts.definition.fields import Field, OfSeveral
from reliability.cohorts.reading.repeats import identities
from reliability.errors import Problem
from reliability.tables.question import Interview
from reliability.tables.table import Table


def first_rows(table: Table, patient: int | None) -> Ints:
    """For each row, the position of its patient's first. With no such column, each row is a patient."""
    own = [None] * len(table) if patient is None else identities(table, patient)
    firsts: dict[object, int] = {}
    sound = table.is_sound.tolist()
    return np.array([firsts.setdefault(each if each and sound[at] else at, at) for at, each in enumerate(own)])


def of_several(field: Field, values: Floats, firsts: Ints, interview: Interview) -> OfSeveral | None:
    """Which value counts. It is asked only if some patient has values that differ."""
    if counts := interview.said(field.name, get_args(OfSeveral)) or field.of_several:
        return cast(OfSeveral, counts)
    differing = np.unique(firsts[np.abs(values - values[source_rows(values, firsts, "first")]) > 0])
    if not len(differing):
        return None
    is_ranked = field.ordered or len(field.levels) <= 2
    ends = f" ('{field.levels[-1]}' is higher than '{field.levels[0]}')" if field.levels else ""
    choices = {"first": "The first recorded", "last": "The last recorded"}
    choices |= {each: f"The {each}{ends}" for each in get_args(OfSeveral)[2:] if is_ranked}
    message = f"it has several values for {len(differing):,} of the patients. Which was known at the time of diagnosis?"
    return cast(OfSeveral | None, interview.ask(field.name, Problem(message, column=field.name), choices))


def source_rows(values: Floats, firsts: Ints, counts: OfSeveral | None) -> Ints:
    """For each row, the position of its patient's value that `counts`."""
    positions = np.arange(len(values))
    order = {"first": positions, "last": -positions, "lowest": values, "highest": -values}[counts or "first"]
    ranked = np.lexsort((order, np.isnan(values), firsts))
    patients, starts = np.unique(firsts[ranked], return_index=True)
    return ranked[starts][np.searchsorted(patients, firsts)]
