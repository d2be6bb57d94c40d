"""The on-line protocol, in charts, tables and words."""

import numpy as np

from reliability.evaluation.studies.online import BOUNDS, OnlineStudy
from reliability.reports.charts.plot import Axis, Plot
from reliability.reports.charts.series import line, reference
from reliability.reports.numbers import level
from reliability.reports.report import Chart, Column, Report, ReportTable
from reliability.words import listed


def online_report(result: OnlineStudy) -> Report:
    outside = [level(1 - each.epsilon) for each in result.levels if not each.within_bounds]
    verdict = (
        f"The errors are outside their {BOUNDS:.0%} binomial bounds at {listed(outside)}."
        if outside
        else f"At every level the errors are within their {BOUNDS:.0%} binomial bounds."
    )
    order = "in shuffled order" if result.order == "shuffled" else "in the file's order, for which nothing is promised"
    counts = "; ".join(
        f"{each.errors:,} at {level(1 - each.epsilon)}, against {each.epsilon * result.steps:,.1f} expected"
        for each in result.levels
    )
    columns = ("Err", "Expected", "Lowest", "Highest", "Mult", "Emp")
    rows = tuple(
        (
            *(level(1 - each.epsilon), each.errors, round(each.epsilon * result.steps), *each.bounds),
            *(int(each.tally.multiple[-1]), int(each.tally.empty[-1]), "yes" if each.within_bounds else "no"),
        )
        for each in result.levels
    )
    return Report(
        "The on-line protocol",
        (verdict, f"{result.model}, over {result.steps:,} rows {order}. Errors: {counts}."),
        (
            _cumulative(
                result, "errors", "Err: sets that lost the truth", "Each line should follow its dotted expected line."
            ),
            _cumulative(
                result, "multiple", "Mult: sets of several labels", "The flatter, the more often one label is left."
            ),
            _cumulative(result, "empty", "Emp: sets of no label", "An empty set is an error that announces itself."),
            ReportTable(
                "Totals",
                (Column("Confidence"), *(Column(name, "count") for name in columns), Column("Within bounds")),
                rows,
                f"A valid predictor's Err lies between Lowest and Highest in at least {BOUNDS:.0%} of runs.",
            ),
        ),
        ("The p-values are smoothed with seeded random numbers, so that each step errs with a chance of exactly ε.",),
    )


def _cumulative(result: OnlineStudy, count: str, title: str, reading: str) -> Chart:
    steps, traces = np.arange(1, result.steps + 1), []
    for index, each in enumerate(result.levels):
        traces.append(line(f"{level(1 - each.epsilon)} confidence", steps, getattr(each.tally, count), index))
        if count == "errors":
            name = "Expected" if each is result.levels[-1] else ""
            traces.append(reference(name, [0, result.steps], [0, each.epsilon * result.steps]))
    totals = listed([f"{getattr(each.tally, count)[-1]:,} at {level(1 - each.epsilon)}" for each in result.levels])
    plot = Plot(traces, Axis("Rows predicted"), Axis("Running total", from_zero=True))
    return Chart(title, plot, f"{reading} In all: {totals}.")
