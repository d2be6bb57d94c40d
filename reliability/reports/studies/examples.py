"""The p-values of single examples, as a table."""

from reliability.evaluation.studies.examples import ExampleTable
from reliability.reports.report import Cell, Column, Report, ReportTable, percent


def examples_report(result: ExampleTable) -> Report:
    columns = (
        *(Column("Row", "count"), *(Column(f"p: {label}", "percent") for label in result.labels)),
        *(Column("True"), Column("Best fit"), Column("Confidence", "percent"), Column("Credibility", "percent")),
    )
    rows: tuple[tuple[Cell, ...], ...] = tuple(
        (e.row, *e.p_values, e.truth, e.best_fit, e.confidence, e.credibility) for e in result.examples
    )
    reading = (
        "The first test rows that the model gets right, then the first it gets wrong. A p-value says how well a "
        "label fits, and is no probability. Confidence is 1 less the second largest; credibility is the largest."
    )
    summary = (
        f"{result.model} learned from {result.learned_from:,} rows, and is wrong for {percent(result.error_rate)} "
        f"of {result.tested_on:,} test rows."
    )
    return Report("P-values of single examples", (summary,), (ReportTable("P-values", columns, rows, reading),))
