"""The martingales, in charts, tables and words."""

import numpy as np

from reliability.evaluation.studies.drift import DriftStudy
from reliability.hedging.martingale import ALARM, Martingale
from reliability.reports.charts.plot import Axis, Plot
from reliability.reports.charts.series import line, reference
from reliability.reports.numbers import capitalised
from reliability.reports.report import Chart, Column, Report, ReportTable
from reliability.words import counted, first_few

_NAMED = 15
_CHANCE = f"Exchangeable rows ever reach {ALARM:g} with a chance of at most {1 / ALARM:.0%}."


def drift_report(result: DriftStudy) -> Report:
    order = f"by {result.date}" if result.date else "in the file's order"
    runs, tables = {capitalised(order): result.in_file_order, "Shuffled": result.shuffled}, []
    if second := result.second:
        runs = {
            "Model and columns, shuffled": second.overall,
            f"Model, {order}": result.in_file_order,
            "Model, shuffled": result.shuffled,
        }
        reading = (
            f"Among so many columns, one differs clearly if its capital reaches {ALARM * len(second.by_column):,g}."
        )
        differing = second.differing
        rows = tuple(
            (name, float(run.log10_capital.max()), "yes" if name in differing else "no")
            for name, run in second.by_column.items()
        )
        columns = (Column("Column"), Column("Highest capital (log₁₀)", "decimal"), Column("Clearly differs"))
        tables.append(ReportTable("What differs", columns, rows, reading))
    return Report(
        "Exchangeability",
        (*_summary(result, order), *[f"Left out for want of a date: {result.undated:,}."] * bool(result.undated)),
        (_chart(runs), _alarms(runs), *tables),
        (
            f"Simple Jumper on smoothed p-values; the model is {result.model}. "
            f"Compared on: {first_few(result.findings, _NAMED)}.",
            "No alarm is not proof of likeness: a small or late change may not show.",
        ),
    )


def _alarm(run: Martingale) -> str:
    return "no alarm" if run.first_alarm is None else f"alarm after {counted(run.first_alarm + 1, 'row')}"


def _summary(result: DriftStudy, order: str) -> tuple[str, ...]:
    if (second := result.second) is None:
        quiet = result.in_file_order.first_alarm is None
        verdict = f"There is no sign of drift {order}" if quiet else f"The patients change {order}"
        control = f"Shuffled, as a control: {_alarm(result.shuffled)}."
        if result.shuffled.first_alarm is not None:
            control += f" That is a false alarm, which up to {1 / ALARM:.0%} of seeds give."
        return f"{verdict}: {_alarm(result.in_file_order)}.", control
    shuffled, ordered = _alarm(result.shuffled), _alarm(result.in_file_order)
    alone = f"On the model's p-values alone: {shuffled} when shuffled, and {ordered} {order}."
    if result.in_file_order.first_alarm is not None and result.shuffled.first_alarm is None:
        alone += " That points to the order of the second cohort's own patients."
    differing = [f"What clearly differs: {first_few(second.differing, _NAMED)}."] if second.differing else []
    if second.overall.first_alarm is None:
        return "The joint test does not show the second cohort to be unlike the first: no alarm.", *differing, alone
    return (
        f"The second cohort is unlike the first: {_alarm(second.overall)}.",
        *differing,
        alone,
        "The guarantee on the sets assumes likeness, so validate the model there before relying on it.",
    )


def _chart(runs: dict[str, Martingale]) -> Chart:
    steps, alarm = np.arange(1, len(next(iter(runs.values())).log10_capital) + 1), np.log10(ALARM)
    traces = [line(name, steps, run.log10_capital, index) for index, (name, run) in enumerate(runs.items())]
    traces.append(reference(f"Alarm at {ALARM:g}", [0, len(steps)], [alarm, alarm]))
    plot = Plot(traces, Axis("Rows seen"), Axis("Capital (power of ten)"), 420)
    return Chart("The martingale", plot, " ".join(f"{name}: {_alarm(run)}." for name, run in runs.items()))


def _alarms(runs: dict[str, Martingale]) -> ReportTable:
    capitals = (Column(f"{name} capital (log₁₀)", "decimal") for name in ("Highest", "Final"))
    rows = tuple(
        (
            name,
            "none" if run.first_alarm is None else run.first_alarm + 1,
            run.log10_capital.max(),
            run.log10_capital[-1],
        )
        for name, run in runs.items()
    )
    return ReportTable("Alarms", (Column("Martingale"), Column("Alarm after", "count"), *capitals), rows, _CHANCE)
