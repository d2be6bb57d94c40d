"""Where the table lies among a file's rows: titles above, the header, the patients, footers below."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from reliability.errors import Problem
from reliability.tables import limits
from reliability.tables.cells import Cell, is_missing, is_number, text
from reliability.words import first_few

Row = Sequence[Cell]
Rows = dict[int, Row]  # by spreadsheet row number

_TITLE_ROWS = 40
_FOOTER_ROWS = 10
_SAMPLE_CELLS = 50_000
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|median|sd|count|source|notes?)\s*($|[:(=])|total |n ?= ?\d",
    re.I,
)
_UNIT = re.compile(r"[(\[].+[)\]]|\S*[/%°]\S*|years|yrs|mm ?hg|mm|cm|kg|bpm|per minute", re.I)


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...] = ()
    has_header: bool = False
    rows: tuple[tuple[Cell, ...], ...] = ()
    row_numbers: tuple[int, ...] = ()
    faults: Mapping[int, Problem] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def name_rows(numbers: Iterable[int]) -> str:
    """'row 4', 'rows 4, 7', or the first few and how many more."""
    rows = list(numbers)
    return f"row{'s' * (len(rows) > 1)} {first_few(list(map(str, rows)), 5)}"


def find_layout(grid: Sequence[Row], merged: Iterable[tuple[int, int, int]] = ()) -> Layout:
    """`merged` gives the first row, last row and column of each cell that stands for several rows."""
    rows: Rows = {number: row for number, row in enumerate(grid, 1) if _filled(row)}
    if not rows:
        return Layout()
    start, has_header = _find_start(rows)
    names = [" ".join(text(cell).split()) for cell in rows[start]] if has_header else []
    body = {number: row for number, row in rows.items() if number >= start + has_header}
    for first, last, column in merged:
        for number in filter(body.__contains__, range(first + 1, min(last, len(grid)) + 1) if first in body else ()):
            body[number] = [*body[number][:column], body[first][column], *body[number][column + 1 :]]
    notes = [] if has_header else ["The file has no header row."]
    if has_header and len(body) > 1 and _holds_units(*list(body.values())[:2]):
        notes.append(f"Row {min(body)} was read as the columns' units.")
        units = [text(cell).strip("()[]") if _is_word(cell) else "" for cell in body.pop(min(body))]
        names = [f"{name} ({unit})" if unit else name for name, unit in zip_longest(names, units, fillvalue="")]
    skipped = {
        "above the table": [number for number in rows if number < start],
        "repeating the header": [number for number, row in body.items() if has_header and row == rows[start]],
        "as a footer": _find_footer(body),
    }
    for reason, numbers in skipped.items():
        notes += [f"Skipped {name_rows(numbers)} {reason}."] if numbers else []
        for number in numbers:
            body.pop(number, None)
    width = len(names) or Counter(map(len, body.values())).most_common(1)[0][0]
    limits.check_size(len(body), width, len(body) * width)
    faults = _find_faults(body, width)
    if short := [number for number, row in body.items() if len(row) < width and number not in faults]:
        notes.append(f"The last cells are absent from {name_rows(short)}, and were read as not known.")
    cells = [tuple(row) if len(row) == width else (*row[:width], *[""] * (width - len(row))) for row in body.values()]
    names = names or [""] * width
    kept = [column for column in range(width) if names[column] or any(row[column] != "" for row in cells)]
    if len(kept) < width:
        cells = [tuple(row[column] for column in kept) for row in cells]
    header = number_repeats([names[column] or f"Column {column + 1}" for column in kept])
    return Layout(header, has_header, tuple(cells), tuple(body), faults, tuple(notes))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _is_word(cell: Cell) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell)) and not is_number(cell) and not is_missing(cell)


def _find_start(rows: Rows) -> tuple[int, bool]:
    """The table's first row, and whether it is a header: the full row with the most words that occur nowhere else."""
    top = list(rows.items())[: 2 * _TITLE_ROWS]
    fullest = max(_filled(row) for _, row in top)
    full = [(number, row) for number, row in top if 2 * _filled(row) > fullest][: max(3, _SAMPLE_CELLS // fullest)]
    seen = Counter(place for row in {tuple(row) for _, row in full} for place in enumerate(row))

    def names(row: Row) -> int:
        return len({cell for column, cell in enumerate(row) if seen[column, cell] == 1 and _is_word(cell)})

    best, header = max(full[:_TITLE_ROWS], key=lambda numbered: names(numbered[1]))
    if 2 * sum(map(_is_word, header)) > _filled(header):
        return best, True
    # Most names may be numbers, as with time points: a word above a column of numbers still shows a header.
    (first, row), below = full[0], [row for _, row in full[1:]]
    for column, cell in enumerate(row):
        if below and _is_word(cell) and all(column < len(other) and is_number(other[column]) for other in below):
            return first, True
    return next(number for number, row in top if any(map(is_number, row)) or number == first), False


def _holds_units(row: Row, below: Row) -> bool:
    units = [(text(cell), under) for cell, under in zip(row, below, strict=False) if _UNIT.fullmatch(text(cell))]
    return not any(map(is_number, row)) and any(is_number(under) and not is_missing(unit) for unit, under in units)


def _find_footer(body: Rows) -> list[int]:
    """The last rows, for as long as they are totals, remarks, or figures set apart under a blank row."""
    numbers = list(body)
    footer: list[int] = []
    patients = numbers[:-_FOOTER_ROWS]
    first_is_always_filled = len(patients) > _FOOTER_ROWS and all(body[number][0] != "" for number in patients)
    typical = _filled(body[numbers[0]]) if numbers else 0
    is_unbroken = not patients or patients[-1] - patients[0] < len(patients) + 1
    for position in range(len(numbers) - 1, max(0, len(numbers) - 1 - _FOOTER_ROWS), -1):
        row = body[numbers[position]]
        lead = text(next(cell for cell in row if cell != ""))
        recent = max(0, position - _FOOTER_ROWS)
        is_apart = numbers[position] - numbers[recent] > position - recent
        is_alone = _filled(row) == 1 < typical and row[0] != "" and not is_number(lead)
        is_remark = is_alone and (lead[0] in "#*(-=" or len(lead.split()) > (1 if is_apart else 2))
        is_stray = is_apart and is_unbroken and first_is_always_filled and row[0] == "" and 2 * _filled(row) <= typical
        is_summary = _SUMMARY.match(lead) and not any(lead in body[number] for number in numbers[recent:position])
        if not (is_summary or is_remark or is_stray):
            break
        footer.insert(0, numbers[position])
    return footer


def _find_faults(body: Rows, width: int) -> dict[int, Problem]:
    """Rows whose cells may have slipped sideways. Short rows are sound where the file leaves off empty last cells."""
    lengths = Counter(map(len, body.values()))
    short = sum(count for length, count in lengths.items() if length < width)
    trims = not any(row[-1] == "" for row in body.values()) and (short > 1 or len(body) < 3)
    faults = {}
    for number, row in body.items():
        is_usual = len(lengths) == 1 and not _filled(row[width:])
        if len(row) != width and not is_usual and not (trims and len(row) < width):
            advice = "Put quotes round a cell that holds the separator" if len(row) > width else "Mark each gap"
            faults[number] = Problem(
                f"the table has {width} cells a row, and this has {len(row)}. {advice}.", row=number
            )
    return faults


def number_repeats(names: list[str]) -> tuple[str, ...]:
    header: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        numbered = name
        while numbered in header:
            repeats[name] += 1
            numbered = f"{name} #{repeats[name] + 1}"
        header[numbered] = None
    return tuple(header)
