"""A list of assessed patients as rows, for the page and the exports."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from reliability.clinical.results import Assessment, Refusal
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.reading.identifiers import is_personal
from reliability.cohorts.reading.patient_list import PatientList
from reliability.errors import InputError
from reliability.reports.files import Value, csv_text, json_text, plain_data, xlsx_bytes
from reliability.reports.label_words import outcome_words, worded
from reliability.reports.numbers import short_of_certain
from reliability.reports.patient.baseline_words import baseline_band
from reliability.reports.patient.verdict_words import scope_line, setting_line, verdict
from reliability.reports.report import Cell, Column, ReportTable
from reliability.words import first_few

_REFUSED = "Refused"
_MOST_NAMED = 8
_SIDES = ("low", "high")
_AS_THEY_ARE = ("tre", "tre_threshold", "best_fit", "confidence", "credibility", "unlike_cohort")


@dataclass(frozen=True, eq=False)
class AssessedList:
    cohort: Cohort
    patients: PatientList
    results: Sequence[Assessment | Refusal]

    @property
    def refusals(self) -> list[str]:
        refused = ((at, result) for at, result in enumerate(self.results) if isinstance(result, Refusal))
        return [": ".join(filter(None, (self.patients.name(at), result.error))) for at, result in refused]

    def for_follow_up(self) -> list[tuple[str, Assessment]]:
        """Each under its number, or under its name if the list has no number."""
        if self.refusals:
            raise InputError("Nobody was kept for follow-up, as some rows were refused. Mend those, and keep them all.")
        if not (identifiers := self.patients.identifiers):
            raise InputError("To be kept for follow-up, the patients need a column such as 'patient_id'.")
        numbers = next((cells for header, cells in identifiers.items() if not is_personal(header)), None)
        answered = ((at, each) for at, each in enumerate(self.results) if isinstance(each, Assessment))
        return [(numbers[at] if numbers else self.patients.name(at), each) for at, each in answered]

    @property
    def notes(self) -> list[str]:
        """Each once, with the patients that it is about."""
        about, answered = defaultdict(list), 0
        for at, result in enumerate(self.results):
            if isinstance(result, Assessment):
                answered += 1
                for note in (*result.reminders, *result.notes):
                    about[note].append(self.name(at))
        return [
            f"{'All' if len(names) == answered else first_few(names, _MOST_NAMED)}: {note}"
            for note, names in about.items()
        ]

    def name(self, position: int) -> str:
        return self.patients.name(position) or f"Row {self.patients.rows[position]}"

    def export(self, kind: str, for_a_spreadsheet: bool = True) -> bytes:
        """As csv, xlsx or json. Excel knows UTF-8 by its byte-order mark."""
        if kind == "csv":
            written = csv_text(*self.sheet(), self.patients.separator, self.patients.decimal)
            return written.encode("utf-8-sig" if for_a_spreadsheet else "utf-8")
        return xlsx_bytes(*self.sheet()) if kind == "xlsx" else f"{json_text(self.records())}\n".encode()

    @property
    def conditions(self) -> str:
        """The setting and the scope, which all rows share."""
        first = next((result for result in self.results if isinstance(result, Assessment)), None)
        return "" if first is None else f"{setting_line(first)} {scope_line(first)}"

    def records(self) -> list[dict[str, Any]]:
        """For JSON: the whole of each assessment, or its `error`."""
        return self._identified([plain_data(result) for result in self.results])

    def sheet(self) -> tuple[list[str], list[list[Value]]]:
        """For CSV and XLSX: a header and a row a patient."""
        columns = self._columns()
        rows = self._identified(
            [
                dict.fromkeys(columns) | {"verdict": _REFUSED, "error": result.error}
                if isinstance(result, Refusal)
                else {name: read(result) for name, read in columns.items()} | {"error": None}
                for result in self.results
            ]
        )
        return list(rows[0]), [list(row.values()) for row in rows]

    def overview(self) -> ReportTable:
        """For reading: the main figures of each patient. With two labels the probabilities are the positive one's."""
        labels = outcome_words(self.cohort.definition)
        of_label = f" of {labels[1]}" if len(labels) == 2 else ""
        who = {name: _sortable(cells) for name, cells in self.patients.identifiers.items()}
        who = who or {"Row": self.patients.rows.tolist()}
        figures = (
            *map(Column, ("Verdict", "Red flags", "Likeliest")),
            *(Column(name, "percent") for name in (f"Probability{of_label}", "Interval from", "Interval to")),
            Column("Still possible"),
            *(Column(name, "percent") for name in ("Baseline from", "Baseline to")),
            Column("Baseline is"),
            *(Column(name, "percent") for name in ("Confidence", "Credibility")),
            Column("TRE", "fine"),
        )

        def cells(result: Assessment | Refusal) -> tuple[Cell, ...]:
            if isinstance(result, Refusal):
                return _REFUSED, *(None,) * (len(figures) - 1)
            result = worded(result)
            followed, baseline = result.followed, result.baseline
            last, own = baseline.steps[-1], baseline.probabilities[followed]
            return (
                verdict(result).status,
                " ".join(result.flags),
                result.diagnosis,
                *map(short_of_certain, (result.probabilities[followed], *result.probability_intervals[followed])),
                "; ".join(result.prediction_set) or "no diagnosis fits",
                *map(short_of_certain, (last.low, last.high) if followed == baseline.about else (own, own)),
                baseline_band(baseline, followed),
                *map(short_of_certain, (result.confidence, result.credibility)),
                result.tre,
            )

        rows = tuple((*names, *cells(result)) for result, *names in zip(self.results, *who.values(), strict=True))
        return ReportTable("Patients", (*map(Column, who), *figures), rows)

    def _identified(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        ours = {"row", "error", *(name for row in rows for name in row)}
        given = self.patients.identifiers.items()
        who = {f"{name} (from the file)" if name in ours else name: cells for name, cells in given}
        return [
            {name: cells[at] for name, cells in who.items()} | {"row": int(self.patients.rows[at])} | row
            for at, row in enumerate(rows)
        ]

    def _columns(self) -> dict[str, Callable[[Assessment], Value]]:
        def entry(mapping: str, label: str) -> Callable[[Assessment], Value]:
            return lambda result: getattr(result, mapping)[label]

        def end(label: str, side: int) -> Callable[[Assessment], Value]:
            return lambda result: result.probability_intervals[label][side]

        labels = self.cohort.labels
        return {
            "verdict": lambda result: verdict(result).headline,
            "flags": lambda result: " ".join(result.flags),
            "diagnosis": attrgetter("diagnosis"),
            "reliable": attrgetter("reliable"),
            "prediction_set": lambda result: "; ".join(result.prediction_set),
            **{f"probability: {label}": entry("probabilities", label) for label in labels},
            **{f"probability_{side}: {label}": end(label, at) for label in labels for at, side in enumerate(_SIDES)},
            **{f"p_value: {label}": entry("p_values", label) for label in labels},
            **{name: attrgetter(name) for name in _AS_THEY_ARE},
            "baseline_about": attrgetter("baseline.about"),
            "baseline_probability": lambda result: result.baseline.probabilities[result.baseline.about],
            "baseline_verdict": attrgetter("baseline.verdict"),
            "baseline_table": attrgetter("baseline.table"),
            **{name: attrgetter(name) for name in ("cohort", "model", "epsilon", "setting", "local")},
            **{f"prevalence: {label}": entry("prevalence", label) for label in labels},
            "scope": scope_line,
            "notes": lambda result: " ".join((*result.reminders, *result.notes)),
        }


def _sortable(identifiers: Sequence[str]) -> Sequence[str | int]:
    """As numbers, if every one keeps its digits that way."""
    is_counted = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", each) for each in identifiers)
    return list(map(int, identifiers)) if is_counted else identifiers
