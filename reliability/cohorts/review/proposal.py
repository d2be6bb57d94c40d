"""A definition proposed for a table that has none."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.definition import Definition, Visit, make_definition
from reliability.cohorts.definition.fields import Field, Outcome
from reliability.cohorts.reading.columns import find_column, split_unit
from reliability.cohorts.reading.gap_codes import is_customary
from reliability.cohorts.reading.joining import first_rows, of_several, source_rows
from reliability.cohorts.reading.repeats import copied_rows, find_patient_column, one_row_each
from reliability.cohorts.reading.values import read_column
from reliability.cohorts.review import redcap
from reliability.cohorts.review.contents import contents_of
from reliability.cohorts.review.exclusion import why_not_a_finding
from reliability.cohorts.review.inference import Ignored, asked_gap_codes, infer_field
from reliability.cohorts.review.leaks import find_leaks
from reliability.cohorts.review.oddities import duplicates, odd_values
from reliability.cohorts.review.outcome import propose_outcome
from reliability.cohorts.review.remark import LeftOut, Remark
from reliability.cohorts.review.visits import check_for_visits
from reliability.errors import InputError, Problem
from reliability.tables.cells import is_missing, key, number
from reliability.tables.question import Interview
from reliability.tables.table import Table

BY_REQUEST = "Left out at your request."
_BEARING_ON_RESULTS = ("leak", "possible leak", "two groups")


@dataclass(frozen=True)
class Proposal:
    definition: Definition
    remarks: tuple[Remark, ...]
    excluded: Mapping[str, LeftOut] = field(default_factory=dict)
    """The columns that were left out unasked."""


@dataclass(frozen=True, eq=False)
class _Rows:
    """A table's rows by patient."""

    table: Table
    identifier: int | None
    visit: Visit
    interview: Interview
    firsts: Ints | None

    def read(self, position: int, field: Field) -> tuple[Field, Floats]:
        """Where rows are joined, each has its patient's value, and the field says which that is."""
        values = read_column(self.table, position, field).values
        if self.firsts is None:
            return field, values
        counts = of_several(field, values, self.firsts, self.interview)
        return field.model_copy(update={"of_several": counts}), values[source_rows(values, self.firsts, counts)]

    def counted(self, usable: Bools) -> Bools:
        return one_row_each(self.table, self.identifier, usable & self.table.is_sound, self.visit)


def usual_rows(table: Table, target: int) -> tuple[int | None, Visit]:
    """The column that identifies patients, and which of their rows count, unless the user says otherwise."""
    if redcap.has_several_rows(table):
        return 0, "joined"
    return find_patient_column(table, (at for at in range(len(table.header)) if at != target)), "first"


