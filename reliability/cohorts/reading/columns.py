"""A table's columns matched to a definition's fields, and read."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reliability.cohorts.definition import Coding, Definition
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.reading.misspelling import misspelt
from reliability.cohorts.reading.values import (
    Values,
    level_keys,
    read_levels,
    read_numbers,
    unit_advice,
    with_blanks_filled,
)
from reliability.errors import InputError, Problem
from reliability.tables.cells import Cell, is_missing, is_number, key, number, text
from reliability.tables.question import GAPS, NEW, Interview, Question
from reliability.tables.table import Table
from reliability.words import first_few

Role = Literal["training", "scored", "patients"]
"""What a table is read as: the cohort to learn from, a second cohort, or a list."""

RECURRING = 3
"""A word in so many cells is meant, and no slip."""

_SCALE = re.compile(r".*=.*|[\d.]+ ?(-|to|\.\.) ?[\d.]+")
_BRACKETED = re.compile(r"(.+?) ?[(\[]([^()\[\]]+)[)\]]")
_CONCENTRATION = re.compile(r"(mol|g|eq|u) ?/ ?[dm]?l", re.I)
_CODE_FIRST = re.compile(r"(\d+) ?[=:] ?([^\d=:,;/()\[\]]+)")
_CODE_LAST = re.compile(r"([^\d=:,;/()\[\]]+)[=:] ?(\d+)")
_REPEAT = re.compile(r" #\d+$")


@dataclass(frozen=True)
class Match:
    position: int
    field: Field
    unit: str | None = None
    needs_coding: bool = False


@dataclass(frozen=True)
class Columns:
    """`matches` and `read` are by field name; `others` are the positions of the columns that were not recognised."""

    matches: Mapping[str, Match]
    read: Mapping[str, Values]
    others: tuple[int, ...]
    notes: tuple[str, ...]
    """What bears on the values."""
    unused: tuple[str, ...]
    """The columns that the definition knows, and does not use here."""
    in_codes: frozenset[str]
    """The categories that the table writes as numbers."""


def split_unit(header: str) -> tuple[str, str | None]:
    """'Cholesterol (mmol/L)' as its name and its unit."""
    parts = _BRACKETED.fullmatch(header)
    return (parts[1], parts[2]) if parts else (header, None)


def is_unit(bracketed: str | None) -> bool:
    """A header's brackets can also hold a scale's range, or its codes."""
    return bool(bracketed) and not _SCALE.fullmatch(str(bracketed))


def column_names(definition: Definition) -> list[str]:
    """The headers by which a sheet of this definition's patients is known."""
    return [name for field in definition.fields for name in (field.name, field.label, *field.aliases)]


def find_column(table: Table, name: str) -> int:
    """The position of the column with this header, with or without its unit."""
    if name in table.header:
        return table.header.index(name)
    for headers in (table.header, [split_unit(header)[0] for header in table.header]):
        if (keys := list(map(key, headers))).count(key(name)) == 1:
            return keys.index(key(name))
    raise InputError(f"There is no column '{name}'. The file has {quote(table.header, 60)}.")


def read_columns(table: Table, definition: Definition, coding: str | None, role: Role, interview: Interview) -> Columns:
    chosen = _find_coding(definition, coding)
    outcome = definition.outcome.column
    header = _header(table, definition, chosen)
    matches = _match(header, definition, role, interview)
    interview.close()
    if role == "patients":
        matches.pop(outcome, None)
    if not matches.keys() - {outcome}:
        raise InputError(
            f"No column was recognised. The file has {quote(table.header)}; "
            f"it needs a header row with some of {quote([field.name for field in definition.fields], 40)}."
        )
    read = {name: _read(table, match, definition, chosen, role) for name, match in matches.items()}
    for name, match in matches.items() if role == "scored" else ():
        read[name] = _with_other_words(match.field, table.columns[match.position], read[name], interview)
    interview.close()
    used = {match.position for match in matches.values()}
    rest = [position for position in range(len(header)) if position not in used]
    notes = [f"Read with the coding '{coding}': {chosen.description}"] if chosen else []
    notes += [
        f"Column '{header[match.position]}' was converted from {match.unit} to {match.field.unit}."
        for match in matches.values()
        if match.unit not in (None, match.field.unit)
    ]
    notes += [
        f"Column '{header[match.position]}' was read as it stands, as the cohort does not state its own unit."
        for match in matches.values()
        if not (match.field.unit or match.field.levels or definition.resolve(header[match.position]))
        and is_unit(split_unit(header[match.position])[1])
    ]
    categories = ((name, table.columns[match.position]) for name, match in matches.items() if match.field.levels)
    return Columns(
        matches,
        read,
        tuple(position for position in rest if not definition.resolve(header[position])),
        tuple(notes),
        tuple(header[position] for position in rest if definition.resolve(header[position])),
        frozenset(name for name, cells in categories if not chosen and any(map(is_number, set(cells)))),
    )


