"""One patient's assessment as plain text, for the terminal and the notes."""

from collections.abc import Mapping

from reliability.clinical.records import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Definition, Field
from reliability.reports.label_words import worded
from reliability.reports.numbers import level, listed
from reliability.reports.verdict_words import (
    INTENDED_USE,
    baseline_name,
    baseline_summary,
    cards,
    checks,
    cohort_line,
    verdict,
)
from reliability.version import __version__


def value_text(field: Field, value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:.6g} {field.unit or ''}".rstrip()


def finding_texts(definition: Definition, findings: Mapping[str, str | float]) -> list[tuple[str, str]]:
    """Each finding's label and value."""
    fields = map(definition.field, findings)
    return [(field.label, value_text(field, findings[field.name])) for field in fields]


def findings_line(definition: Definition, findings: Mapping[str, str | float]) -> str:
    return "; ".join(f"{label}: {value}" for label, value in finding_texts(definition, findings))


def patient_text(cohort: Cohort, result: Assessment) -> str:
    """Every figure of the answer."""
    figures = (f"{card.name}: {card.value}. {card.detail}".rstrip() for card in cards(result))
    return "\n".join([*_answer(result), *figures, *_basis(cohort, result)])


def note_text(cohort: Cohort, result: Assessment, name: str = "") -> str:
    """The short form, to paste into the patient's notes."""
    baseline = worded(result).baseline
    rule = f"{baseline_name(baseline.estimated)}: {baseline_summary(baseline)}."
    patient = [f"Patient: {name.strip()}"] if name.strip() else []
    return "\n".join([*patient, *_answer(result), rule, *_basis(cohort, result)])


def set_line(result: Assessment) -> str:
    possible = listed(worded(result).prediction_set) or "none"
    return f"Possible at an accepted error (ε) of {level(result.epsilon)}: {possible}."


def _answer(result: Assessment) -> list[str]:
    words, tests = verdict(result), checks(result)
    failed = [f"{check.name.lower()} ({check.finding})" for check in tests if not check.passed]
    status = f"{words.status}. Checks not met: {listed(failed)}." if failed else f"{words.status}: every check is met."
    return [" ".join([words.headline, *words.sentences]), status, set_line(result)]


def _basis(cohort: Cohort, result: Assessment) -> list[str]:
    return [
        f"Findings: {findings_line(cohort.definition, result.findings)}.",
        *result.notes,
        f"HedgeDx {__version__}, {result.model_title}. {cohort_line(cohort)} {INTENDED_USE}",
    ]
