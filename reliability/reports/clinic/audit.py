"""A clinic's audit in words and charts."""

from dataclasses import replace

import numpy as np

from reliability.arrays import Floats
from reliability.evaluation.metrics import Estimate
from reliability.records.audit import Audit, LabelAudit
from reliability.reports.charts.plot import Axis, Plot, Series
from reliability.reports.charts.series import against_the_diagonal, estimates, line, reference
from reliability.reports.clinic.sheets import when
from reliability.reports.label_words import label_words
from reliability.reports.numbers import level
from reliability.reports.report import Chart, Column, Report, ReportTable, percent
from reliability.solvers.points import evenly_spaced
from reliability.words import counted, listed

TITLE = "How is it doing here?"
_MOST_POINTS = 1_500
_FEW = 10


def audit_report(result: Audit) -> Report:
    if not result.confirmed:
        return Report(TITLE, (f"{counted(result.kept, 'patient')} kept, and none has a confirmed diagnosis yet.",), ())
    result = _worded(result)
    present = [each for each in result.by_label if each.n]
    parts = (_by_label(result), _by_answer(result), _errors(present), _capital(result, present), _calibration(result))
    summary = (*_losses(present), _reliable(result), _risks(result), _waiting(result))
    if alarm := _alarm(result):
        return Report(TITLE, summary, parts, warning=alarm)
    return Report(TITLE, (_no_alarm(result), *summary), parts)


def _worded(result: Audit) -> Audit:
    return replace(
        result,
        by_label=tuple(replace(each, label=label_words(result.outcome, each.label)) for each in result.by_label),
        by_answer=tuple(replace(a, diagnosis=label_words(result.outcome, a.diagnosis)) for a in result.by_answer),
        risk_of=result.risk_of and label_words(result.outcome, result.risk_of),
    )


def _alarm(result: Audit) -> str:
    alarms = [
        f"{each.label}, after {counted(each.alarm_after, 'such patient')} ({when(each.alarm_at)[:10]})"
        for each in result.by_label
        if each.alarm_after and each.alarm_at
    ]
    words = f"Alarm: patients here are unlike the cohort's with the same diagnosis. It sounded for {listed(alarms)}."
    return words if alarms else ""


def _no_alarm(result: Audit) -> str:
    if min(each.n for each in result.by_label if each.n) < _FEW or result.confirmed < 2 * _FEW:
        return "No alarm, but too few patients are confirmed yet for that to mean much."
    return "No alarm: so far the patients here look like the cohort's with the same diagnosis."


def _losses(labels: list[LabelAudit]) -> list[str]:
    return [
        f"{each.label} was wrongly ruled out for {each.losses.sum():,} of the {each.n:,} who had it: "
        f"{percent(each.lost)}. That is {_against_epsilon(each)} the "
        f"{level(round(each.epsilon or 0, 3))} accepted."
        for each in labels
    ]


def _against_epsilon(label: LabelAudit) -> str:
    if label.losses.mean() <= (label.epsilon or 0):
        return "within"
    return "clearly above" if label.loses_too_many else "not clearly above"


def _reliable(result: Audit) -> str:
    if not result.reliable:
        return "No confirmed patient had a reliable answer."
    return f"“Reliable” was right for {percent(result.reliable_right)} of {counted(result.reliable, 'patient')}."


def _risks(result: Audit) -> str:
    risk, seen = result.mean_risk or 0.0, result.observed or Estimate(0, 0, 1)
    verdict = "too low" if risk < seen.low else "too high" if risk > seen.high else "in line with that"
    subject = result.risk_of or "the likeliest diagnosis"
    return f"{percent(seen)} had {subject}. The mean probability given was {percent(risk)}, which is {verdict}."


def _waiting(result: Audit) -> str:
    if not (waiting := result.kept - result.confirmed):
        return "Everyone who was kept has a confirmed diagnosis."
    risks = f"their mean probability was {percent(result.mean_risk_waiting)}, against {percent(result.mean_risk)}"
    never = f"No diagnosis is confirmed for {waiting:,} of the {result.kept:,} who were kept"
    if result.waiting_differ:
        return (
            f"{never}, and they were given other answers: {risks}. The figures here do not hold for the whole clinic."
        )
    if min(waiting, result.confirmed) < _FEW:
        return f"{never}. There are too few to tell whether they differ: {risks}."
    return f"{never}. Their answers were not clearly different: {risks}."


def _by_label(result: Audit) -> ReportTable:
    shares = (Column(name, "percent") for name in ("Local prevalence", "Wrongly ruled out", "Accepted (ε)"))
    columns = (Column("Confirmed diagnosis"), Column("Patients", "count"), *shares, Column("Alarm"))
    rows = tuple(
        (each.label, each.n, each.prevalence, each.lost, each.epsilon, "sounded" if each.alarm_after else "quiet")
        for each in result.by_label
    )
    period = f"Patients kept from {when(result.first_at or '')[:10]} to {when(result.last_at or '')[:10]}."
    return ReportTable("By what the patients had", columns, rows, f"{period} Brackets hold 95% intervals.")


def _by_answer(result: Audit) -> ReportTable:
    columns = (
        *(Column("Given as likeliest"), Column("Kept", "count"), Column("Confirmed since", "percent")),
        *(Column("Reliable, of those confirmed", "count"), Column("Right when reliable", "percent")),
    )
    rows = tuple((a.diagnosis, a.kept, a.confirmed, a.reliable, a.reliable_right) for a in result.by_answer)
    reading = "If only those who looked ill are confirmed, a missed diagnosis is never counted."
    return ReportTable("By the answer that was given", columns, rows, reading)


def _series(name: str, values: Floats, index: int) -> Series:
    shown = evenly_spaced(np.arange(len(values)), _MOST_POINTS)
    return line(name, shown + 1, values[shown], index)


def _errors(labels: list[LabelAudit]) -> Chart:
    traces = [_series(each.label, each.losses.cumsum().astype(float), at) for at, each in enumerate(labels)]
    most = max(labels, key=lambda each: each.n)
    traces.append(reference("Accepted (ε)", [0, most.n], [0, most.n * (most.epsilon or 0)]))
    x, y = Axis("Patients with that diagnosis, in date order"), Axis("Wrongly ruled out, so far")
    return Chart("Errors over time", Plot(traces, x, y), "Each line should stay near or under the dotted one.")


def _capital(result: Audit, labels: list[LabelAudit]) -> Chart:
    traces = [_series(each.label, each.log10_capital, at) for at, each in enumerate(labels)]
    traces.append(reference("Alarm", [0, max(each.n for each in labels)], [np.log10(result.alarm_level)] * 2))
    x, y = Axis("Patients with that diagnosis, in date order"), Axis("Evidence of a difference (log₁₀)")
    reading = "A line that reaches the dotted one sounds the alarm. By chance that happens to 1 clinic in 100 at most."
    return Chart("Are our patients like the cohort's?", Plot(traces, x, y), reading)


def _calibration(result: Audit) -> Chart:
    predicted, observed = zip(*((group.predicted, group.observed) for group in result.calibration), strict=True)
    own = estimates("Patients here", predicted, observed, 0, joined=True)
    plot = against_the_diagonal([own], "Probability given", "Share who had it", "Perfect")
    reading = f"For {result.risk_of or 'the likeliest diagnosis'}. Above the dotted line, the probability was too low."
    return Chart("Were the probabilities right?", plot, reading)
