"""One field's cells into stored values, with the reason for each cell that is refused."""

import dataclasses
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reliability.arrays import Floats
from reliability.cohorts.definition.fields import Field
from reliability.tables.cells import (
    MISSING,
    SPELLINGS,
    YES_NO,
    Cell,
    dash_is_negative,
    is_number,
    key,
    number,
    split_bound,
    text,
)
from reliability.tables.table import Table

_NUMBER_AND_UNIT = re.compile(r"([+-]?[\d.,]+) ?((?:[^\W\d_]|[%°/×*!↑↓(]|(?<= )10\S+/).*)")
_BEYOND = 0.05


@dataclass(frozen=True)
class Values:
    """`values` has NaN for a gap and for a refused cell. The mappings are by position."""

    values: Floats
    refused: Mapping[int, str]
    """What is allowed."""
    unit: str | None = None
    own_units: Mapping[int, str] = dataclasses.field(default_factory=dict)
    """The units that cells name for themselves."""
    bounds: Mapping[int, str] = dataclasses.field(default_factory=dict)
    """Results such as <5, as they were written, but for their unit."""


class Result(NamedTuple):
    """A number that is not written plainly."""

    sign: str
    written: str
    number: float
    unit: str | None


def result_in(cell: Cell, decimal: str = ".") -> Result | None:
    sign, rest = split_bound(text(cell))
    parts = None if is_number(rest) else _NUMBER_AND_UNIT.fullmatch(rest)
    written, unit = parts.groups() if parts else (rest, None)
    if not is_number(written):
        return None
    return Result(sign, text(cell).removesuffix(unit or "").strip(), number(written, decimal), unit)


def unit_advice(field: Field) -> str:
    return f"the unit must be {' or '.join(field.units)}." if field.unit else "this finding has no unit."


def level_keys(field: Field) -> dict[str, int]:
    """Every spelling of the field's levels, with the level's index."""
    own = {
        key(spelling): index
        for index, level in enumerate(field.levels)
        for spelling in (level, *field.level_aliases.get(level, ()))
    }
    usual = {
        spelling: own[word]
        for pair, spellings in SPELLINGS.items()
        if own.keys() >= set(pair) and len(field.levels) == 2
        for word, others in zip(pair, spellings, strict=True)
        for spelling in others
    }
    return usual | own


def read_levels(field: Field, cells: Sequence[Cell], codes: Mapping[str, str] | None = None) -> Values:
    """`codes`, if given, takes the place of the field's own spellings."""
    known = level_keys(field) if codes is None else {key(c): field.levels.index(level) for c, level in codes.items()}
    if field.levels == YES_NO and dash_is_negative(set(cells)):
        known["-"] = 0
    read: dict[str, float] = dict.fromkeys(MISSING, math.nan) | known | dict.fromkeys(map(key, field.missing), math.nan)
    by_cell = {cell: read.get(key(cell), -1.0) for cell in set(cells)}
    values = np.array([by_cell[cell] for cell in cells], dtype=float)
    allowed = f"must be one of: {', '.join(field.levels if codes is None else codes)}."
    return Values(np.where(values < 0, np.nan, values), dict.fromkeys(np.flatnonzero(values < 0).tolist(), allowed))


def read_numbers(
    field: Field,
    cells: Sequence[Cell],
    numbers: Floats,
    unit: str | None = None,
    decimal: str = ".",
    in_column: bool = False,
) -> Values:
    """`numbers` are the cells as plain numbers, in `unit`. A cell may also be a bound, or name a unit of its own."""
    unit, gaps = unit or field.unit, MISSING | set(map(key, field.missing))
    values = field.in_unit(unit).stored(np.where(np.isin(numbers, list(map(number, field.missing))), np.nan, numbers))
    words, positions = {key(word): value for word, value in field.words.items()}, defaultdict(list)
    for position in np.flatnonzero(np.isnan(numbers)).tolist():
        positions[cells[position]].append(position)
    refused, own_units, bounds = dict[int, str](), dict[int, str](), dict[int, str]()
    for cell, where in positions.items():
        result = result_in(cell, decimal)
        own = field.find_unit(result.unit) if result and result.unit else None
        if key(cell) in words or key(cell) in gaps:
            values[where] = words.get(key(cell), np.nan)
        elif result and (own or not result.unit or result.unit in field.marks):
            values[where] = _beyond(field, result.sign, field.in_unit(own or unit).stored(result.number))
            own_units |= dict.fromkeys(where if own else (), str(own))
            bounds |= dict.fromkeys(where if result.sign else (), result.written)
        else:
            refused |= dict.fromkeys(where, f"must be {_allowed(field, unit)}.")
    for position in np.flatnonzero(~np.isnan(values) & ~_fits(field, values)).tolist():
        used = own_units.get(position, unit)
        hint = _likely_unit(field, field.in_unit(used).shown(values[position]), used, in_column)
        refused[position], values[position] = f"must be {_allowed(field, used)}.{hint}", np.nan
        bounds.pop(position, None)
    return Values(values, dict(sorted(refused.items())), unit, own_units, bounds)


def with_blanks_filled(field: Field, cells: Sequence[Cell]) -> Sequence[Cell]:
    return [field.blank if cell == "" else cell for cell in cells] if field.blank else cells


def read_column(table: Table, position: int, field: Field) -> Values:
    """In the field's own unit and words."""
    if field.levels:
        return read_levels(field, with_blanks_filled(field, table.columns[position]))
    return read_numbers(field, table.columns[position], table.numbers(position), None, table.decimal_mark(position))


def _beyond(field: Field, sign: str, bound: float) -> float:
    """Under a bound, halfway down to the least possible; over it, a twentieth more. A bad one stays as it is."""
    low, high = field.limits or (-math.inf, math.inf)
    if not sign or not low <= bound <= high:
        return bound
    if field.integer and bound % 1 == 0 and sign in "≤≥":
        return bound
    step = field.beyond or _BEYOND * abs(bound)
    if sign in "<≤":
        value = (max(low, 0) + bound) / 2 if bound > 0 and not field.beyond else max(bound - step, low)
        return math.floor(value) if field.integer else value
    value = min(bound + step, high)
    return min(math.floor(value) + 1, high) if field.integer else value


def _fits(field: Field, values: Floats) -> np.ndarray:
    low, high = field.limits or (-1e100, 1e100)  # Larger numbers overflow when squared.
    slack = 1e-9 * (high - low) if field.limits else 0  # A limit must survive conversion to another unit and back.
    is_whole = np.isclose(values, np.round(values), rtol=0) if field.integer else True
    return (values >= low - slack) & (values <= high + slack) & is_whole


def _allowed(field: Field, unit: str | None) -> str:
    kind = "a whole number" if field.integer else "a number"
    if field.limits is None:
        return f"{kind}, in {unit}" if unit else kind
    low, high = (field.in_unit(unit).shown(limit) for limit in field.limits)
    return f"{kind} from {low:.6g} to {high:.6g} {unit or ''}".rstrip()


def _likely_unit(field: Field, shown: float, unit: str | None, in_column: bool) -> str:
    for name, other in field.units.items():
        if name != unit and _fits(field, np.array([other.stored(shown)]))[0]:
            remedy = f"head the column '{field.name} ({name})'" if in_column else "choose that unit"
            return f" It may be in {name}: if so, {remedy}."
    return ""
