"""One patient's assessment as plain text, for the terminal and the notes."""

from reliability.clinical.records import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Definition
from reliability.reports.numbers import level, listed
from reliability.reports.verdict_words import INTENDED_USE, checks, cohort_line, measures, verdict
from reliability.version import __version__


def finding_texts(definition: Definition, result: Assessment) -> list[tuple[str, str]]:
    """Each known finding's label and value, with its unit."""
    fields = map(definition.field, result.findings)
    return [
        (field.label, value if isinstance(value, str) else f"{value:.6g} {field.unit or ''}".rstrip())
        for field, value in zip(fields, result.findings.values(), strict=True)
    ]


def patient_text(cohort: Cohort, result: Assessment) -> str:
    words = verdict(result)
    findings = "; ".join(f"{label} {value}" for label, value in finding_texts(cohort.definition, result))
    failed = [f"{check.name.lower()} ({check.finding})" for check in checks(result) if not check.passed]
    lines = [
        " ".join([words.headline, *words.sentences]),
        f"{words.status}. Checks not met: {listed(failed)}."
        if failed
        else f"{words.status}: {checks(result)[-1].finding}.",
        f"Possible at ε = {level(result.epsilon)}: {listed(result.prediction_set) or 'none'}.",
        *(f"{measure.name}: {measure.value}. {measure.detail}".rstrip() for measure in measures(result)),
        f"Findings: {findings}.",
        *result.notes,
        f"HedgeDx {__version__}, {result.model.upper()}. {cohort_line(cohort)} {INTENDED_USE}",
    ]
    return "\n".join(lines)
