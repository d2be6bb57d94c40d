"""Who the journal study's patients were, whether they were enough, and what each was told."""

from collections.abc import Iterator

import numpy as np

from reliability.arrays import Floats
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition.fields import Field
from reliability.evaluation.studies.journal import JournalStudy
from reliability.evaluation.studies.journal.sample_size import CAUTIOUS_SHARE, FOLDS, MARGIN, SHRINKAGE
from reliability.evaluation.studies.journal.validation import Validation
from reliability.reports.charts.plot import Axis, Plot
from reliability.reports.charts.series import estimates
from reliability.reports.label_words import outcome_words
from reliability.reports.numbers import amount, share
from reliability.reports.report import Cell, Chart, Column, ReportTable, decimal
from reliability.reports.studies.journal.sentences import subject, target, title
from reliability.words import counted, listed

_MOST_FINDINGS = 100


def flow(result: JournalStudy) -> ReportTable:
    steps = (
        *("Rows read", "Less rows that could not be read", "Less rows with no usable outcome"),
        *("Less further rows of the same patients", "Patients", "Less patients with no usable finding", "Scored"),
    )
    by_cohort = [_counts(cohort, each) for cohort, each in zip(result.cohorts, result.validations, strict=False)]
    columns = (Column("Step"), *(Column(each.cohort, "count") for each in result.validations[: len(by_cohort)]))
    reading = "Every row is accounted for."
    if lacking := [f"{name} for {counted(count, 'patient')}" for name, count in result.lacking.items() if count]:
        reading = f"Not recorded: {listed(lacking)}. Such a patient is left out only of the analyses that need it."
    return ReportTable("From rows to patients scored", columns, tuple(zip(steps, *by_cohort, strict=True)), reading)


def _counts(cohort: Cohort, validation: Validation) -> list[int]:
    source, scored = cohort.source, validation.model.n
    lost = [source.broken_rows if source else 0, source.rows_without_outcome if source else 0, cohort.repeats]
    return [len(cohort) + sum(lost), *lost, len(cohort), len(cohort) - scored, scored]


def characteristics(result: JournalStudy) -> Iterator[ReportTable]:
    cohort = result.cohorts[0]
    used = np.flatnonzero(cohort.recorded.any(axis=0)).tolist()
    reading = "A number has its median and quartiles. A level has its count, and its share of those recorded."
    reading += f" The first {_MOST_FINDINGS} of {len(used):,} findings are shown." * (len(used) > _MOST_FINDINGS)
    for validation in result.validations[: len(result.cohorts)]:
        scored = validation.patients
        groups = [np.ones_like(scored.y, dtype=bool), *(scored.y == label for label in range(len(cohort.labels)))]
        rows: list[tuple[Cell, ...]] = [("Patients", *(f"{members.sum():,}" for members in groups))]
        for index in used[:_MOST_FINDINGS]:
            rows += _described(cohort.definition.fields[index], [scored.values[members, index] for members in groups])
        columns = tuple(map(Column, ("Finding", "All", *outcome_words(cohort.definition))))
        yield ReportTable(f"The patients, by outcome: {validation.cohort}", columns, tuple(rows), reading)


def _described(field: Field, groups: list[Floats]) -> Iterator[tuple[str, ...]]:
    def counts(marked: list[np.ndarray]) -> Iterator[str]:
        return (f"{each.sum():,} ({share(each.mean())})" if len(each) else "n/a" for each in marked)

    def quartiles(known: Floats) -> str:
        return "{1} ({0} to {2})".format(*map(amount, np.percentile(known, [25, 50, 75]))) if len(known) else "n/a"

    recorded = [each[np.isfinite(each)] for each in groups]
    for position, level in enumerate(field.levels):
        yield f"{field.label}: {level}", *counts([each == position for each in recorded])
    if not field.levels:
        yield field.label + f" ({field.unit})" * bool(field.unit), *map(quartiles, recorded)
    if np.isnan(groups[0]).any():
        yield f"{field.label}: not recorded", *counts(list(map(np.isnan, groups)))


def riley(result: JournalStudy) -> ReportTable:
    own = result.sample_size
    criteria = (
        f"Overfitting: a shrinkage factor of {SHRINKAGE} or more",
        f"Optimism: at most {MARGIN} in Nagelkerke's R²",
        f"The overall risk to within {100 * MARGIN:g} points",
    )
    rows = tuple((name, n, own.n, "yes" if own.n >= n else "no") for name, n in zip(criteria, own.needed, strict=True))
    source = f"{CAUTIOUS_SHARE:.0%} of its highest, as the model found no signal" if own.is_assumed else "out of sample"
    reading = (
        f"For {counted(own.parameters, 'parameter')}, {own.events:,} with {subject(result)}, and a Cox-Snell R² of "
        f"{decimal(own.r_squared)} ({source}). Made for logistic regression, the criteria give a least size."
    )
    columns = (Column("Criterion"), Column("Patients needed", "count"), Column("At hand", "count"), Column("Met"))
    return ReportTable("Is the cohort large enough?", columns, rows, reading)


def learning(result: JournalStudy) -> Chart:
    curve = result.learning_curve
    series = estimates("", curve.sizes, curve.aucs, 0, joined=True)
    figures = "; ".join(f"{size:,} patients, {decimal(auc)}" for size, auc in zip(curve.sizes, curve.aucs, strict=True))
    plot = Plot([series], Axis("Patients learned from", from_zero=True), Axis("AUC"))
    return Chart("Learning curve", plot, f"One model of all the findings, in {FOLDS} folds: {figures}.")


def listing(result: JournalStudy) -> ReportTable:
    first = result.validations[0]
    rows: list[tuple[Cell, ...]] = []
    for each in result.validations:
        own, labels = each.patients, np.array(each.patients.labels)
        no_score = np.full((len(first.rivals) - len(each.rivals), len(own.y)), np.nan)
        interval, rankings = own.predictions.intervals[:, target(result)].T, [r.discriminant for r in each.sources]
        risks = np.vstack([each.model.risk, interval, *(r.risk for r in each.rivals), no_score, *rankings, no_score])
        figures = np.where(np.isnan(risks), np.array(None), risks).T.tolist()
        for at, row in enumerate(own.rows.tolist()):
            answer = (
                labels[own.predictions.diagnosis[at]],
                "; ".join(labels[own.sets[at]]),
                "yes" if own.reliable[at] else "no",
            )
            rows.append((title(each), row, *map(str, (labels[own.y[at]], *answer)), *figures[at]))
    names = (f"Risk of {result.label}", "Risk from", "Risk to", *(f"Risk by {each.name}" for each in first.rivals))
    columns = (
        *(Column("Validation"), Column("Row", "count"), *map(Column, ("Outcome", "Likeliest", "Set", "Reliable"))),
        *(Column(name, "percent") for name in names),
        *(Column(f"Ranking by {each.name}", "decimal") for each in first.sources),
    )
    reading = "Out of sample. Row is the row in the table. Each AUC is of a ranking: log-odds, or a score's own values."
    return ReportTable("Each patient's results", columns, tuple(rows), reading)
