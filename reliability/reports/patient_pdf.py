"""One patient's answer as a one-page PDF."""

from datetime import date

from reliability.clinical.results import Assessment
from reliability.cohorts.cohort import Cohort
from reliability.reports.label_words import worded
from reliability.reports.numbers import p_value_text
from reliability.reports.patient.baseline_words import baseline_reading
from reliability.reports.patient.one_page import Block, one_page
from reliability.reports.patient.verdict_words import (
    ASSUMPTION,
    INTENDED_USE,
    chance_with_interval,
    checks,
    cohort_line,
    label_state,
    scope_line,
    setting_line,
    verdict,
)
from reliability.reports.patient_text import figure_lines, finding_texts, warning_lines
from reliability.version import __version__

_SMALL = 0.85


def patient_pdf(cohort: Cohort, result: Assessment, name: str = "") -> bytes:
    result = worded(result)
    definition, words, baseline = cohort.definition, verdict(result), result.baseline
    title = "HedgeDx report: simulated, for teaching" if result.simulated else "HedgeDx report"
    findings = finding_texts(definition, result.as_given, result.units)
    blocks = [
        Block([title], bold=True, scale=1.5),
        Block([f"Patient: {name.strip() or 'not named'}"], bold=True),
        Block([f"Made on {date.today().isoformat()} by HedgeDx {__version__}. {INTENDED_USE}"], scale=_SMALL),
        Block([setting_line(result)]),
        Block(warning_lines(result), bold=True, scale=1.1),
        _heading(words.status),
        Block([words.headline], bold=True, scale=1.3),
        Block([" ".join(words.sentences), scope_line(result)]),
        Block(figure_lines(result)[:2], bold=True),
        Block([f"{'✓' if check.passed else '✗'} {check.name}: {check.finding}." for check in checks(result)]),
        Block(result.notes),
        _heading(f"Findings: {len(findings):,} of {len(definition.fields):,} known, and none assumed"),
        Block(findings, columns=2 if len(findings) <= 20 else 3),
        _heading("Each diagnosis"),
        Block(_diagnoses(result), columns=1 if len(result.p_values) <= 12 else 2),
        Block(
            ["A p-value says how well the findings fit a diagnosis; it is not the chance of having it."], scale=_SMALL
        ),
        Block(figure_lines(result)[2:], scale=_SMALL),
        _heading("The baseline, step by step"),
        Block([baseline_reading(baseline)]),
        _heading("What this rests on"),
        Block([cohort_line(cohort), f"{result.method}.", ASSUMPTION, *definition.caveats], scale=_SMALL),
    ]
    return one_page(title, blocks)


def _heading(text: str) -> Block:
    return Block([text], bold=True, scale=1.05, ruled=True)


def _diagnoses(result: Assessment) -> list[str]:
    return [
        f"{label}: {label_state(result, label)}; probability {chance_with_interval(result, label)}; "
        f"p-value {p_value_text(result.p_values[label])}"
        for label in sorted(result.probabilities, key=lambda label: -result.probabilities[label])
    ]
