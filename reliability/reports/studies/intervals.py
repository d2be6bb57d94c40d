"""The ridge machine's intervals, in charts, tables and words."""

from math import isfinite

from reliability.evaluation.studies.intervals import IntervalStudy, MachineResult
from reliability.reports.charts.plot import Axis, Plot
from reliability.reports.charts.series import estimates, points, reference
from reliability.reports.numbers import amount, level
from reliability.reports.report import Cell, Chart, Column, Report, ReportTable, percent
from reliability.words import listed

_AXIS = Axis("Confidence asked for", percent=True)
_APART = 0.005
"""The second machine's points would otherwise hide the first's."""


def intervals_report(result: IntervalStudy) -> Report:
    machines = {f"{each.kernel.replace('rbf', 'RBF')} kernel": each for each in result.machines}
    rows = tuple(
        (name, level(1 - each.epsilon), each.covered, _bounded(each.median_width))
        for name, machine in machines.items()
        for each in machine.levels
    )
    columns = (Column("Machine"), Column("Confidence"), Column("Covered", "percent"), Column("Median width", "decimal"))
    reading = "Each patient's interval comes from the nine folds that it is not in. Too few rows give an infinite one."
    return Report(
        f"Intervals for {result.outcome}",
        (
            *(_patient_sentence(result, name, each) for name, each in machines.items() if each.patient),
            *(_cohort_sentence(result, name, each) for name, each in machines.items()),
        ),
        (
            *_patient_table(machines),
            _validity(machines),
            _widths(result, machines),
            ReportTable("Coverage and width", columns, rows, reading),
        ),
        ("The chance of a miss is at most ε over all patients like the cohort's, not for each kind of patient.",),
    )


def _bounded(number: float) -> Cell:
    return number if isfinite(number) else "infinite"


def _patient_sentence(result: IntervalStudy, name: str, machine: MachineResult) -> str:
    own = machine.patient
    assert own is not None
    start = f"This patient, {name}: {result.outcome} is predicted at {amount(own.prediction)}"
    if isfinite(own.high - own.low):
        span = f"{amount(own.low)} to {amount(own.high)}"
        return f"{start}, and lies from {span} with {level(1 - result.epsilon)} confidence."
    return f"{start}, but the interval is infinite: too few patients for this level, or too few like this one."


def _cohort_sentence(result: IntervalStudy, name: str, machine: MachineResult) -> str:
    own = next(each for each in machine.levels if each.epsilon == result.epsilon)
    start = f"Held-out patients, {name}: the {level(1 - result.epsilon)} intervals"
    if not isfinite(own.median_width):
        return f"{start} are infinite, as a cohort of {result.n:,} is too small for that level."
    return f"{start} cover {percent(own.covered)}, and their median width is {amount(own.median_width)}."


def _patient_table(machines: dict[str, MachineResult]) -> list[ReportTable]:
    rows = tuple(
        (name, own.findings, own.prediction, _bounded(own.low), _bounded(own.high))
        for name, machine in machines.items()
        if (own := machine.patient)
    )
    columns = (
        Column("Machine"),
        Column("Findings known", "count"),
        *(Column(name, "decimal") for name in ("Prediction", "From", "To")),
    )
    return (
        [ReportTable("This patient", columns, rows, "A finding that is not known is left out of the model.")]
        if rows
        else []
    )


def _validity(machines: dict[str, MachineResult]) -> Chart:
    traces = [
        estimates(
            name,
            [1 - each.epsilon + index * _APART for each in machine.levels],
            [each.covered for each in machine.levels],
            index,
        )
        for index, (name, machine) in enumerate(machines.items())
    ]
    plot = Plot(
        [reference("As promised", [0.5, 1], [0.5, 1]), *traces], _AXIS, Axis("True outcomes covered", percent=True)
    )
    short = [
        f"the {name} at {level(1 - each.epsilon)}"
        for name, machine in machines.items()
        for each in machine.levels
        if each.covered and each.covered.high < 1 - each.epsilon
    ]
    found = f"Coverage is clearly short for {listed(short)}." if short else "At no level is coverage clearly short."
    return Chart("Validity", plot, f"Points should lie on or above the line, within their 95% intervals. {found}")


def _widths(result: IntervalStudy, machines: dict[str, MachineResult]) -> Chart:
    traces = []
    for index, (name, machine) in enumerate(machines.items()):
        finite = [each for each in machine.levels if isfinite(each.median_width)]
        x, y = [1 - each.epsilon for each in finite], [each.median_width for each in finite]
        traces.append(points(name, x, y, index, joined=True))
    plot = Plot(traces, _AXIS, Axis("Median width, in the outcome's unit", from_zero=True))
    return Chart(
        "Width", plot, f"More confidence about {result.outcome} costs wider intervals. Infinite ones are not drawn."
    )
