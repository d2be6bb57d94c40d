"""A patient with several rows counts once.

Its other rows would teach the model that scores it, and would make the cohort's patients look less strange than a
new one. Which row counts is chosen without the outcome.
"""

import re
from collections.abc import Iterable

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.definition import Definition, Visit
from reliability.tables.cells import Cell, is_missing, is_number, key, text
from reliability.tables.layout import name_rows
from reliability.tables.table import Table

_NUMBER = r"(id|identifier|number|nummer|no|nr|nbr|num|code|key|ref|#)"
# The surest names first, each with the fewest different values that make it an identifier and not a finding.
_NAMES = (
    (
        re.compile(
            rf"(pat|patient|patienten|pt|subject|subj|participant|person|nhs){_NUMBER}|idpatient|mrn|pid|usubjid"
        ),
        3,
    ),
    (re.compile(rf"(record|case|study|sample){_NUMBER}|(hospital|medicalrecord)(number|no|nr)|u?id|identifier"), 11),
    (re.compile(r"patient|subject|participant|case|record|pseudonym|(patient|full)?name"), 11),
)
_MEASURED_FROM = 11
"""Different values. Findings with fewer, such as signs and grades, often agree from one patient to the next."""
_BEYOND_CHANCE = 1e-3
_HARMFUL_SHARE = 0.02
"""Of the rows. Fewer copies change no result to speak of, so they are left for the user to judge."""


def find_patient_column(table: Table, candidates: Iterable[int]) -> int | None:
    """The column that is named as a patient's identifier. That of a ward, a doctor or a visit is not."""
    names = {position: re.sub(r"[.:-]", "", key(table.header[position])) for position in candidates}
    for pattern, fewest in _NAMES:
        counts = {
            position: len(set(map(_identity, table.columns[position])) - {None})
            for position, name in names.items()
            if pattern.fullmatch(name) and not np.any(np.nan_to_num(table.numbers(position)) % 1)
        }
        if fitting := [position for position, count in counts.items() if count >= fewest]:
            return min(fitting, key=counts.__getitem__)
    return None


def one_row_each(table: Table, column: int, usable: Bools, visit: Visit) -> Bools:
    """The first or last `usable` row of each patient. A row with no identifier is a patient of its own."""
    chosen: dict[object, int] = {}
    for position in np.flatnonzero(usable)[:: -1 if visit == "first" else 1].tolist():
        identity = _identity(table.columns[column][position])
        chosen[position if identity is None or visit == "every" else identity] = position
    return np.isin(np.arange(len(table)), list(chosen.values()))


def counted_rows(
    table: Table, definition: Definition, column: int | None, usable: Bools, values: Floats, outcome: Floats
) -> tuple[Bools, list[str]]:
    """The `usable` rows that count, and a note if that is not all of them."""
    if definition.visit == "every":
        return usable, []
    if column is not None:
        counted = one_row_each(table, column, usable, definition.visit)
        how = f"by '{table.header[column]}'. Each counts once, by its {definition.visit} row"
    else:
        copies = np.flatnonzero(usable)[copied_rows(values[usable], outcome[usable])]
        counted = usable & ~np.isin(np.arange(len(table)), copies)
        rows = name_rows([table.row_numbers[position] for position in copies]) if len(copies) else ""
        how = f"as an earlier row stands again, to the last digit, in {rows}. Each counts once"
    note = f"The {usable.sum():,} rows are of {counted.sum():,} patients, {how}."
    return counted, [note] * bool(counted.sum() < usable.sum())


def _identity(cell: Cell) -> str | None:
    if is_missing(cell):
        return None
    # A long number keeps all its digits, which `key` would round.
    return text(cell).lstrip("0") if is_number(cell) else key(cell)


def copied_rows(values: Floats, outcome: Floats) -> Ints:
    """Rows equal to an earlier one, where chance would hardly give two such measurements anywhere in the table."""
    whole = np.nan_to_num(np.column_stack([values, outcome]) + 0.0, nan=np.inf)
    first: dict[bytes, int] = {}
    original = np.array(
        [first.setdefault(row.tobytes(), position) for position, row in enumerate(whole)], dtype=np.intp
    )
    (repeated,) = (original != np.arange(len(whole))).nonzero()
    if not len(repeated):
        return repeated
    distinct = values[list(first.values())]
    log_chance = np.full(len(repeated), 2 * np.log(len(distinct)))
    for column, own in zip(distinct.T, values[repeated].T, strict=True):
        levels, counts = np.unique(column[np.isfinite(column)], return_counts=True)
        if len(levels) >= _MEASURED_FROM:
            known = np.isfinite(own)
            # The other rows that share the value; a tenth of one where none does.
            log_chance[known] += np.log((counts[np.searchsorted(levels, own[known])] - 0.9) / len(distinct))
    copies = repeated[log_chance < np.log(_BEYOND_CHANCE)]
    return copies if len(copies) >= _HARMFUL_SHARE * len(whole) else copies[:0]
