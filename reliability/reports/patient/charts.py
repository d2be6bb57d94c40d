"""The charts for one patient."""

from collections.abc import Sequence

import numpy as np

from reliability.clinical.results import Assessment
from reliability.hedging.verdict import SURE
from reliability.physicians.baseline import Baseline, BaselineStep
from reliability.reports.charts.plot import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Axis,
    Guide,
    Plot,
    Series,
    Side,
    rows_axis,
    wrapped,
)
from reliability.reports.numbers import chance, p_value_text
from reliability.reports.patient.baseline_words import baseline_name, baseline_reading
from reliability.reports.patient.figure_words import p_values_reading
from reliability.reports.patient.verdict_words import label_state
from reliability.reports.report import Chart


def p_values_chart(result: Assessment) -> Chart:
    labels = sorted(result.p_values, key=result.p_values.__getitem__, reverse=True)
    p_values = [result.p_values[label] for label in labels]
    states = [label_state(result, label) for label in labels]
    rows, possible = (
        -np.arange(len(labels)),
        np.isin(labels, result.prediction_set) & ~np.isin(labels, result.too_few_to_rule_out),
    )
    bars = [
        Series("", np.array(p_values)[own], rows[own], colour, "bars")
        for own, colour in ((possible, BLUE), (~possible, GREY))
    ]
    words: list[tuple[str, Side]] = [
        (f" {p_value_text(p)} {s}", "right") for p, s in zip(p_values, states, strict=True)
    ]
    # Beside the bar or the ε line, whichever is further right, so that no label lies across the line.
    plot = Plot(
        [*bars, Series("", np.maximum(p_values, result.epsilon), rows, words=words)],
        Axis("p-value", ends=(0, max(*p_values, result.epsilon) + 0.75), ticks=(0, 0.25, 0.5, 0.75, 1)),
        rows_axis(labels, 22),
        max(230, 90 + 32 * len(labels)),
        [Guide("x", result.epsilon, f"ε = {result.epsilon:g}", ORANGE, "dash")],
    )
    return Chart("Which diagnoses fit", plot, p_values_reading(result))


def probability_axis(label: str, lowest: float = -0.05) -> Axis:
    return Axis(wrapped(label, 24), percent=True, ends=(lowest, 1.15), ticks=(1 - SURE, 0.5, SURE))


def steps_axis(names: Sequence[str], width: int, remarks: Sequence[str] = ()) -> Axis:
    ends, lines = (-0.5, len(names) - 0.5), [wrapped(name, width) for name in names]
    return Axis(ends=ends, ticks=range(len(names)), names=lines, remarks=remarks)


def open_ranges(steps: Sequence[BaselineStep]) -> tuple[list[float], list[float]]:
    """Unknown findings can leave the baseline a range, which its point stands in the middle of."""
    halves = [(step.high - step.low) / 2 for step in steps]
    return halves, halves


def baseline_chart(baseline: Baseline) -> Chart:
    steps = [step for step in baseline.steps if step.done]
    course = Series(
        "",
        range(len(steps)),
        [step.probability for step in steps],
        GREEN,
        dash="solid",
        symbol="circle",
        y_spread=open_ranges(steps),
        words=[(chance(step.probability), "above") for step in steps],
    )
    x, rule = steps_axis([step.name for step in steps], 10), [Guide("y", height) for height in (1 - SURE, SURE)]
    plot = Plot([course], x, probability_axis(baseline.about), 230, rule)
    return Chart(f"{baseline_name(baseline.estimated)}, step by step", plot, baseline_reading(baseline))
