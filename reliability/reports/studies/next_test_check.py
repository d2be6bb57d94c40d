"""The check of the next-test estimates, in words and tables."""

from reliability.evaluation.next_test_check import Agreement, NextTestCheck
from reliability.reports.numbers import capitalised, chance, share
from reliability.reports.report import Column, Report, ReportTable
from reliability.words import counted


def next_test_check_report(result: NextTestCheck) -> Report:
    title = "Do the next-test estimates come true?"
    if result.overall is None:
        return Report(
            title,
            ("No held-out patient was short of a reliable answer, with enough similar patients for an estimate.",),
            (),
        )
    summary = [
        f"Over {counted(result.overall.n, 'estimate')} for held-out patients, the mean chance given was "
        f"{chance(result.overall.estimated)}, and {share(result.overall.observed.value)} did in fact become reliable."
    ]
    if result.declined:
        summary.append(f"In {counted(result.declined, 'more case')}, too few patients were similar for an estimate.")
    if result.auc:
        summary.append(
            f"The estimates told those who did from the others with AUC {result.auc.value:.2f}, where 0.5 is a coin "
            "toss and 1 is perfect."
        )

    def table(name: str, first: str, groups: tuple[Agreement, ...]) -> ReportTable:
        columns = (Column("Estimates", "count"), Column("Estimated", "percent"), Column("Happened", "percent"))
        rows = tuple((capitalised(each.name), each.n, each.estimated, each.observed) for each in groups)
        return ReportTable(name, (Column(first), *columns), rows)

    parts = (table("By step", "Step", result.by_step), table("By size of estimate", "Estimate", result.by_band))
    notes = (
        "Each fifth of the cohort in turn was taken out and treated as new patients, from each point of the work-up "
        "up to which they had every finding.",
        "Four fifths of a cohort settle fewer patients than the whole, and far fewer where that leaves a diagnosis "
        "too rare to rule out.",
        "The 95% intervals by size of estimate are rather narrow, as one patient can have several estimates.",
    )
    return Report(title, tuple(summary), parts, notes)
