"""Patients to be assessed: one from a form or a call, and the template for many."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

import numpy as np

from reliability.arrays import Floats
from reliability.cohorts.definition import Definition
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.reading.columns import quote
from reliability.cohorts.reading.values import Values, read_levels, read_numbers, unit_advice
from reliability.errors import InputError, Problem
from reliability.tables.cells import Cell, cell_of, inert, key, number, reads_two_ways, text


@dataclass(frozen=True)
class Entry:
    """A patient as entered, whether or not all of it could be read."""

    findings: Mapping[str, str | float]
    """Those that could, in their fields' units."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit that a number was written in, where that is not its field's."""
    bounds: Mapping[str, str] = field(default_factory=dict)
    """Results such as '<5 ng/L', as they were written."""
    unread: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What the reading of its file bears on the answer."""


def entry_of(definition: Definition, values: Floats, read: Iterable[tuple[str, Values, int]]) -> Entry:
    """`read` gives, for each field, the position of this patient's cell."""
    units, bounds = {}, {}
    for name, column, position in read:
        unit = column.own_units.get(position, column.unit)
        if unit and unit != definition.field(name).unit:
            units[name] = unit
        if position in column.bounds:
            bounds[name] = f"{column.bounds[position]} {unit or ''}".rstrip()
    return Entry(describe_findings(definition, values), units, bounds)


def read_findings(
    definition: Definition, findings: Mapping[str, object], units: Mapping[str, str] = MappingProxyType({})
) -> Floats:
    """One patient's values, (fields,). None, NaN and "" are not known; `units` gives a number's unit by field."""
    return read_patient(definition, findings, units)[0]


def read_patient(
    definition: Definition, findings: Mapping[str, object], units: Mapping[str, str]
) -> tuple[Floats, Entry]:
    """The same, with how they were written."""
    names = quote([each.name for each in definition.fields], 40)
    problems = [
        Problem(f"there is no such finding. The findings are {names}.", column=name)
        for name in dict.fromkeys([*findings, *units])
        if definition.find(name) is None
    ]
    unit_of = {definition.resolve(name): unit for name, unit in units.items()}
    values, read = np.full(len(definition.fields), np.nan), dict[str, Values]()
    for name, value in findings.items():
        if (each := definition.find(name)) is None:
            continue
        own = _read_finding(each, cell_of(value), unit_of.get(each.name))
        reasons = ["this finding is given twice."] if each.name in read else own.refused.values()
        problems += [Problem(reason, column=name, value=text(cell_of(value))) for reason in reasons]
        values[definition.index(each.name)], read[each.name] = own.values[0], own
    if problems:
        raise InputError(problems)
    return values, entry_of(definition, values, ((name, own, 0) for name, own in read.items()))


def _read_finding(field: Field, cell: Cell, written_unit: str | None) -> Values:
    if field.kind == "category":
        return read_levels(field, [cell])
    unit = field.find_unit(written_unit) if written_unit else None
    if written_unit and not unit:
        return Values(np.array([np.nan]), {0: unit_advice(field)})
    if reads_two_ways(cell) and "," in text(cell):
        return Values(np.array([np.nan]), {0: "the comma can be read in two ways. Use a decimal point, or no mark."})
    return read_numbers(field, [cell], np.array([number(cell)]), unit)


def describe_findings(definition: Definition, values: Floats) -> dict[str, str | float]:
    """The known findings by name: the inverse of `read_findings`."""
    return {
        each.name: each.levels[int(value)] if each.levels else float(value)
        for each, value in zip(definition.fields, values, strict=True)
        if not np.isnan(value)
    }


def template_csv(definition: Definition, with_hints: bool = False) -> str:
    """A header row to fill in. A name that a spreadsheet would run as a formula gets an apostrophe before it."""
    names = [_hinted(each) if with_hints else each.name for each in definition.fields]
    header = names if "patientid" in (key(each.name) for each in definition.fields) else ["patient_id", *names]
    output = io.StringIO()
    csv.writer(output).writerow(map(inert, header))
    return output.getvalue()


def allowed_entries(field: Field) -> str:
    """A category's words, or a number's unit."""
    return " / ".join(field.levels) or field.unit or ""


def _hinted(field: Field) -> str:
    """The hint is left out where the header would not be read back as this field."""
    hint = allowed_entries(field)
    return f"{field.name} ({hint})" if hint and not re.search(r"[()\[\]=:]", hint + field.name) else field.name
