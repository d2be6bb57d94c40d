"""The journal study's tables of performance."""

from collections.abc import Iterator
from dataclasses import fields

from reliability.evaluation.studies.journal import JournalStudy
from reliability.reports.charts.plot import Axis
from reliability.reports.charts.series import forest
from reliability.reports.label_words import outcome_words
from reliability.reports.numbers import level, share
from reliability.reports.report import Chart, Column, ReportTable
from reliability.reports.studies.journal.sentences import subject, title, whole_cohorts

_WHOSE = (Column("Cohort"), Column("Risks from"))


def overview(result: JournalStudy) -> ReportTable:
    figures = (Column(name, "decimal") for name in ("AUC", "Brier score", "Calibration slope", "Calibration intercept"))
    rows = tuple(
        (title(each), own.name, own.auc, own.brier, own.slope, own.intercept)
        for each in result.validations
        for own in each.sources
    )
    reading = (
        "A lower Brier score is better. A slope under 1 means that the risks are too extreme, "
        "and an intercept above 0 that they are too low."
    )
    return ReportTable("Discrimination and calibration", (*_WHOSE, *figures), rows, reading)


def auc_by_validation(result: JournalStudy) -> Iterator[Chart]:
    if len(result.validations) > 1:
        areas = [{own.name: own.auc for own in each.sources} for each in result.validations]
        series = {name: [each.get(name) for each in areas] for name in areas[0]}
        plot = forest(list(map(title, result.validations)), series, Axis("AUC"))
        yield Chart("AUC in each validation", plot, "With 95% intervals. Patients who all have one outcome give none.")


def leads(result: JournalStudy) -> ReportTable:
    names = ("AUC", "Brier score", f"Net benefit at {share(result.threshold, 1)}")
    columns = (Column("Cohort"), Column("Against"), Column("Patients", "count"), *(Column(n, "decimal") for n in names))
    rows = tuple(
        (title(each), own.name, own.n, own.lead.auc, own.lead.brier, own.lead.net_benefit)
        for each in result.validations
        for own in each.rivals
        if own.lead
    )
    reading = "On the same patients. Above 0 favours the model, except in the Brier score."
    return ReportTable("The model's figure less each rival's", columns, rows, reading)


def at_the_threshold(result: JournalStudy) -> ReportTable:
    shares = (Column(name, "percent") for name in ("Sensitivity", "Specificity", "PPV", "NPV"))
    rows = tuple(
        (title(each), own.name, *(getattr(own.accuracy, figure.name) for figure in fields(own.accuracy)))
        for each in result.validations
        for own in each.sources
    )
    where = f"a prevalence of {share(result.prevalence, 1)}" if result.prevalence else "each cohort's own prevalence"
    reading = (
        f"{threshold_words(result)} The predictive values (PPV, NPV) are at {where}. "
        "A likelihood ratio (LR) with no false result to divide by is n/a."
    )
    columns = (*_WHOSE, *shares, Column("LR+", "decimal"), Column("LR−", "decimal"))
    return ReportTable(f"As a test, positive from {share(result.threshold, 1)}", columns, rows, reading)


def threshold_words(result: JournalStudy) -> str:
    if result.threshold_is_given:
        return f"The threshold of {share(result.threshold, 1)} was given, and not fitted."
    return f"No threshold was given, so it is the cohort's share with {subject(result)}."


def sets(result: JournalStudy) -> ReportTable:
    columns = (
        Column("Cohort"),
        *(Column(name, "count") for name in ("Learned from", "Patients", f"With {subject(result)}")),
        *(Column(f"{label} lost", "percent") for label in outcome_words(result.cohorts[0].definition)),
        *(Column("One diagnosis", "percent"), Column("Reliable", "percent")),
    )
    rows = tuple(
        (
            *(title(each), each.learned_from, each.model.n, each.subgroups[0].events, *each.lost.values()),
            *(float((each.patients.sets.sum(axis=1) == 1).mean()), float(each.patients.reliable.mean())),
        )
        for each in result.validations
    )
    reading = (
        f"At ε = {level(result.epsilon)}, which holds for each label only among patients like those learned from. "
        "Learned from is for the model that most patients got, less any rows left out for gaps or set aside by a split."
    )
    return ReportTable("Prediction sets", columns, rows, reading)


def subgroups(result: JournalStudy) -> Iterator[Chart | ReportTable]:
    by_name = {title(each): {group.name: group.auc for group in each.subgroups} for each in whole_cohorts(result)}
    names = list(dict.fromkeys(name for groups in by_name.values() for name in groups))
    plot = forest(names, {whose: list(map(groups.get, names)) for whose, groups in by_name.items()}, Axis("AUC"))
    yield Chart("AUC by subgroup", plot, "With 95% intervals. Patients who all have one outcome give none.")
    common = (Column("Subgroup"), Column("Patients", "count"), Column("AUC", "decimal"))
    shares = [Column(name, "percent") for name in ("Mean risk", "Observed", "Sensitivity", "Specificity", "Truth lost")]
    reading = (
        "Sensitivity and specificity are of the likeliest diagnosis. Truth lost is of the sets at "
        f"ε = {level(result.epsilon)}, which is not guaranteed within a subgroup."
    )
    for each in whole_cohorts(result):
        rows = tuple(
            (g.name, g.n, g.auc, g.predicted, g.observed, g.sensitivity, g.specificity, g.error_rate)
            for g in each.subgroups
        )
        yield ReportTable(f"Subgroups: {title(each)}", (*common, *shares), rows, reading)
    if result.by_step:
        yield ReportTable(
            "Subgroups at the earlier steps of the work-up",
            (Column("After"), *common, *shares[:2]),
            tuple(
                (step, g.name, g.n, g.auc, g.predicted, g.observed) for step, own in result.by_step.items() for g in own
            ),
            "Cross-validated on the findings known by then. The mean risk should lie within the observed interval.",
        )
