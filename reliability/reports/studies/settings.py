"""The comparison of settings, in charts, tables and words."""

from collections.abc import Callable

from reliability.evaluation.bootstrap import direction
from reliability.evaluation.metrics import Estimate
from reliability.evaluation.studies.settings import SettingsStudy, Variant
from reliability.reports.charts.plot import Axis
from reliability.reports.charts.series import forest
from reliability.reports.numbers import level
from reliability.reports.report import Chart, Column, Report, ReportTable, decimal, percent
from reliability.words import listed

_HOW = (
    "Every variant is scored on the same ten folds, on patients that its model and its tuning never saw. Each has one "
    "model on all findings, in which a gap takes the mean, so its figures can differ from the cohort page's. "
    "Brackets hold 95% intervals: Wilson's for a share, DeLong's for an AUC, a paired bootstrap's for a change."
)
_PICKING = "Picking the best variant from this table is itself tuning, and its figure here flatters."


def settings_report(result: SettingsStudy) -> Report:
    first, *others = result.variants
    names, singles = [each.name for each in others], f"sets of one diagnosis at ε = {level(result.epsilon)}"
    auc_words = _changed(others, lambda each: each.auc_change, "AUC")
    single_words = _changed(others, lambda each: each.single_change, "share of single diagnoses")
    flat = [each.name for each in result.variants if each.flat]
    split = [each.name for each in others if each.conformal == "split" != first.conformal]
    split_words = f" Split conformal, which tends to give fewer, is used by: {'; '.join(split)}." if split else ""
    tuned = [each.name for each in result.variants if each.method.tuned]
    tuned_words = f" To see what such a choice is worth when it is made inside each fold, read: {'; '.join(tuned)}."
    summary = (
        f"The reference ({first.name}) has an AUC of {decimal(first.auc)}, and {percent(first.single_rate)} {singles}.",
        auc_words,
        single_words,
        *(
            [f"Nothing was learned by {listed(flat)}: the outputs hardly vary, as when γ is far too small or large."]
            * bool(flat)
        ),
    )
    areas = forest(names, {"AUC": [each.auc_change for each in others]}, Axis("AUC, less the reference's"), [0])
    axis = Axis("Single diagnoses, less the reference's", percent=True)
    sizes = forest(names, {"Single": [each.single_change for each in others]}, axis, [0])
    return Report(
        "Settings and comparators",
        summary,
        (
            Chart(
                "Does it rank patients better?",
                areas,
                "Right of the line is better. A bar that crosses it shows no clear difference.",
            ),
            Chart(
                "Does it give one diagnosis more often?", sizes, f"The change in the share of {singles}.{split_words}"
            ),
            _discrimination(result),
            _sets(result),
        ),
        (_HOW, _PICKING + tuned_words * bool(tuned)),
    )


def _changed(variants: list[Variant], change: Callable[[Variant], Estimate | None], what: str) -> str:
    sides = {
        words: [each.name for each in variants if direction(change(each)) == side]
        for side, words in ((1, "higher"), (-1, "lower"))
    }
    clear = [f"clearly {words} with {'; '.join(names)}" for words, names in sides.items() if names]
    return f"The {what} is {'. It is '.join(clear)}." if clear else f"No variant clearly changes the {what}."


def _discrimination(result: SettingsStudy) -> ReportTable:
    columns = (Column("Variant"), Column("AUC", "decimal"), Column("Change", "decimal"), Column("Accuracy", "percent"))
    rows = tuple((each.name, each.auc, each.auc_change or "", each.accuracy) for each in result.variants)
    return ReportTable(
        "Discrimination", columns, rows, "Accuracy is of each model's own highest output, before any calibration."
    )


def _sets(result: SettingsStudy) -> ReportTable:
    columns = (
        *(Column("Variant"), Column("Conformal"), Column("One diagnosis", "percent"), Column("Change", "percent")),
        *(Column("Truth lost", "percent"), Column("Worst label"), Column("Truth lost there", "percent")),
    )
    rows = tuple(
        (e.name, e.conformal, e.single_rate, e.single_change or "", e.error_rate, e.worst_label, e.worst_error_rate)
        for e in result.variants
    )
    reading = (
        f"Valid sets lose the truth for up to about {level(result.epsilon)}. Pooled, one label may bear most of it."
    )
    return ReportTable("Prediction sets", columns, rows, reading)
