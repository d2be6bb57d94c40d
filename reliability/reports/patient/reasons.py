"""The reasons and the what-if, in words and charts. They describe the model, never causes or treatment."""

from collections.abc import Mapping
from dataclasses import replace
from math import exp, log

import numpy as np

from reliability.clinical.assessment import NO_UNITS
from reliability.clinical.directions import Turn
from reliability.clinical.reasons import Push, Reasons, SimilarPatients
from reliability.clinical.results import Assessment
from reliability.cohorts.definition import Definition
from reliability.reports.charts.plot import BLUE, ORANGE, Axis, Guide, Plot, Series, rows_axis
from reliability.reports.label_words import label_words, worded
from reliability.reports.numbers import chance
from reliability.reports.patient.baseline_words import baseline_chance, baseline_name
from reliability.reports.patient.verdict_words import verdict
from reliability.reports.patient_text import finding_texts, value_text
from reliability.reports.report import Chart, Column, Report, ReportTable
from reliability.words import listed

NOT_CAUSES = (
    "This describes how the model weighs the findings. It does not say what caused the illness, or what changing a "
    "finding would do for the patient."
)
_LEAST_PUSH = log(1.1)
_MOST_EACH_WAY = 6
_DIGITS = 3
"""Of other patients' values: an age to the day would be a date of birth."""
_NOT_KNOWN = "not known"


def reasons_report(definition: Definition, result: Reasons) -> Report:
    if (labels := definition.outcome.labels)[1:] != (result.diagnosis,) and len(labels) == 2:
        # The page shows the disease's probability, so the reasons are for that.
        pushes = tuple(replace(push, log_odds=-push.log_odds) for push in result.pushes)
        result = replace(result, diagnosis=labels[1], pushes=pushes)
    result = replace(result, diagnosis=label_words(definition.outcome.column, result.diagnosis))
    strong = [push for push in result.pushes if abs(push.log_odds) >= _LEAST_PUSH]
    toward = [push for push in strong if push.log_odds > 0][:_MOST_EACH_WAY]
    away = [push for push in strong if push.log_odds < 0][:_MOST_EACH_WAY]
    similar = _similar_table(definition, result)
    if not strong:
        return Report(
            "Reasons", (f"No finding moves the model much toward or away from {result.diagnosis}.",), (similar,)
        )
    turned = (
        f"Against expectation: {turn_words(definition, push.turn, result.units)}"
        for push in (*toward, *away)
        if push.turn
    )
    return Report("Reasons", (*turned, NOT_CAUSES), (_pushes_chart(definition, result, toward, away), similar))


def turn_words(definition: Definition, turn: Turn, units: Mapping[str, str] = NO_UNITS) -> str:
    field, points = definition.field(turn.field), round(100 * turn.fall)
    label = label_words(definition.outcome.column, str(field.toward))
    lower, higher = (value_text(field, value, units, _DIGITS) for value in (turn.lower, turn.higher))
    return (
        f"{field.label} should make {label} likelier at {higher} than at {lower}. In this cohort, with the other "
        f"findings alike, it makes it less likely, by about {points} in 100."
    )


def _pushes_chart(definition: Definition, result: Reasons, toward: list[Push], away: list[Push]) -> Chart:
    def name(push: Push) -> str:
        return finding_texts(definition, {push.field: push.value}, result.units)[0] + " (against expectation)" * bool(
            push.turn
        )

    def factor(push: Push) -> str:
        times = exp(abs(push.log_odds))
        return f"{'×' if push.log_odds > 0 else '÷'}{times:,.{int(times < 10)}f}"

    shown = [*toward, *reversed(away)]
    sizes, rows = np.array([push.log_odds for push in shown]), -np.arange(len(shown))
    bars = [
        Series("", sizes[own], rows[own], colour, "bars") for own, colour in ((sizes > 0, BLUE), (sizes < 0, ORANGE))
    ]
    factors = Series("", sizes, rows, words=[(f" {factor(p)} ", "right" if p.log_odds > 0 else "left") for p in shown])
    low, high = min(*sizes, 0), max(*sizes, 0)
    room = 0.25 * (high - low)
    sides = {"← away": (low - room) / 2} if away else {}
    sides |= {"toward →": (high + room) / 2} if toward else {}
    ends = low - (room if away else room / 10), high + (room if toward else room / 10)
    x = Axis(ends=ends, ticks=list(sides.values()), names=list(sides))
    plot = Plot([*bars, factors], x, rows_axis(list(map(name, shown)), 36), 60 + 32 * len(shown), [Guide("x", 0)])
    toward_words, away_words = (
        "; ".join(f"{name(p)} ({factor(p)})" for p in side) or "none" for side in (toward, away)
    )
    rest = len(result.pushes) - len(shown)
    reading = (
        f"Toward: {toward_words}. Away: {away_words}. {f'Not shown: {rest} weaker. ' if rest else ''}"
        "A figure of ×2 means that the model's odds are twice what they are, on average, with the cohort's values in "
        "place of that one finding. Findings interact, so the figures do not multiply up to the answer."
    )
    return Chart(f"What moves the model toward and away from {result.diagnosis}", plot, reading)


def _similar_table(definition: Definition, result: Reasons) -> ReportTable:
    def row(similar: SimilarPatients) -> tuple[str, str]:
        theirs = {name: similar.findings.get(name, _NOT_KNOWN) for name in result.findings}
        differing = {name: value for name, value in theirs.items() if value != result.findings[name]}
        same = len(theirs) - len(differing)
        findings = f"{'; '.join(finding_texts(definition, differing, result.units, _DIGITS))}."
        findings += f" The other {same} the same." * (same > 1)
        outcomes = {label_words(definition.outcome.column, label): n for label, n in similar.outcomes.items()}
        counts = [f"{label} ({count})" for label, count in outcomes.items()]
        outcome = ", ".join(counts if sum(outcomes.values()) > 1 else outcomes)
        return outcome, findings if differing else "Nothing: the findings are the same."

    reading = (
        "The nearest first, on the findings entered, each counting alike. Patients with equal findings share a row, "
        "with their count. They are examples, too few to give a rate."
    )
    whose = "simulated patients" if definition.simulated else "patients"
    columns = (Column("Proved to have"), Column("What differs from this patient"))
    return ReportTable(f"The most similar {whose} in the cohort", columns, tuple(map(row, result.similar)), reading)


def what_if_table(definition: Definition, entered: Assessment, supposed: Assessment) -> ReportTable:
    entered, supposed = worded(entered), worded(supposed)
    label, both = entered.followed, (entered, supposed)
    rows: list[tuple[str, ...]] = []
    for field in definition.fields:
        values = [result.as_given.get(field.name, _NOT_KNOWN) for result in both]
        if values[0] != values[1]:
            rows.append(
                (field.label, *(value_text(field, value, each.units) for value, each in zip(values, both, strict=True)))
            )
    rows += [
        (f"Probability of {each}", *(chance(result.probabilities[each]) for result in both))
        for each in dict.fromkeys([label, supposed.followed])
    ]
    rows += [
        ("Still possible", *(listed(result.prediction_set) or "none fits" for result in both)),
        *[("Red flags", *(" ".join(result.flags) or "none" for result in both))] * any(each.flags for each in both),
        ("Verdict", *(verdict(result).status for result in both)),
        (
            baseline_name(entered.baseline.estimated),
            *(f"{label} {baseline_chance(result.baseline, label)}" for result in both),
        ),
    ]
    columns = tuple(map(Column, ("Finding or answer", "As entered", "Hypothetical")))
    return ReportTable("Hypothetical: not this patient's answer", columns, tuple(rows), NOT_CAUSES)
