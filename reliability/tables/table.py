"""The one reader of tables: bytes in, header and rows of cells out."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from propcache import cached_property

from reliability.arrays import Bools, Floats
from reliability.errors import InputError, Problem
from reliability.tables import limits
from reliability.tables.cells import DECIMAL_MARKS, Cell, decimal_marks, key, number, reads_two_ways, text
from reliability.tables.delimited import read_delimited
from reliability.tables.layout import Layout, find_layout
from reliability.tables.question import Question
from reliability.tables.workbook import is_workbook, read_sheets

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = ("csv", "tsv", "txt", "data", "xlsx", "xls")
_PLAIN_NUMBERS = re.compile(r"[0-9.eE+\-]*")


@dataclass(frozen=True, eq=False)
class Table:
    """`rows` are as wide as `header`, with "" for an empty cell. `faults` holds the rows that cannot be lined up."""

    name: str
    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...] = field(repr=False)
    row_numbers: tuple[int, ...] = field(repr=False)
    has_header: bool = True
    faults: Mapping[int, Problem] = field(default_factory=dict, repr=False)
    notes: tuple[str, ...] = ()
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    separator: str | None = None
    decimal: str | None = None

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> tuple[tuple[Cell, ...], ...]:
        return tuple(zip(*self.rows, strict=True))

    @cached_property
    def is_sound(self) -> Bools:
        return ~np.isin(self.row_numbers, list(self.faults))

    def frame(self, rows: int | None = None) -> "pd.DataFrame":
        """The first `rows` rows (all by default) as text, indexed by spreadsheet row."""
        import pandas as pd

        cells = [list(map(text, row)) for row in self.rows[:rows]]
        return pd.DataFrame(cells, columns=list(self.header), index=pd.Index(self.row_numbers[:rows], name="Row"))

    def numbers(self, column: int) -> Floats:
        """The column as numbers, with NaN for a cell that is not one."""
        if column not in self._numbers:
            self._numbers[column] = self._parse_numbers(column)
        return self._numbers[column].copy()

    @cached_property
    def _numbers(self) -> dict[int, Floats]:
        return {}

    def _parse_numbers(self, column: int) -> Floats:
        cells = self.columns[column]
        mark = self.decimal_mark(column)
        if mark == "." and self.separator and _PLAIN_NUMBERS.fullmatch("".join(cells)):  # type: ignore[arg-type]
            try:
                values = np.array([cell or "nan" for cell in cells], dtype=float)
                return np.where(np.isfinite(values), values, np.nan)
            except ValueError:
                pass  # Dates, ranges and dashes are made of the same characters.
        read = {cell: number(cell, mark) for cell in set(cells)}
        return np.array([read[cell] for cell in cells])

    def decimal_mark(self, column: int) -> str:
        """The mark the user stated, or that the column shows, or that the rest of the file does."""
        cells = self.columns[column]
        doubtful = next(filter(reads_two_ways, cells), None)
        if self.decimal or doubtful is None:
            return self.decimal or "."
        marks = decimal_marks(cells) or self._marks
        if len(marks) == 1:
            return min(marks)
        if self.separator == "," and not any("," in text(cell) for cell in cells):
            return "."
        message = "this number can be read in two ways. Which is the file's decimal mark?"
        row = self.row_numbers[cells.index(doubtful)]
        raise Question(Problem(message, row, self.header[column], text(doubtful)), "decimal", DECIMAL_MARKS)

    @cached_property
    def _marks(self) -> set[str]:
        return decimal_marks(cell for row in self.rows for cell in row)


def read_table(
    data: bytes, filename: str, sheet: str | None = None, decimal: str | None = None, wanted: Iterable[str] = ()
) -> Table:
    """Read delimited text or a workbook, told apart by content. A sheet with a `wanted` column is preferred."""
    name = Path(filename).name
    if len(data) > limits.FILE_BYTES:
        raise InputError(f"'{name}' is larger than the limit of {limits.FILE_BYTES // 10**6} MB.")
    if decimal is not None and decimal not in DECIMAL_MARKS:
        raise Question(f"'{decimal}' is not a decimal mark.", "decimal", DECIMAL_MARKS)
    sheets: tuple[str, ...] = ()
    separator = None
    if is_workbook(data):
        sheets, grids = read_sheets(data, sheet)
        layouts = {title: find_layout(grid) for title, grid in grids.items()}
        sheet = _choose_sheet(layouts, wanted)
        layout, how = layouts[sheet], f"Read sheet '{sheet}'"
        if others := [title for title in sheets if title != sheet]:
            how += f" (not {', '.join(map(repr, others))})"
    else:
        delimited = read_delimited(data)
        layout, how, separator, sheet = find_layout(delimited.rows), delimited.how, delimited.separator, None
    if not layout.rows:
        raise InputError(f"'{name}' has no rows of patients." if layout.header else f"'{name}' is empty.")
    if len(layout.faults) == len(layout.rows):
        raise InputError(list(layout.faults.values())[:5])
    return Table(
        name=name,
        header=layout.header,
        rows=layout.rows,
        row_numbers=layout.row_numbers,
        has_header=layout.has_header,
        faults=layout.faults,
        notes=(f"{how}: {_size(layout)}.", *layout.notes),
        sheet=sheet,
        sheets=sheets,
        separator=separator,
        decimal=decimal,
    )


def read_file(path: Path) -> bytes:
    """The file's bytes, stopping just past the size limit so that the reader can refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"'{path}' cannot be read: {error.strerror}.") from None


def _size(layout: Layout) -> str:
    rows, columns = len(layout.rows), len(layout.header)
    return f"{rows:,} row{'s' * (rows != 1)}, {columns:,} column{'s' * (columns != 1)}"


def _choose_sheet(layouts: Mapping[str, Layout], wanted: Iterable[str]) -> str:
    keys = set(map(key, wanted))
    filled = [title for title, layout in layouts.items() if layout.rows]
    fitting = [title for title in filled if keys & set(map(key, layouts[title].header))]
    candidates = fitting or [title for title in filled if len(layouts[title].header) > 1] or filled
    if len(candidates) > 1:
        sizes = {title: f"{title} ({_size(layouts[title])})" for title in filled}
        raise Question("The workbook has several sheets. Which holds the patients?", "sheet", sizes)
    return (candidates or list(layouts))[0]
