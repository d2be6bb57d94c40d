"""What a result has to show, apart from where it is shown: a page, the terminal and the exports all take a Report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reliability.evaluation.metrics import Estimate
from reliability.reports.charts.plot import Plot
from reliability.reports.numbers import rounded, share

Cell = str | int | float | Estimate | None
NOT_AVAILABLE = "n/a"
_FORMATS: dict[str, Callable[[float], str]] = {
    "text": str,
    "count": "{:,}".format,
    "percent": lambda value: share(value, 1),
    "decimal": lambda value: rounded(value, 3),
    "fine": "{:.6f}".format,
}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["text", "count", "percent", "decimal", "fine"] = "text"

    def text(self, cell: Cell) -> str:
        if isinstance(cell, Estimate):
            return f"{self.text(cell.value)} ({self.text(cell.low)} to {self.text(cell.high)})"
        if cell is None:
            return NOT_AVAILABLE
        return cell if isinstance(cell, str) else _FORMATS[self.kind](cell)


@dataclass(frozen=True)
class ReportTable:
    """Cells keep their full precision, and are rounded only when shown. All text is plain, never markup."""

    title: str
    columns: tuple[Column, ...]
    rows: tuple[tuple[Cell, ...], ...]
    reading: str = ""

    @property
    def text_rows(self) -> list[list[str]]:
        return [[column.text(cell) for column, cell in zip(self.columns, row, strict=True)] for row in self.rows]


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    plot: Plot
    reading: str
    """What the chart shows, in words."""


@dataclass(frozen=True, eq=False)
class Topic:
    """One part of a report that is laid out as a document."""

    title: str
    words: tuple[str, ...] = ()
    parts: tuple[Chart | ReportTable, ...] = ()
    to_write: str = ""
    """What only the author can say."""


@dataclass(frozen=True, eq=False)
class Report:
    title: str
    summary: tuple[str, ...]
    parts: tuple[Chart | ReportTable, ...]
    notes: tuple[str, ...] = ()
    listings: tuple[ReportTable, ...] = ()
    """With a row for each patient. They are exported as files, and never shown."""
    outline: tuple[Topic, ...] = ()
    """Where a document has another order than `parts`."""
    warning: str = ""
    """It stands out, before the summary."""


def decimal(estimate: Estimate | float | None) -> str:
    return Column("", "decimal").text(estimate)


def percent(estimate: Estimate | float | None) -> str:
    return Column("", "percent").text(estimate)
