"""Cohorts by name, by definition file, or straight from a table."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from reliability.cohorts.cohort import Cohort, cohort_from_table
from reliability.cohorts.definition import SHIPPED, Definition, parse_definition
from reliability.cohorts.tables import read_file, read_table


@dataclass(frozen=True)
class CatalogEntry:
    """`available` is false while the cohort's table has yet to be fetched."""

    name: str
    definition: Definition
    available: bool


def list_cohorts() -> tuple[CatalogEntry, ...]:
    entries = []
    for name, path in _definition_files().items():
        definition = _open_definition(path)
        entries.append(CatalogEntry(name, definition, _table_path(path, definition).is_file()))
    return tuple(entries)


def load_cohort(
    source: str | Path,
    outcome: str | None = None,
    positive: str | None = None,
    ignore: Iterable[str] = (),
    coding: str | None = None,
) -> Cohort:
    path = _definition_files()[str(source)]
    definition = _open_definition(path)
    table = _table_path(path, definition)
    return cohort_from_table(read_table(read_file(table), table.name), definition, coding)


def _definition_files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


@cache
def _open_definition(path: Path) -> Definition:
    return parse_definition(read_file(path))


def _table_path(path: Path, definition: Definition) -> Path:
    return path.parent / (definition.table or "")
