"""Evaluations of one cohort, as sentences and tables."""

from collections.abc import Sequence

from reliability.evaluation.cohort import BaselineResult, Evaluation, GroupResult
from reliability.evaluation.metrics import Estimate
from reliability.reports.label_words import label_words
from reliability.reports.numbers import capitalised, level, patients_in_rows, share
from reliability.reports.patient.baseline_words import SURE_WORDS, baseline_name
from reliability.reports.report import Cell, Column, ReportTable
from reliability.words import listed


def summary(result: Evaluation) -> str:
    patients = patients_in_rows(result.n, result.rows, "simulated patient" if result.simulated else "patient")
    where = f"{patients} of {result.tested_on}" if result.tested_on else f"{patients}, each unseen by its model"
    each = listed(
        [f"{share(g.error_rate, 1)} of those with {label_words(result.outcome, g.label)}" for g in result.by_label]
    )
    reliable = "No diagnosis was marked reliable."
    if result.reliable_accuracy is not None:
        marked, right = share(result.reliable_rate), share(result.reliable_accuracy)
        reliable = f"{marked} were marked reliable, and {right} of those were right."
    return (
        f"The {result.model_title} was right for {share(result.accuracy)} of {where}. "
        f"At ε = {level(result.epsilon)} it left one diagnosis for {share(result.single_rate)}, "
        f"and lost the true one for {share(result.error_rate, 1)}{f' ({each})' * bool(result.tested_on)}. {reliable}"
    )


def _auc(result: Evaluation | BaselineResult) -> Estimate | None:
    return Estimate(result.auc, *result.auc_interval) if result.auc is not None and result.auc_interval else None


def overview(results: Sequence[Evaluation]) -> ReportTable:
    first = results[0]
    columns = (
        Column("Method"),
        Column("AUC (95% interval)", "decimal"),
        *(Column(name, "percent") for name in ("Right", "Marked reliable", "Right when reliable")),
        *(Column(name, "percent") for name in ("One diagnosis left", "True one lost", "Sensitivity", "Specificity")),
    )
    rows: list[tuple[Cell, ...]] = [
        (
            *(each.model_title, _auc(each), each.accuracy, each.reliable_rate, each.reliable_accuracy),
            *(each.single_rate, each.error_rate, each.sensitivity, each.specificity),
        )
        for each in results
    ]
    baseline = first.baseline
    rows.append(
        (
            *(baseline_name(baseline.estimated), _auc(baseline), baseline.accuracy),
            *(
                baseline.reliable_rate,
                baseline.reliable_accuracy,
                None,
                None,
                baseline.sensitivity,
                baseline.specificity,
            ),
        )
    )
    shown = len(columns) if len(first.labels) == 2 else -2
    reading = (
        "AUC is the chance that a patient with the diagnosis scores higher than one without: 0.5 is a coin toss, 1 is "
        f"perfect. The baseline counts as marked when {SURE_WORDS}, and gives no set of diagnoses."
    )
    return ReportTable("How each method did", columns[:shown], tuple(row[:shown] for row in rows), reading)


def by_step(results: Sequence[Evaluation]) -> ReportTable | None:
    if not results[0].auc_by_step:
        return None
    columns = (Column("Findings up to"), *(Column(f"{each.model_title} AUC", "decimal") for each in results))
    rows = tuple((capitalised(step), *(each.auc_by_step[step] for each in results)) for step in results[0].auc_by_step)
    return ReportTable("What each step adds", columns, rows, "Each row leaves out the findings of the later steps.")


def by_label(result: Evaluation) -> ReportTable:
    columns = (
        Column("True diagnosis"),
        Column("Patients", "count"),
        *(Column(name, "percent") for name in ("Right", "True one lost", "One diagnosis left", "Marked reliable")),
        Column("Mean set size", "decimal"),
    )

    def row(group: GroupResult) -> tuple[Cell, ...]:
        name = label_words(result.outcome, group.label) + (f" ({group.stratum})" if group.stratum else "")
        return (
            name,
            group.n,
            group.accuracy,
            group.error_rate,
            group.single_rate,
            group.reliable_rate,
            group.mean_set_size,
        )

    reading = f"The set should lose the true diagnosis for about {level(result.epsilon)} of each row, or fewer."
    if result.tested_on is None:
        reading += " Within one cohort that holds almost by construction; only new patients can test it."
    rows = tuple(map(row, (*result.by_label, *result.by_stratum)))
    return ReportTable(f"{result.model_title}: errors and set sizes by diagnosis", columns, rows, reading)


def confusion(result: Evaluation) -> ReportTable:
    names = [label_words(result.outcome, label) for label in result.labels]
    columns = (Column("True diagnosis"), *(Column(name, "count") for name in names))
    rows: tuple[tuple[Cell, ...], ...] = tuple(
        (name, *counts) for name, counts in zip(names, result.confusion, strict=True)
    )
    reading = "Each row is a true diagnosis and each column the model's; the diagonal holds the right ones."
    return ReportTable(f"{result.model_title}: confusion matrix", columns, rows, reading)


def cohort_tables(results: Sequence[Evaluation]) -> list[ReportTable]:
    """The overview of all, then the details of the first."""
    return list(filter(None, [overview(results), by_step(results), by_label(results[0]), confusion(results[0])]))
