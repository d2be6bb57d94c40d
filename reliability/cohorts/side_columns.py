"""A column that describes the patients without being evidence about them: a centre, a date, an existing score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from reliability.arrays import Floats, Ints
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.reading.columns import quote
from reliability.errors import InputError, Problem
from reliability.tables.cells import Cell, is_missing, key, number, text

NOWHERE = -1
_DAY_FIRST, _MONTH_FIRST = (
    [f"%{a}{mark}%{b}{mark}%{year}" for mark in "./-" for year in "Yy"] for a, b in ("dm", "md")
)
_UNAMBIGUOUS = ["ISO8601", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%d%b%Y"]


@dataclass(frozen=True, eq=False)
class SideColumn:
    cohort: Cohort
    name: str
    cells: Sequence[Cell]
    """One for each patient."""

    @property
    def gaps(self) -> int:
        return sum(map(is_missing, self.cells))

    def groups(self) -> tuple[list[str], Ints]:
        """Their names, and each patient's place among those, or NOWHERE."""
        names = {key(cell): text(cell) for cell in reversed(self.cells) if not is_missing(cell)}
        places = {each: at for at, each in enumerate(sorted(names))}
        return [names[each] for each in places], np.array([places.get(key(cell), NOWHERE) for cell in self.cells])

    def numbers(self) -> Floats:
        numbers = np.array([number(cell, self.cohort.definition.decimal or ".") for cell in self.cells])
        self._refuse_unread(numbers, "a score must be a number.")
        return numbers

    def in_order(self) -> Floats:
        """Dates, or numbers such as years, as their ranks; NaN for a gap."""
        import pandas as pd  # Slow to import, and only dates need it.

        written = pd.Series([None if is_missing(cell) else text(cell) for cell in self.cells], dtype=object)
        days = written.str.replace(r"[ T]\d\d?:\d\d.*", "", regex=True)
        readings: list[pd.Series] = [pd.Series([number(cell) for cell in self.cells])]
        for formats in (_DAY_FIRST, _MONTH_FIRST):
            by_format = (pd.to_datetime(days, format=each, errors="coerce") for each in (*_UNAMBIGUOUS, *formats))
            readings.append(reduce(pd.Series.fillna, by_format))
        ranks = [np.array(each.rank(method="dense"), dtype=np.float64) for each in readings]
        counts = [np.isfinite(each).sum() for each in ranks]
        first, *others = (each for each, count in zip(ranks, counts, strict=True) if count == max(counts))
        self._refuse_unread(first, "it is no date like the others. Write every date as 2024-03-31.")
        if any(not np.array_equal(first, each, equal_nan=True) for each in others):
            message = "these dates have another order if the month comes first. Write them as 2024-03-31."
            raise InputError(Problem(message, column=self.name))
        return first

    def _refuse_unread(self, read: Floats, why: str) -> None:
        unread = (at for at in np.flatnonzero(np.isnan(read)).tolist() if not is_missing(self.cells[at]))
        if (at := next(unread, None)) is not None:
            raise InputError(Problem(why, int(self.cohort.rows[at]), self.name, text(self.cells[at])))


def side_column_names(cohort: Cohort) -> list[str]:
    """Those that are no findings come first."""
    findings = (
        field.name for field, known in zip(cohort.definition.fields, cohort.recorded.T, strict=True) if known.any()
    )
    return [*(cohort.source.side_columns if cohort.source else ()), *findings]


def find_side_column(cohort: Cohort, name: str) -> SideColumn | None:
    for header, cells in cohort.source.side_columns.items() if cohort.source else ():
        if key(header) == key(name):
            return SideColumn(cohort, header, cells)
    if (field := cohort.definition.find(name)) is None:
        return None
    column = cohort.values[:, cohort.definition.index(field.name)].tolist()
    cells = ["" if np.isnan(each) else field.levels[int(each)] if field.levels else each for each in column]
    return SideColumn(cohort, field.name, cells)


def side_column(cohort: Cohort, name: str) -> SideColumn:
    if (found := find_side_column(cohort, name)) is None:
        raise InputError(f"The cohort has no column '{name}'. It has {quote(side_column_names(cohort))}.")
    return found


def without_findings(cohort: Cohort, names: Sequence[str]) -> Cohort:
    """So that no model learns from such a column, if it was taken for a finding."""
    hidden = [cohort.definition.index(field.name) for field in map(cohort.definition.find, names) if field]
    return replace(cohort, values=np.where(np.isin(range(cohort.values.shape[1]), hidden), np.nan, cohort.values))