def unused_notes(unused: Sequence[str], unrecognised: Sequence[str]) -> list[str]:
    kinds = {"Not used as findings": unused, "Not recognised, so not used": unrecognised}
    return [f"{words}: {quote(names, 200)}." for words, names in kinds.items() if names]


def quote(names: Sequence[str], most: int = 15) -> str:
    return first_few([f"'{name}'" for name in names], most)


def _ask_coding(definition: Definition, problem: str | Problem) -> Question:
    return Question(problem, "coding", {name: coding.description for name, coding in definition.codings.items()})


def _find_coding(definition: Definition, coding: str | None) -> Coding | None:
    if coding is None:
        return None
    if not definition.codings:
        raise InputError(f"The cohort '{definition.name}' has no codings, so '{coding}' does not apply.")
    if key(coding) not in (codings := {key(name): each for name, each in definition.codings.items()}):
        raise _ask_coding(definition, f"There is no coding '{coding}'.")
    return codings[key(coding)]


def _header(table: Table, definition: Definition, coding: Coding | None) -> Sequence[str]:
    if table.has_header or any(field.name in table.header for field in definition.fields):
        return table.header
    outcome = definition.outcome.column
    for each in [coding] if coding else definition.codings.values():
        for order in (each.columns, [name for name in each.columns if definition.resolve(name) != outcome]):
            if len(order) == len(table.header) and coding:
                return order
            if len(order) == len(table.header):
                raise _ask_coding(definition, "The file has no header row. Which coding does it follow?")
    raise InputError(
        f"The file has no header row, and its {len(table.header)} columns are in no order known for this cohort. "
        f"Add a first row with names from {quote([field.name for field in definition.fields], 40)}."
    )


def _match(header: Sequence[str], definition: Definition, role: Role, interview: Interview) -> dict[str, Match]:
    columns = (*definition.fields, definition.outcome.as_field())
    fields = {field.name: field for field in columns if role == "patients" or not field.rule_only}
    coded = {key(name): field for each in definition.codings.values() for name, field in each.names.items()}
    with_units = {
        key(f"{name} {joiner} {unit.replace('/', slash)}"): (field.name, unit)
        for field in fields.values()
        for unit in field.units
        for name in (field.name, field.label, *field.aliases)
        for slash in ("/", "")
        for joiner in ("", ",", "in")
    }

    def identify(column: str) -> tuple[str | None, str | None, bool]:
        """The column's field, the unit that it states, and whether it means nothing without a coding."""
        plain = _REPEAT.sub("", column).removeprefix("'")
        base, written = split_unit(plain)
        for name, unit in ((column, None), (plain, None), (base, written)):
            if found := coded.get(key(name)) or definition.resolve(name):
                # The definition may have put right the unit in its own table's header, but in no other.
                is_checked = role != "training" and found in fields and definition.resolve(base) == found
                return found, written if is_checked else unit, key(name) in coded
        found, unit = with_units.get(key(plain), (None, None))
        return found, unit, False

    identified = list(map(identify, header))
    present = {found for found, *_ in identified}
    missing = [field for name, field in fields.items() if name not in present]
    unknown = {column: split_unit(column) for column, (name, *_) in zip(header, identified, strict=True) if not name}
    meant = misspelt({column: base for column, (base, _) in unknown.items()}, missing, interview)
    matches: dict[str, Match] = {}
    problems = []
    for position, (column, found) in enumerate(zip(header, identified, strict=True)):
        name, written, needs_coding = (meant[column], unknown[column][1], False) if column in meant else found
        if name not in fields:
            continue
        field = fields[name]
        unit = field.find_unit(written) if written else None
        # Other brackets are remarks, such as (0-3); but 'Ca (mmol/L)' is another finding than a count named ca.
        if is_unit(written) and not unit and (field.unit or (not field.levels and _CONCENTRATION.search(str(written)))):
            problems.append(Problem(unit_advice(field), column=column))
        if name in matches:
            first = header[matches[name].position]
            problems.append(Problem(f"it gives the same finding as column '{first}'. Keep one.", column=column))
        matches[name] = Match(position, field, unit, needs_coding)
    if problems:
        raise InputError(problems)
    return matches


