"""Cohorts by name, by definition file, or straight from a table."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import get_args

from platformdirs import user_data_path

from reliability.cohorts.cohort import Cohort, cohort_from_table
from reliability.cohorts.columns import column_names
from reliability.cohorts.definition import SHIPPED, Definition, Visit, parse_definition
from reliability.cohorts.review.proposal import propose
from reliability.cohorts.review.revision import leave_out, with_patient, with_positive
from reliability.errors import InputError, checked_choice
from reliability.tables.table import Table, read_file, read_table

DEFAULT = "cad"


@dataclass(frozen=True)
class CatalogEntry:
    """`available` is false while the cohort's table has yet to be fetched."""

    name: str
    definition: Definition
    available: bool


def list_cohorts() -> tuple[CatalogEntry, ...]:
    """The shipped cohorts, the default first, then those in the folder that HEDGEDX_COHORTS names."""
    definitions = {name: (path, load_definition(name)) for name, path in _definition_files().items()}
    return tuple(
        CatalogEntry(name, definition, table_path(definition, path.parent).is_file())
        for name, (path, definition) in definitions.items()
    )


def load_definition(source: str | Path) -> Definition:
    """The definition of a listed cohort, or the one in a file."""
    path = _find(source)
    return _open_definition(path, _stamp(path))


def load_cohort(
    source: str | Path | Table,
    outcome: str | None = None,
    positive: str | None = None,
    ignore: Iterable[str] = (),
    coding: str | None = None,
    *,
    definition: Definition | str | Path | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    training: bool = True,
    patient: str | None = None,
    visit: Visit | None = None,
) -> Cohort:
    """Load a cohort's name, a definition file, or a table with either `outcome` or an existing `definition`.

    `positive` sets one label against the rest, and `ignore` leaves columns out. With `training` off, as for a cohort
    that is only scored, it may be small and may lack some labels. `patient` names the column that tells whose row
    each is, and `visit` which of a patient's rows counts: the first, the last, or every one as a patient of its own.
    """
    checked_choice("visit", visit or "first", get_args(Visit))
    ignore = (ignore,) if isinstance(ignore, str) else tuple(ignore)
    if isinstance(definition, str | Path):
        definition = load_definition(definition)
    origin = source if isinstance(source, Table) else _find(source)
    if isinstance(origin, Path) and origin.suffix.lower() == ".toml":
        own = load_definition(origin)
        origin, sheet, definition = _existing_table(own, origin.parent), sheet or own.sheet, definition or own
        is_listed = str(source) in _definition_files()
    else:
        is_listed = False
    if definition is None:
        if outcome is None:
            raise InputError("A table needs its outcome column named (--outcome), or a definition.")
        if coding is not None:
            raise InputError(f"The coding '{coding}' belongs to a defined cohort, and does not apply to a bare table.")
        table = _read(origin, sheet, decimal, [outcome])
        proposal = propose(table, outcome, positive, ignore, patient, visit or "first")
        cohort = cohort_from_table(table, proposal.definition, training=training)
        return replace(cohort, notes=(*cohort.notes, *(warning.sentence for warning in proposal.warnings)))
    column = definition.outcome.column
    if outcome is not None and definition.resolve(outcome) != column:
        raise InputError(f"The outcome of '{definition.name}' is '{column}', not '{outcome}'.")
    definition = with_positive(definition, positive) if positive is not None else definition
    definition = leave_out(definition, ignore) if ignore else definition
    if is_listed and isinstance(origin, Path) and not (patient or visit):
        return _load_listed(origin, _stamp(origin), definition, coding, sheet, decimal, training)
    table = _read(origin, sheet, decimal, column_names(definition))
    return cohort_from_table(table, with_patient(definition, table, patient, visit), coding, training)


def table_path(definition: Definition, folder: Path = SHIPPED) -> Path:
    """A fetched table lies in the user's data folder; any other, where the definition in `folder` says."""
    if definition.download:
        home = Path(os.environ.get("HEDGEDX_DATA") or user_data_path("hedgedx", appauthor=False))
        return home / Path(definition.table or definition.name).name
    return folder / (definition.table or f"{definition.name}.csv")


def _existing_table(definition: Definition, folder: Path) -> Path:
    path = table_path(definition, folder)
    if definition.download and not path.is_file():
        name = definition.name
        raise InputError(f"The cohort '{name}' is not on this computer yet. Fetch it with: hedgedx data get {name}")
    return path


def _definition_files() -> dict[str, Path]:
    shipped = sorted(SHIPPED.glob("*.toml"), key=lambda path: (not path.stem.startswith(DEFAULT), path.stem))
    files = {path.stem: path for path in shipped}
    if folder := os.environ.get("HEDGEDX_COHORTS"):
        if not Path(folder).is_dir():
            raise InputError(f"HEDGEDX_COHORTS names '{folder}', which is not a folder.")
        for path in sorted(Path(folder).glob("[!.]*.toml")):
            if files.setdefault(path.stem, path) != path:
                raise InputError(f"'{path.name}' in HEDGEDX_COHORTS has the name of a shipped cohort. Rename it.")
    return files


def _find(source: str | Path) -> Path:
    files = _definition_files()
    path = files.get(source, Path(source)) if isinstance(source, str) else source
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        raise InputError(f"'{source}' is neither a file nor a cohort. The cohorts are {', '.join(files)}.")
    return path


def _stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does, so that no cache outlives an edit."""
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None


@lru_cache(maxsize=128)
def _open_definition(path: Path, stamp: object) -> Definition:
    try:
        return parse_definition(read_file(path))
    except InputError as error:
        raise InputError(replace(each, message=f"{path.name}: {each.message}") for each in error.problems) from None


@lru_cache(maxsize=16)
def _load_listed(
    path: Path,
    stamp: object,
    definition: Definition,
    coding: str | None,
    sheet: str | None,
    decimal: str | None,
    training: bool,
) -> Cohort:
    return cohort_from_table(_read(path, sheet, decimal, column_names(definition)), definition, coding, training)


def _read(origin: Path | Table, sheet: str | None, decimal: str | None, wanted: Iterable[str]) -> Table:
    if isinstance(origin, Table):
        return replace(origin, decimal=decimal) if decimal else origin
    return read_table(read_file(origin), origin.name, sheet, decimal, wanted)
