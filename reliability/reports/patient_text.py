"""One patient's assessment as plain text, for the terminal and the notes."""

from collections.abc import Mapping
from datetime import date

from reliability.clinical.assessment import NO_UNITS
from reliability.clinical.results import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Definition
from reliability.cohorts.definition.fields import Field
from reliability.reports.patient.figure_words import card_line, cards
from reliability.reports.patient.verdict_words import (
    INTENDED_USE,
    checks,
    cohort_line,
    scope_line,
    setting_line,
    verdict,
)
from reliability.version import __version__
from reliability.words import listed


def value_text(field: Field, value: str | float, units: Mapping[str, str] = NO_UNITS, digits: int = 6) -> str:
    """A number is shown in the unit that `units` has for its field, if any."""
    if isinstance(value, str):
        return value
    unit = units.get(field.name, field.unit or "")
    return f"{float(f'{field.in_unit(unit).shown(value):.{digits}g}'):g} {unit}".rstrip()


def finding_texts(
    definition: Definition, findings: Mapping[str, str | float], units: Mapping[str, str] = NO_UNITS, digits: int = 6
) -> list[str]:
    fields = map(definition.field, findings)
    return [f"{field.label}: {value_text(field, findings[field.name], units, digits)}" for field in fields]


def warning_lines(result: Assessment) -> list[str]:
    return [*(f"Red flag: {flag}" for flag in result.flags), *(f"Reminder: {each}" for each in result.reminders)]


def figure_lines(result: Assessment) -> list[str]:
    """The two probabilities with all that is said of them, and the other figures without their explanations."""
    each = cards(result)
    return [*(f"{card_line(card)} {card.meaning}".rstrip() for card in each[:2]), *map(card_line, each[2:])]


def note_text(cohort: Cohort, result: Assessment, name: str = "") -> str:
    """For the terminal, and to paste into the patient's notes."""
    words = verdict(result)
    failed = [f"{check.name.lower()} ({check.finding})" for check in checks(result) if not check.passed]
    return "\n".join(
        [
            *[f"Patient: {name.strip()}"] * bool(name.strip()),
            f"Date: {date.today().isoformat()}. {setting_line(result)}",
            *warning_lines(result),
            " ".join([words.headline, *words.sentences]),
            f"{words.status}. Checks not met: {listed(failed)}." if failed else f"{words.status}: every check is met.",
            scope_line(result),
            *figure_lines(result),
            f"Findings: {'; '.join(finding_texts(cohort.definition, result.as_given, result.units))}.",
            *result.notes,
            f"HedgeDx {__version__}, {result.model_title}. {cohort_line(cohort)} {INTENDED_USE}",
        ]
    )
