"""A clinic's records as tables."""

from datetime import datetime

from reliability.records.follow_up import Kept, Record, everything
from reliability.records.outcomes_file import CONFIRMED, REFERENCE
from reliability.records.store import Store
from reliability.reports.files import Value, json_text
from reliability.reports.numbers import chance

Sheet = tuple[list[str], list[list[Value]]]


def when(stamp: str) -> str:
    """In this machine's time zone."""
    return datetime.fromisoformat(stamp).astimezone().strftime("%Y-%m-%d %H:%M")


def answer_words(kept: Kept) -> str:
    verdict = f"Reliable: {kept.diagnosis}" if kept.reliable else "Not reliable"
    return f"{verdict} ({chance(kept.risk)} for {kept.risk_of})"


def waiting_sheet(waiting: list[Kept]) -> Sheet:
    """With an empty column to fill in and give back."""
    header = [REFERENCE, "kept", "kept by", "answer given", CONFIRMED]
    return header, [[each.reference, when(each.kept_at), each.kept_by, answer_words(each), None] for each in waiting]


def records_sheet(store: Store) -> Sheet:
    """It needs no cohort, so that a record outlives the one that answered it."""
    rows = list(map(_cells, everything(store)))
    header = list(dict.fromkeys([REFERENCE, *(name for row in rows for name in row)]))
    return header, [list(map(row.get, header)) for row in rows]


def _cells(record: Record) -> dict[str, Value]:
    kept, answer = record.kept, record.answer
    return {
        **{REFERENCE: kept.reference, "cohort": record.cohort, "kept_at": kept.kept_at, "kept_by": kept.kept_by},
        CONFIRMED: kept.outcome,
        "entered": "; ".join(f"{each.outcome} at {each.entered_at} by {each.entered_by}" for each in record.log),
        **{"likeliest": kept.diagnosis, "reliable": bool(kept.reliable)},
        "prediction_set": "; ".join(answer["prediction_set"]),
        **{name: answer[name] for name in ("model", "epsilon", "setting")},
        "whole answer": json_text(answer, indent=None),
        **{
            f"{kind}: {name}": value
            for kind, part in (("probability", "probabilities"), ("p_value", "p_values"), ("finding", "findings"))
            for name, value in answer[part].items()
        },
    }
