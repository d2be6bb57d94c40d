"""The model against the physicians, in charts, tables and words."""

from collections.abc import Iterator
from dataclasses import astuple, replace

from reliability.evaluation.bootstrap import direction
from reliability.evaluation.metrics import Estimate
from reliability.evaluation.studies.physicians import AgainstPhysicians, Contender
from reliability.reports.charts.plot import Axis
from reliability.reports.charts.series import forest
from reliability.reports.label_words import label_words
from reliability.reports.numbers import rounded, short_of_certain
from reliability.reports.report import Cell, Chart, Column, Report, ReportTable, decimal
from reliability.reports.studies.measures import BOOTSTRAP_NOTE
from reliability.words import listed

_TABLES = "The physicians here are Bayes' rule on published tables, not a record of any doctor's judgement."
_ESTIMATED = (
    "This cohort has no published tables, so cross-fitted simple Bayes stands in for the physicians. "
    "Its log-odds are not offered to the model, as they were learned from the outcomes."
)


def physicians_report(result: AgainstPhysicians) -> Report:
    aucs = ReportTable(
        "Diagnostic AUC",
        (Column("Source of the diagnosis"), Column("AUC", "decimal")),
        tuple(result.aucs.items()),
        "How well each ranks the patients, whatever the threshold.",
    )
    return Report(
        "Against the physicians",
        (lead_sentence([result]), *_input_sentence(result), _disagreement_sentence(result)),
        (_shares(result), _leads(result), settled_table([result]), aucs, _disagreements(result)),
        (_ESTIMATED if result.estimated else _TABLES, BOOTSTRAP_NOTE, f"{result.method}."),
    )


def lead_sentence(results: list[AgainstPhysicians]) -> str:
    contenders = [each for result in results for each in result.contenders]
    closest, rival = max(contenders, key=_leads_from_least), _rival_words(results[0])
    matched = [replace(each, label=label_words(results[0].outcome, each.label)) for each in closest.matched]
    leads = [f"{_points(each.lead)} for {each.label}" for each in reversed(matched)]
    if len(leads) > 2:
        ranked = sorted(matched, key=lambda each: each.lead.value if each.lead else 0)
        leads = [
            f"from {_points(ranked[0].lead)} for {ranked[0].label} to {_points(ranked[-1].lead)} for {ranked[-1].label}"
        ]
    above, below = ([each.label for each in matched if direction(each.lead) == side] for side in (1, -1))
    found = f"The lead is clearly above 0 for {listed(above)}." if above else "In no class is the lead clearly above 0."
    if below:
        found += f" It is clearly below 0 for {listed(below)}."
    return (
        f"The best of {len(contenders)} contenders is {closest.name}. "
        f"At the error counts of {rival}, its lead is {listed(leads)}. {found}"
    )


def settled_table(results: list[AgainstPhysicians]) -> ReportTable:
    first = results[0]
    rows: list[tuple[Cell, ...]] = []
    for index, own in reversed(list(enumerate(first.physicians))):
        rows.append((own.label, first.baseline, own.share, own.errors, "", "", ""))
        for each in (each for result in results for each in result.contenders):
            matched, crossed = each.matched[index], each.cross_fitted[index]
            rows.append(
                (own.label, each.name, matched.share, matched.errors, matched.lead, crossed.lead, crossed.errors)
            )
    columns = (
        *(Column("Diagnosis"), Column("Given by"), Column("Reliable and right", "percent"), Column("Errors", "count")),
        *(Column("Lead", "percent"), Column("Lead, cross-fitted", "percent"), Column("Errors, cross-fitted", "count")),
    )
    reading = (
        "Errors are patients given this diagnosis as reliable who have another. Matching them on the very patients "
        "scored flatters the model a little; the cross-fitted columns match them on the other folds. "
        "A lead is in percentage points."
    )
    return ReportTable("At the physicians' error counts", columns, tuple(rows), reading)


def _points(estimate: Estimate | None) -> str:
    """A difference of two shares."""
    if estimate is None:
        return decimal(None)
    value, low, high = (f"{'+' * (each > 0)}{rounded(100 * each, 1)}" for each in astuple(estimate))
    return f"{value} points ({low} to {high})"


def _rival_words(result: AgainstPhysicians) -> str:
    return "simple Bayes" if result.estimated else "the physicians"


def _leads_from_least(contender: Contender) -> list[float]:
    return sorted(each.lead.value for each in contender.matched if each.lead)


def _input_sentence(result: AgainstPhysicians) -> Iterator[str]:
    if gain := result.input_gain:
        words = ("does not clearly change", "raises", "lowers")[direction(gain)]
        yield f"Giving the model the physicians' log-odds {words} its AUC: the difference is {decimal(gain)}."


def _disagreement_sentence(result: AgainstPhysicians) -> str:
    cases = result.disagreements
    if not cases:
        return "The two give every patient the same likeliest diagnosis."
    ours, theirs = sum(each.model == each.truth for each in cases), sum(each.physicians == each.truth for each in cases)
    return (
        f"The likeliest diagnoses differ for {len(cases):,} of {result.n:,} patients. "
        f"Right among those: the model {ours:,}, {_rival_words(result)} {theirs:,}."
    )


def _shares(result: AgainstPhysicians) -> Chart:
    everyone = {result.baseline: result.physicians} | {each.name: each.matched for each in result.contenders}
    series = {
        label_words(result.outcome, own.label): [each[index].share for each in everyone.values()]
        for index, own in enumerate(result.physicians)
    }
    plot = forest(list(everyone), series, Axis("Diagnosed reliably and rightly", percent=True))
    return Chart(
        "Patients settled",
        plot,
        "The share of each class settled rightly, with no more errors than the first row makes.",
    )


def _leads(result: AgainstPhysicians) -> Chart:
    series = {
        label_words(result.outcome, own.label): [each.matched[index].lead for each in result.contenders]
        for index, own in enumerate(result.physicians)
    }
    plot = forest(
        [each.name for each in result.contenders], series, Axis("Lead in the share settled", percent=True), [0]
    )
    return Chart(
        "The lead",
        plot,
        "The line is a draw. Bars are paired 95% intervals. "
        "A long one means that many patients tie, as at an SVM's TRE of 1, and pass or fail together.",
    )


def _disagreements(result: AgainstPhysicians) -> ReportTable:
    columns = (
        *(Column("Row", "count"), Column("True label")),
        *(Column(result.baseline), Column("Their probability", "percent"), Column("Sure")),
        *(Column("Model"), Column("Its probability", "percent"), Column("Reliable")),
    )
    rows = tuple(
        (
            *(each.row, each.truth),
            *(each.physicians, short_of_certain(each.physicians_probability), "yes" if each.physicians_sure else "no"),
            *(each.model, short_of_certain(each.model_probability), "yes" if each.model_reliable else "no"),
        )
        for each in result.disagreements
    )
    reading = (
        "Row is the patient's row in the cohort's file. "
        "Reliable is the verdict at ε = 5%, at the cohort's own prevalence."
    )
    return ReportTable("Patients on whom they disagree", columns, rows, reading)