def propose(
    table: Table,
    outcome: str,
    positive: str | None = None,
    ignore: Iterable[str] = (),
    patient: str | None = None,
    visit: Visit | None = None,
    answers: Sequence[str] = (),
    keep: Iterable[str] = (),
) -> Proposal:
    """Infer each column's field, and leave out what is no finding. `positive` is set against all other labels.

    Whatever counts patients sees one row of each, told apart by the column `patient`, or by one that is named so.
    """
    table, target = redcap.with_codes_marked(table), find_column(table, outcome)
    ignored, wanted = ({table.header[find_column(table, name)] for name in names} for names in (ignore, keep))
    rows = _rows_of(table, target, ignored, wanted, patient, visit, Interview(answers))
    proposed, truth, remarks = _outcome(rows, target, positive)
    kept, numbers = rows.counted(~np.isnan(truth)), np.array(table.row_numbers)
    excluded, bases = redcap.bookkeeping(table), Counter(key(split_unit(header)[0]) for header in table.header)
    taken = {base for base, count in bases.items() if count > 1} | set(map(key, table.header))
    fields, values = dict[str, Field](), dict[str, Floats]()
    for position, header in enumerate(table.header):
        if position == target or header in ignored:
            excluded.pop(header, None)
            continue
        contents = contents_of(table, position, kept if rows.firsts is None else ~np.isnan(truth) & table.is_sound)
        identifies = LeftOut("identifier", "it identifies patients") if position == rows.identifier else None
        if reason := identifies or excluded.get(header) or why_not_a_finding(contents):
            excluded[header] = reason
        if not reason or header in wanted:
            ignored.add(header)
            with suppress(Ignored):
                fields[header], column = rows.read(position, infer_field(contents, taken, rows.interview))
                values[header] = column[kept]
                remarks += odd_values(header, fields[header], values[header], numbers[kept])
                ignored.remove(header)
    rows.interview.close()
    if not fields:
        reasons = (Problem(reason.remark(header).sentence) for header, reason in excluded.items())
        raise InputError([Problem("No column is left to learn from."), *reasons])
    if rows.visit != "every":
        distinct = ~np.isin(np.arange(kept.sum()), copied_rows(np.column_stack(list(values.values())), truth[kept]))
        measured = (values[header][distinct] for header, each in fields.items() if not each.levels)
        remarks += check_for_visits(table, rows.identifier, np.flatnonzero(kept)[distinct], measured)
    categories = {header for header, each in fields.items() if each.levels}
    leaks = find_leaks(values, truth[kept].astype(np.intp if proposed.labels else float), categories)
    excluded |= {header: leak for header, leak in leaks.items() if isinstance(leak, LeftOut)}
    remarks += [leak for leak in leaks.values() if isinstance(leak, Remark)]
    remarks = [each for each in remarks if each.kind == "visits" or each.column not in excluded.keys() - wanted]
    # A cohort with a single test that is nearly always right has nothing else to learn from.
    wanted |= set(fields) if fields.keys() <= excluded.keys() - wanted else set()
    remarks += [(each.overruled if header in wanted else each.remark)(header) for header, each in excluded.items()]
    excluded = {header: reason for header, reason in excluded.items() if header not in wanted}
    values = {header: column for header, column in values.items() if header not in excluded}
    remarks += duplicates(values, truth[kept], numbers[kept])
    name, is_repeated = Path(table.name).stem or "cohort", kept.sum() < np.sum(~np.isnan(truth) & table.is_sound)
    content = {
        "name": name,
        "title": name,
        "table": table.name,
        "sheet": table.sheet,
        "outcome": proposed,
        "patient": table.header[rows.identifier] if rows.identifier is not None and (patient or is_repeated) else None,
        "visit": rows.visit,
        "not_considered": [each for each in proposed.missing if not is_customary(number(each))],
        "fields": [cautioned(fields[header], header, remarks) for header in values],
        "left_out": dict.fromkeys(sorted(ignored), BY_REQUEST)
        | {header: reason.remark(header).sentence for header, reason in excluded.items()},
    }
    return Proposal(make_definition(content), tuple(remarks), excluded)


def cautioned(field: Field, header: str, remarks: Iterable[Remark]) -> Field:
    sentences = [each.sentence for each in remarks if each.column == header and each.kind in _BEARING_ON_RESULTS]
    return field.model_copy(update={"caution": " ".join(sentences)}) if sentences else field


def _rows_of(
    table: Table,
    target: int,
    ignored: set[str],
    wanted: set[str],
    patient: str | None,
    visit: Visit | None,
    interview: Interview,
) -> _Rows:
    identifier, usual = usual_rows(table, target)
    if patient is not None:
        identifier = find_column(table, patient)
    elif identifier is not None and table.header[identifier] in wanted:
        identifier = None
    if table.header[target] in ignored | wanted or identifier == target:
        raise InputError(f"'{table.header[target]}' is the outcome, so it can have no other part.")
    if both := ignored & wanted:
        raise InputError(f"'{min(both)}' cannot be both left out and kept.")
    visit = visit or usual
    return _Rows(table, identifier, visit, interview, first_rows(table, identifier) if visit == "joined" else None)


def _outcome(rows: _Rows, target: int, positive: str | None) -> tuple[Outcome, Floats, list[Remark]]:
    """With each row's value."""
    gaps, cells = asked_gap_codes(contents_of(rows.table, target), rows.interview, {}), rows.table.columns[target]
    unknown = {cell for cell in set(cells) if (cell != "-" and is_missing(cell)) or key(cell) in gaps}
    usable = np.array([cell not in unknown for cell in cells])
    counted = rows.counted(usable) if rows.firsts is None else usable & rows.table.is_sound
    outcome, remarks = propose_outcome(contents_of(rows.table, target, counted), positive)
    field, truth = rows.read(target, outcome.model_copy(update={"missing": (*outcome.missing, *gaps)}).as_field())
    return outcome.model_copy(update={"missing": field.missing, "of_several": field.of_several}), truth, remarks
