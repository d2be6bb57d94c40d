"""How much a file may hold."""

from reliability.errors import InputError

FILE_BYTES = 50_000_000
UNPACKED_BYTES = 250_000_000
ROWS = 100_000
COLUMNS = 10_000
CELLS = 3_000_000

WORKBOOK_MEMORY_BYTES = 1_500_000_000
WORKBOOK_SECONDS = 30


def check_size(rows: int, columns: int, cells: int) -> None:
    for size, limit, what in ((rows, ROWS, "rows"), (columns, COLUMNS, "columns"), (cells, CELLS, "cells")):
        if size > limit:
            raise InputError(f"The table has more than the limit of {limit:,} {what}. Split it, or delete stray cells.")
