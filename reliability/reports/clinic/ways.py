"""The ways to use a clinic's confirmed patients, side by side."""

from reliability.records.options import Way, WayComparison
from reliability.reports.label_words import label_words
from reliability.reports.numbers import level
from reliability.reports.report import Column, Report, ReportTable
from reliability.words import counted

WAYS: dict[Way, str] = {
    "as it is": "The cohort as it is",
    "prevalence": "With the local prevalence",
    "local": "Ranked among the local patients",
    "own cohort": "A cohort of their own",
}


def options_report(result: WayComparison) -> Report:
    labels = [label_words(result.outcome, label) for label in result.options[0].lost]
    columns = (
        *(Column("Way"), Column("Brier score", "decimal"), Column("One diagnosis left", "percent")),
        *(Column(f"{label} lost", "percent") for label in labels),
        Column("Guarantee"),
    )
    rows = tuple(
        (
            WAYS[o.way],
            o.brier,
            o.single_rate,
            *o.lost.values(),
            "by construction" if o.is_exact else "clearly broken" if o.loses_too_many else "no clear breach",
        )
        for o in result.options
    )
    reading = (
        f"On {counted(result.n, 'confirmed patient')}, out of sample, at ε = {level(result.epsilon)}. "
        "A lower Brier score is better. The best keeps the guarantee, and changes no more than is clearly worth it."
    )
    table = ReportTable("The ways to use what was learned", columns, rows, reading)
    return Report("Which is best now?", (f"Best now: {WAYS[result.best].lower()}.",), (table,))
