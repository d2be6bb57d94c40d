"""The cohort's stepwise work-up, in words, tables and a chart."""

import numpy as np

from reliability.evaluation.stepwise import SexCalibration, Stepwise
from reliability.reports.charts.plot import BLUE, GREY, ORANGE, Axis, Plot, Series, rows_axis
from reliability.reports.label_words import label_words
from reliability.reports.numbers import capitalised, chance, level, share
from reliability.reports.patient.baseline_words import SURE_WORDS, baseline_name
from reliability.reports.patient.work_up import STOP_ONLY_WHEN_TOLD
from reliability.reports.report import Chart, Column, Report, ReportTable
from reliability.words import listed


def stopping_words(result: Stepwise) -> str:
    by_label = listed(
        [
            f"{share(e.stopping.value, 1)} of those with {label_words(result.outcome, e.label or '')}"
            for e in result.by_label
        ]
    )
    return (
        f"At an accepted error of {level(result.epsilon)}, the work-up stopped with a wrong diagnosis for "
        f"{share(result.overall.stopping.value, 1)} of this cohort's {result.n:,} patients: {by_label}."
    )


def stepwise_report(result: Stepwise) -> Report:
    later, baseline = result.steps[1:], baseline_name(result.baseline_estimated)
    stopped = (
        f"If each patient stops as soon as the work-up allows, {result.settled:,} of {result.n:,} stop with a "
        f"diagnosis, {result.wrong:,} of them wrongly. That spares {sum(step.spared for step in later):,} of the "
        f"{sum(step.recorded for step in later):,} steps done after {result.steps[0].step}."
    )
    parts = (_settled_chart(result), _steps_table(result, baseline), _errors_table(result), by_sex_table(result))
    notes = (
        "Each patient was answered by models that had not seen that patient, and by a stopping rule chosen on others.",
        "A patient who did not have a step passes it by.",
        f"{result.method}.",
    )
    summary = (stopped, f"{STOP_ONLY_WHEN_TOLD} {stopping_words(result)}")
    return Report("Work-up in steps", summary, tuple(filter(None, parts)), notes)


def _settled_chart(result: Stepwise) -> Chart:
    settled, wrong = np.cumsum([(step.settled, step.wrong) for step in result.steps], axis=0).T
    groups = (
        ("Stopped rightly", settled - wrong, BLUE, ""),
        ("Stopped wrongly", wrong, ORANGE, "x"),
        ("Not stopped", result.n - settled, GREY, "."),
    )
    rows = -np.arange(len(result.steps))
    bars = [Series(name, counts, rows, colour, "bars", hatch=hatch) for name, counts, colour, hatch in groups]
    names = rows_axis([capitalised(step.step) for step in result.steps], 20)
    plot = Plot(bars, Axis("Patients"), names, 130 + 42 * len(rows))
    shares = (
        f"{share(count / result.n)} after {step.step} ({errors} wrongly)"
        for step, count, errors in zip(result.steps, settled, wrong, strict=True)
    )
    return Chart("Stopped by the end of each step", plot, f"Stopped so far: {'; '.join(shares)}.")


def _steps_table(result: Stepwise, baseline: str) -> ReportTable:
    names = (
        "Had the step",
        "Spared it",
        "Stopped here",
        "Stopped wrongly",
        f"{baseline}: sure",
        "Sure but wrong",
    )
    rows = tuple(
        (capitalised(s.step), s.recorded, s.spared, s.settled, s.wrong, s.baseline_settled, s.baseline_wrong)
        for s in result.steps
    )
    reading = (
        f"Spared are those who had the step but could stop before it. {baseline} stops when it is sure: {SURE_WORDS}."
    )
    return ReportTable("Step by step", (Column("Step"), *(Column(name, "count") for name in names)), rows, reading)


def _errors_table(result: Stepwise) -> ReportTable:
    columns = (
        Column("True diagnosis"),
        Column("Patients", "count"),
        Column("By stopping wrongly", "percent"),
        Column("From the set, at one last look", "percent"),
    )
    rows = tuple((e.label or "All patients", e.n, e.stopping, e.one_look) for e in (result.overall, *result.by_label))
    reading = (
        f"With 95% intervals. The accepted error of {level(result.epsilon)} is the bound for each "
        "column, within sampling error."
    )
    return ReportTable("How often the true diagnosis is lost", columns, rows, reading)


def miscalibration(result: Stepwise) -> str | None:
    """The groups whose mean probability lies outside the interval of what was observed."""

    def words(group: SexCalibration) -> str:
        way = "high" if group.predicted > group.observed.value else "low"
        return (
            f"too {way} for {group.sex} patients after {group.step} "
            f"({chance(group.predicted)}, against {share(group.observed.value)} observed)"
        )

    off = [words(each) for each in result.by_sex if not each.observed.low <= each.predicted <= each.observed.high]
    return f"The probability runs {listed(off)}." if off else None


def by_sex_table(result: Stepwise) -> ReportTable | None:
    if not result.by_sex:
        return None
    about = label_words(result.outcome, result.labels[1]) if len(result.labels) == 2 else "the model's diagnosis"
    columns = (
        Column("After"),
        Column("Sex"),
        Column("Patients", "count"),
        Column(f"Mean probability of {about}", "percent"),
        Column("Proved to have it (95% interval)", "percent"),
    )
    rows = tuple((capitalised(each.step), each.sex, each.n, each.predicted, each.observed) for each in result.by_sex)
    reading = miscalibration(result) or "At every step, the mean probability is within the interval in each row."
    return ReportTable("Are the probabilities right for each sex?", columns, rows, reading)