def _read(table: Table, match: Match, definition: Definition, coding: Coding | None, role: Role) -> Values:
    field, cells, column = match.field, table.columns[match.position], table.header[match.position]
    if coding and field.name in coding.missing:
        field = field.model_copy(update={"missing": (*field.missing, *coding.missing[field.name])})
    if not match.needs_coding and (legend := _legend(field, column)) and any(map(is_number, set(cells))):
        return read_levels(field, cells, {level: level for level in field.levels} | legend)
    if coding is None and (match.needs_coding or _holds_codes(field, cells, definition)):
        position = next((position for position, cell in enumerate(cells) if not is_missing(cell)), 0)
        words = f", or write a column '{field.name}' in words: {', '.join(field.levels)}" if field.levels else ""
        message = f"its meaning depends on the file's coding. State the coding{words}."
        raise _ask_coding(definition, Problem(message, table.row_numbers[position], column, text(cells[position])))
    if field.kind == "number":
        return _read_measurements(table, match, field, role)
    codes = coding.values.get(field.name) if coding else None
    codes = codes if codes and (match.needs_coding or _holds_codes(field, cells, definition)) else None
    read = read_levels(field, cells if role == "patients" else with_blanks_filled(field, cells), codes)
    # Refusing only the codes that are new would leave the others to be misread, as 1 is in a file coded 1 and 2.
    strange = [position for position in read.refused if is_number(cells[position])]
    is_shifted = 0 < len(np.unique(read.values[~np.isnan(read.values)])) < len(field.levels)
    if len(strange) > max(not is_shifted, len(cells) // 10) and any(map(is_number, _accepted(cells, read))):
        advice = f"Write {', '.join(field.levels)}, or give the codes in the header, as in (1=yes, 2=no)."
        message = f"the file does not follow this coding, so its other codes could be either way round. {advice}"
        raise InputError(Problem(message, table.row_numbers[strange[0]], column, text(cells[strange[0]])))
    return read


def _with_other_words(field: Field, cells: Sequence[Cell], read: Values, interview: Interview) -> Values:
    """A word that recurs in a second cohort, and that the first lacks, may be its name for one of the levels."""
    values, refused = read.values.copy(), dict(read.refused)
    for word, count in Counter(cells[at] for at in refused if field.levels).most_common(len(field.levels)):
        problem = Problem(
            f"{count:,} rows have this, and the cohort does not. What is it?", None, field.name, text(word)
        )
        choices = {level: f"It is '{level}'" for level in field.levels} | {GAPS: "None of them: it is not known"}
        choice = interview.ask(f"{NEW}{field.name}:{text(word)}", problem, choices) if count >= RECURRING else None
        for position in [at for at in refused if cells[at] == word] if choice else ():
            values[position] = field.levels.index(choice) if choice in field.levels else np.nan
            del refused[position]
    return replace(read, values=values, refused=refused)


def _accepted(cells: Sequence[Cell], read: Values) -> set[Cell]:
    return {cell for cell, value in zip(cells, read.values.tolist(), strict=True) if not math.isnan(value)}


def _read_measurements(table: Table, match: Match, field: Field, role: Role) -> Values:
    cells, numbers = table.columns[match.position], table.numbers(match.position)
    if role == "training" and table.sheet and not field.unit and np.isnan(numbers).all():
        # With no unit, a sheet's column of percentages holds the fractions behind them.
        numbers = np.array([number(text(cell).removesuffix("%")) / 100 for cell in cells])
    read = read_numbers(field, cells, numbers, match.unit, table.decimal_mark(match.position), in_column=True)
    # A spreadsheet stores 75% as 0.75.
    is_comparable = field.limits or any(read.values[position] > 1 for position in read.own_units)
    if (match.unit or field.unit) == "%" and is_comparable and np.nansum(numbers) > 0 and np.nanmax(numbers) < 1:
        message = "every plain value is below 1, as if stored as a fraction. Write 75% as 75, or as 75%."
        raise InputError(Problem(message, column=table.header[match.position]))
    return read


def _legend(field: Field, header: str) -> dict[str, str]:
    """The codes that a header such as 'Sex (1=female, 2=male)' spells out. They outrank the usual ones."""
    known = level_keys(field)
    pairs = _CODE_FIRST.findall(header) + [(code, word) for word, code in _CODE_LAST.findall(header)]
    legend = {code: field.levels[known[key(word)]] for code, word in pairs if key(word) in known}
    return legend if len(legend) > 1 else {}


def _holds_codes(field: Field, cells: Sequence[Cell], definition: Definition) -> bool:
    """Whether much of the column is known only to a coding; an odd cell among words is just a bad cell."""
    codes = {key(code) for coding in definition.codings.values() for code in coding.values.get(field.name, ())}
    if not (codes := codes and codes - level_keys(field).keys()):
        return False
    counts = {cell: count for cell, count in Counter(cells).items() if not is_missing(cell)}
    coded = sum(count for cell, count in counts.items() if key(cell) in codes)
    words = sum(count for cell, count in counts.items() if key(cell) in level_keys(field))
    return 2 * coded > words
