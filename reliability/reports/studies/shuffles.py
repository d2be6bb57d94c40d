"""Shuffled labels, in a chart, a table and words."""

from reliability.evaluation.studies.shuffles import SUSPECT_AUC, ShuffleStudy
from reliability.reports.charts.plot import Axis, Guide, Plot
from reliability.reports.charts.series import points
from reliability.reports.report import Chart, Column, Report, ReportTable
from reliability.words import counted


def shuffles_report(result: ShuffleStudy) -> Report:
    areas = result.shuffled_aucs
    verdict = (
        f"That is under {SUSPECT_AUC}: there is no sign of a leak."
        if result.mean_auc < SUSPECT_AUC
        else f"That is not under {SUSPECT_AUC}: a leak or, on a small cohort, chance. More shuffles will tell."
    )
    numbers = list(range(1, len(areas) + 1))
    traces = [points("Shuffled labels", numbers, areas, 0), points("Real labels", [0], [result.real_auc], 1)]
    plot = Plot(traces, Axis("Shuffle"), Axis("AUC", ends=(0, 1.03)), guides=[Guide("y", 0.5)])
    rows = (
        ("Real labels", result.real_auc),
        *((f"Shuffle {number}", area) for number, area in zip(numbers, areas, strict=True)),
    )
    return Report(
        "Shuffled labels",
        (
            f"Over {counted(len(areas), 'shuffle')} the mean AUC is {result.mean_auc:.3f}. {verdict}",
            f"On the real labels it is {result.real_auc:.3f}.",
        ),
        (
            Chart(
                "AUC with nothing to learn",
                plot,
                f"The line is chance. The shuffles range from {min(areas):.3f} to {max(areas):.3f}.",
            ),
            ReportTable(
                "AUC by shuffle",
                (Column("Labels"), Column("AUC", "decimal")),
                rows,
                "Each is a whole evaluation, out of sample.",
            ),
        ),
        (
            "The shuffles are scored before calibration, which would lift any that is worse than chance to 0.5.",
            f"{result.method}.",
        ),
    )
