"""Workbooks into rows of cells.

A sheet is laid out in memory as a full rectangle, so one stray cell far away can ask for gigabytes, and the parser
then aborts. It therefore runs in a process of its own, with capped memory and time. Data travels by pipe only.
"""

import io
import json
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from reliability.errors import InputError
from reliability.tables import limits
from reliability.tables.cells import Cell, key, tidy
from reliability.tables.question import Question

_DAMAGED = "The workbook cannot be opened: it is damaged, password-protected, or not XLSX or XLS. Save it again."
_TOO_LARGE = (
    f"The workbook is damaged, or too large to open: the limit is {limits.CELLS:,} cells, "
    "counted out to the farthest one. Delete stray cells far from the table, or save the sheet as CSV."
)


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(data: bytes, sheet: str | None) -> tuple[tuple[str, ...], dict[str, list[list[Cell]]]]:
    """The names of all sheets, and the cells of the named sheet or else of every visible one."""
    if data.startswith(b"PK"):
        _check_unpacked_size(data)
    try:
        child = subprocess.run(
            [sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[2],  # So that this very package is found, installed or not.
            input=json.dumps(sheet).encode() + b"\n" + data,
            capture_output=True,
            timeout=limits.WORKBOOK_SECONDS,
            check=True,
        )
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
        raise InputError(_TOO_LARGE) from None
    answer = json.loads(child.stdout)
    if "error" in answer:
        raise InputError(answer["error"])
    if not answer["grids"]:
        message = "The workbook has no visible sheet." if sheet is None else f"The workbook has no sheet '{sheet}'."
        raise Question(message, "sheet", {name: name for name in answer["names"]})
    return tuple(answer["names"]), answer["grids"]


def _check_unpacked_size(data: bytes) -> None:
    try:
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(_DAMAGED) from None
    if size > limits.UNPACKED_BYTES:
        raise InputError(f"The workbook unpacks to more than the limit of {limits.UNPACKED_BYTES // 10**6} MB.")


def _parse(data: bytes, sheet: str | None) -> dict[str, Any]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = [each for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    names = [each.name for each in sheets]
    if sheet is None:
        chosen = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
    else:
        chosen = [sheet] if sheet in names else [name for name in names if key(name) == key(sheet)]
    grids, cells = {}, 0
    for name in chosen:
        grid = workbook.get_sheet_by_name(name, load_merged_cells=False)
        last_row, last_column = grid.end or (0, 0)
        cells += (last_row + 1) * (last_column + 1)
        limits.check_size(last_row, last_column + 1, cells)
        rows = grid.to_python(skip_empty_area=False, preserve_errors=True)
        grids[name] = [list(map(_cell, row)) for row in rows]
    if sum(len(c) for rows in grids.values() for row in rows for c in row if isinstance(c, str)) > limits.FILE_BYTES:
        raise InputError(f"The workbook holds more than the limit of {limits.FILE_BYTES // 10**6} MB of text.")
    return {"names": names, "grids": grids}


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return float(value)
    return tidy(str(getattr(value, "value", value)))  # An error such as #DIV/0! keeps its text in `value`.


def _main() -> None:
    with suppress(ImportError, ValueError):  # Windows and macOS have no such cap.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core dump would put patients on the disk.
        resource.setrlimit(resource.RLIMIT_DATA, (limits.WORKBOOK_MEMORY_BYTES,) * 2)
    from python_calamine import CalamineError

    sheet = json.loads(sys.stdin.buffer.readline())
    try:
        answer = _parse(sys.stdin.buffer.read(), sheet)
    except InputError as error:
        answer = {"error": str(error)}
    except CalamineError as error:
        answer = {"error": _TOO_LARGE if "limit" in str(error) else _DAMAGED}
    sys.stdout.write(json.dumps(answer))


if __name__ == "__main__":
    _main()
