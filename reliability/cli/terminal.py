"""Results to standard output; progress and notes to standard error."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reliability.parallel import Progress
    from reliability.reports.report import Report, ReportTable

_PIPED_WIDTH = 200


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)


@contextmanager
def progress_bar(doing: str) -> Iterator["Progress"]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(doing, total=1)
        yield lambda fraction: bar.update(task, completed=fraction)


def print_rows(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*row)
    # With markup and emoji on, a label such as [red] would be obeyed instead of shown.
    Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(
        table
    )


def print_table(table: "ReportTable") -> None:
    print(f"\n{table.title}")
    print_rows([column.name for column in table.columns], table.text_rows)
    print(table.reading)


def print_report(report: "Report") -> None:
    """Without its charts."""
    from reliability.reports.report import ReportTable

    print(report.title, *filter(None, [report.warning]), *report.summary, sep="\n")
    for part in report.parts:
        if isinstance(part, ReportTable):
            print_table(part)
    print("", *report.notes, sep="\n")
