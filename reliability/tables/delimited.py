"""Delimited text into rows of cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from charset_normalizer import from_bytes

from reliability.errors import InputError, Problem
from reliability.tables import limits
from reliability.tables.cells import Cell, is_number, tidy

# In order of preference. Offered more one-byte encodings, the library misread most short Western files.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SHEET_ROWS = 2**20
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 300_000


@dataclass(frozen=True)
class Delimited:
    rows: list[Sequence[Cell]]
    separator: str
    how: str


def read_delimited(data: bytes) -> Delimited:
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0, preemptive_behaviour=False)
    decoded = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    content = str(decoded)
    if decoded is None or "\0" in content or content.lstrip().startswith(("%PDF", "<?xml", "<html", "<!", "{", "[{")):
        raise InputError(
            "The file is neither delimited text nor a workbook, or its encoding is not known. "
            "Save it as CSV (UTF-8) or XLSX."
        )
    separator = _separator(content[:_SAMPLE_CHARACTERS])
    rows: list[Sequence[Cell]] = []
    filled = cells = 0
    try:
        for row in csv.reader(_lines(content, separator), delimiter=separator, skipinitialspace=True, strict=True):
            rows.append(list(map(tidy, row)) if any(row) else ())
            filled, cells = filled + any(row), cells + len(rows[-1])
            # A spreadsheet may save empty rows down to its last; those count for little.
            limits.check_size(max(filled - 1, len(rows) - _SHEET_ROWS), len(row), cells)
    except csv.Error as error:
        message = f"this row cannot be split into cells ({error}). Look for a quotation mark that is not closed."
        raise InputError(Problem(message, row=len(rows) + 1)) from None
    encoding = decoded.encoding.replace("_", "-").upper()
    return Delimited(rows, separator, f"Read as {encoding} text separated by {_SEPARATORS[separator]}")


def _lines(content: str, separator: str) -> Iterator[str]:
    for line in io.StringIO(content.rstrip("\x1a"), newline=None):
        # Checked before the line is split, as one line can hold millions of cells.
        if line.count(separator) > limits.CELLS:
            limits.check_size(1, line.count(separator), 0)
        yield line.strip() + "\n" if separator == " " else line


def _separator(sample: str) -> str:
    """The separator that leaves the most cells whole. csv.Sniffer is misled by titles and decimal commas."""
    lines = list(islice(filter(str.strip, sample.splitlines()), _SAMPLE_LINES))

    def split(separator: str) -> list[list[str]]:
        return [
            next(csv.reader([line[:100_000].strip(" ")], delimiter=separator, skipinitialspace=True)) for line in lines
        ]

    def whole_cells(separator: str) -> int:
        cells = [cell.strip() for row in split(separator) if len(row) > 1 for cell in row]
        return sum(is_number(cell) or not set(cell) & set("\t;|,") for cell in cells)

    best = max("\t;|,", key=whole_cells)
    if 2 * sum(len(row) > 1 for row in split(best)) > len(lines):
        return best
    widths = Counter(len(row) for row in split(" "))
    spaced = any(width > 2 and count > 0.8 * len(lines) for width, count in widths.items())
    return " " if spaced else best if whole_cells(best) else ","
