"""One cohort's patients in the store: the answer that each was given, and what each turned out to have."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from propcache import cached_property

from reliability.arrays import Floats
from reliability.clinical.results import Assessment
from reliability.cohorts.catalog import is_listed
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.reading.columns import quote
from reliability.cohorts.reading.values import read_levels
from reliability.errors import InputError, Problem
from reliability.records.ranks import ranks_in_cohort
from reliability.records.store import Store, as_written, lookup
from reliability.tables.cells import cell_of

_LONGEST_REFERENCE = 200
_UNKNOWN = "no patient of this cohort is kept under this reference."
_ONLY_THE_CONFIRMED = "These are the patients whose diagnosis was confirmed, who may be more ill than the others."


class Kept(NamedTuple):
    reference: str
    kept_at: str
    kept_by: str
    diagnosis: str
    reliable: bool
    risk_of: str
    risk: float
    outcome: str | None


class Confirmation(NamedTuple):
    outcome: str
    entered_at: str
    entered_by: str


class Record(NamedTuple):
    cohort: str
    kept: Kept
    answer: dict[str, Any]
    log: list[Confirmation]


@dataclass(frozen=True)
class FollowUp:
    store: Store
    cohort: Cohort

    def __post_init__(self) -> None:
        if not self.cohort.labels:
            raise InputError("Follow-up needs a cohort whose outcome is a diagnosis.")

    @cached_property
    def key(self) -> str:
        """It outlasts a change of title, more patients or findings in the cohort's table, and a new release."""
        definition = self.cohort.definition
        if self.cohort.filed_under or is_listed(definition):
            return self.cohort.filed_under or definition.name
        return f"{definition.name} ({definition.outcome.column}: {', '.join(sorted(self.cohort.labels))})"

    @property
    def mine(self) -> tuple[str, tuple[Any, ...]]:
        """The condition on `records` for this cohort and this user, with its parameters."""
        whose, given = self.store.whose
        return f"records.cohort = ? AND {whose}", (self.key, *given)

    def keep(self, reference: str | int, result: Assessment, at: datetime | None = None) -> None:
        """Store the patient's findings and the answer as it was given. `at` is now, unless it was given earlier."""
        self.keep_all([(reference, result)], at)

    def keep_all(self, patients: Sequence[tuple[str | int, Assessment]], at: datetime | None = None) -> None:
        """All of them, or none."""
        definition = self.cohort.definition
        if any(result.cohort != definition.name for _, result in patients):
            raise InputError("This answer was given by another cohort.")
        ranked = [(_checked(name), result, *ranks_in_cohort(self.cohort, result)) for name, result in patients]
        if twice := [name for name, count in Counter(lookup(name) for name, _ in patients).items() if count > 1]:
            raise InputError(f"Nobody was kept, as these references are given twice: {quote(twice)}.")
        with self.store.writing() as connection:
            for reference, result, model, ranks in ranked:
                if self._found(connection, reference):
                    message = "a patient is kept under this reference already. For a later visit, add its date."
                    raise InputError([Problem(message, value=reference), Problem("Nobody was kept this time.")])
                findings = {name: (value, definition.field(name).unit) for name, value in result.findings.items()}
                about = result.followed
                given = result.diagnosis, result.reliable, result.epsilon, about, result.probabilities[about]
                whose = self.key, reference, lookup(reference), _stamp(at), self.store.user
                record = connection.execute(
                    "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
                    (*whose, *given, model, json.dumps(findings)),
                ).lastrowid
                answer = json.dumps(asdict(result), ensure_ascii=False)
                connection.execute("INSERT INTO answers VALUES (?, ?)", (record, answer))
                connection.executemany(
                    "INSERT INTO ranks VALUES (?, ?, ?, ?, ?, ?, ?)",
                    [(record, label, label in result.prediction_set, *rank) for label, rank in ranks.items()],
                )

    def confirm(self, outcomes: Mapping[Any, str], correct: bool = False) -> int:
        """Enter confirmed diagnoses by reference: all, or none. Only with `correct` is an earlier one changed."""
        return self.confirm_rows([(None, *each) for each in outcomes.items()], correct)

    def confirm_rows(self, rows: Iterable[tuple[int | None, str, str]], correct: bool = False) -> int:
        """The same, each with its row in a file. Returns how many were new."""
        rows, problems, seen, entered = list(rows), [], set[int](), 0
        labels = read_levels(self.cohort.definition.outcome.as_field(), [cell_of(row[2]) for row in rows]).values
        with self.store.writing() as connection:
            for (row, reference, written), index in zip(rows, labels.tolist(), strict=True):
                found, label = self._found(connection, reference), self._label(index)
                if label is None:
                    problems.append(Problem(f"must be one of: {quote(self.cohort.labels, 50)}.", row, value=written))
                elif fault := _fault(found, seen, label, correct, as_written(reference)):
                    problems.append(Problem(fault, row, value=as_written(reference)))
                elif found[0][1] != label:
                    connection.execute("UPDATE records SET outcome = ? WHERE id = ?", (label, found[0][0]))
                    entry = found[0][0], label, _stamp(), self.store.user
                    connection.execute("INSERT INTO confirmations VALUES (NULL, ?, ?, ?, ?)", entry)
                    entered += 1
                seen.update(record for record, _ in found)
            if problems:
                raise InputError([*problems, Problem("No diagnosis was entered.")])
        return entered

    def waiting(self) -> list[Kept]:
        """Those with no confirmed diagnosis, the longest waiting first."""
        return [Kept(*row) for row in self.select(", ".join(Kept._fields), "outcome IS NULL")]

    def find(self, reference: str) -> tuple[Kept, dict[str, Any], list[Confirmation]]:
        """The record, the whole answer as it was given, and every diagnosis that was entered for it."""
        columns, joined = f"id, answer, {', '.join(Kept._fields)}", "JOIN answers ON record = id"
        if not (found := self.select(columns, "lookup = ?", (lookup(reference),), joined)):
            raise InputError(Problem(_UNKNOWN, value=reference))
        record, answer, *kept = found[-1]
        return Kept(*kept), json.loads(answer), _confirmations(self.store, record).get(record, [])

    def revision(self) -> tuple[int, int | None]:
        """Changes whenever the confirmed patients do. The first number is how many they are."""
        mine, given = self.mine
        with self.store.reading() as connection:
            count = connection.execute(f"SELECT count(*) FROM records WHERE {mine} AND outcome IS NOT NULL", given)
            return count.fetchone()[0], connection.execute("SELECT max(id) FROM confirmations").fetchone()[0]

    def confirmed(self) -> Cohort:
        """The patients with a confirmed diagnosis, in date order: to be `local`, or a cohort of their own."""
        if not (found := self.select("findings, outcome", "outcome IS NOT NULL")):
            raise InputError("No patient has a confirmed diagnosis yet.")
        definition, findings = self.cohort.definition, [json.loads(each) for each, _ in found]
        values = np.column_stack([_column(field, findings) for field in definition.fields])
        outcome = np.array([self.cohort.labels.index(label) for _, label in found], dtype=np.intp)
        own = definition.for_other_patients(f"{definition.name}-here", f"{definition.title}: our own patients")
        rows = np.arange(1, len(found) + 1)
        return Cohort(own.replace(caveats=(_ONLY_THE_CONFIRMED,)), values, outcome, rows, filed_under=self.key)

    def select(self, columns: str, where: str = "1", given: tuple[Any, ...] = (), joined: str = "") -> list[Any]:
        """Of this cohort's records that the user may see, in date order."""
        mine, own = self.mine
        query = f"SELECT {columns} FROM records {joined} WHERE {mine} AND {where} ORDER BY kept_at, records.id"
        with self.store.reading() as connection:
            return connection.execute(query, (*own, *given)).fetchall()

    def _found(self, connection: sqlite3.Connection, reference: str) -> list[tuple[int, str | None]]:
        mine, given = self.mine
        query = f"SELECT id, outcome, kept_by FROM records INDEXED BY by_reference WHERE lookup = ? AND {mine}"
        found = connection.execute(query, (lookup(reference), *given)).fetchall()
        # Users who once kept their records apart may have used the same reference.
        return [row[:2] for row in [each for each in found if each[2] == self.store.user] or found]

    def _label(self, index: float) -> str | None:
        return None if np.isnan(index) else self.cohort.labels[int(index)]


def everything(store: Store) -> list[Record]:
    """That the user may see, with every cohort, in date order."""
    whose, given = store.whose
    query = f"SELECT id, cohort, answer, {', '.join(Kept._fields)} FROM records JOIN answers ON record = id"
    with store.reading() as connection:
        found = connection.execute(f"{query} WHERE {whose} ORDER BY kept_at, id", given).fetchall()
    log = _confirmations(store)
    return [Record(key, Kept(*kept), json.loads(answer), log.get(at, [])) for at, key, answer, *kept in found]


def counts_by_cohort(store: Store) -> dict[str, int]:
    whose, given = store.whose
    with store.reading() as connection:
        return dict(connection.execute(f"SELECT cohort, count(*) FROM records WHERE {whose} GROUP BY cohort", given))


def _confirmations(store: Store, only: int | None = None) -> dict[int, list[Confirmation]]:
    query = f"SELECT record, {', '.join(Confirmation._fields)} FROM confirmations WHERE ? IN (record, 0) ORDER BY id"
    log: dict[int, list[Confirmation]] = {}
    with store.reading() as connection:
        for record, *entry in connection.execute(query, (only or 0,)):
            log.setdefault(record, []).append(Confirmation(*entry))
    return log


def _column(field: Field, findings: list[dict[str, Any]]) -> Floats:
    """In the field's unit of today, which need not be the one that a patient was kept in."""
    cells, units = zip(*(each.get(field.name, ("", None)) for each in findings), strict=True)
    if field.levels:
        return read_levels(field, cells).values
    column = np.array([cell if isinstance(cell, float) else np.nan for cell in cells])
    for unit in set(units) - {None, field.unit}:
        if (known := field.find_unit(unit)) is None:
            message = f"patients were kept with it in {unit}, and this cohort has it in {field.unit or 'no unit'}."
            raise InputError(Problem(message, column=field.name))
        rows = np.array(units) == unit
        column[rows] = field.in_unit(known).stored(column[rows])
    return column


def _fault(
    found: list[tuple[int, str | None]], seen: set[int], label: str, correct: bool, reference: str
) -> str | None:
    if not found:
        return _UNKNOWN + " A spreadsheet may have dropped its leading zeros." * reference.isdigit()
    if len(found) > 1:
        return "several users kept a patient under this reference. Each must confirm their own."
    record, earlier = found[0]
    if record in seen:
        return "this reference is given twice."
    if earlier not in (None, label) and not correct:
        return f"this patient was confirmed as '{earlier}'. To change that, enter it as a correction."
    return None


def _checked(given: object) -> str:
    if not 0 < len(reference := as_written(given)) <= _LONGEST_REFERENCE:
        raise InputError(f"To be found again, a patient needs a reference of 1 to {_LONGEST_REFERENCE} characters.")
    return reference


def _stamp(at: datetime | None = None) -> str:
    return (at or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="seconds")
