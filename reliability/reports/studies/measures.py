"""The comparison of reliability measures, in charts, tables and words."""

from collections.abc import Iterator, Sequence

import numpy as np

from reliability.evaluation.bootstrap import direction
from reliability.evaluation.metrics import rate_estimate, roc
from reliability.evaluation.studies.measures import (
    PROTOCOLS,
    TRE_AGAINST_RE,
    Figures,
    MeasureComparison,
    class_shares,
    gains,
    sweep,
)
from reliability.reports.charts.curves import reliability_groups, reliability_roc_chart
from reliability.reports.charts.plot import Axis, Plot
from reliability.reports.charts.series import forest, line
from reliability.reports.label_words import label_words
from reliability.reports.numbers import share
from reliability.reports.report import Cell, Chart, Column, Report, ReportTable, decimal
from reliability.words import listed

PROTOCOL_NOTES = {
    "cross-fitted": "Cross-fitted protocol: the product's calibrated models, with each threshold chosen without the "
    "patients it is scored on.",
    "paper": "The paper's protocol: unweighted, uncalibrated models by leave-one-out, with each threshold chosen and "
    "scored on the same results. That flatters every measure. Under leave-one-out a model's output also leans against "
    "the label left out, so a weak one looks worse than chance.",
}
BOOTSTRAP_NOTE = (
    "Brackets hold 95% intervals: Wilson's for a share, DeLong's for an AUC, and a paired bootstrap's for a gain or a "
    "difference. The bootstrap chooses each threshold again but does not refit the models, and no allowance is made "
    "for the number of comparisons."
)
TABLE_2_TERMS = (
    "Among the patients with each true label, Reliable is the share diagnosed rightly and marked reliable, and Errors "
    "the share diagnosed wrongly and marked reliable. AUC is of the reliability ROC, and needs both kinds."
)
_TERMS = (Column("Reliable", "percent"), Column("Errors", "percent"), Column("Reliability AUC", "decimal"))
_LEAST_ANSWERED = 0.05


def measures_report(result: MeasureComparison) -> Report:
    own, differences = list(result.figures.values()), list(result.differences.values())
    return Report(
        f"Reliability measures: {PROTOCOLS[result.protocol].lower()}",
        (_winner(result), *(_tre_against_re(result.differences[pair]) for pair in TRE_AGAINST_RE)),
        (
            _gains(own),
            _differences(differences),
            _accuracy(result),
            _gain_by_share(result),
            *reliability_rocs(result),
            _overall("Information gain and reliability AUC", own, result),
            _by_class("Reliable diagnoses and errors by label", own, TABLE_2_TERMS),
            _overall("Paired differences", differences, None),
            _by_class("Paired differences by label", differences, "The first measure's figure less the second's."),
            threshold_table(result, (0.25, 0.5, 0.75)),
        ),
        (PROTOCOL_NOTES[result.protocol], BOOTSTRAP_NOTE, *(f"{each}." for each in result.methods)),
    )


def reliability_rocs(result: MeasureComparison, title: str = "Reliability ROC") -> Iterator[Chart]:
    """The paper's Figure 2. With more than two labels there is one chart, for all patients."""
    for name, members in reliability_groups(result.outcome, result.labels, result.y).items():
        curves = {each.name: roc(each.reliability[members], each.right[members]) for each in result.measures}
        if chart := reliability_roc_chart(f"{title}: {name}", curves):
            yield chart


def threshold_table(result: MeasureComparison, shares: Sequence[float], title: str = "Thresholds") -> ReportTable:
    """Each measure at the highest threshold that answers at least each share of the patients."""
    labels = [label_words(result.outcome, label) for label in result.labels if len(result.labels) == 2]
    rows: list[tuple[Cell, ...]] = []
    for asked in shares:
        for measure in result.measures:
            curve = sweep(measure)
            threshold = curve.thresholds[curve.answered.searchsorted(asked - 1e-12)]
            passes, right = measure.reliability >= threshold, measure.right
            by_label = [class_shares(right, passes, result.y == index) for index in range(len(labels))]
            figures = (float(passes.mean()), rate_estimate(right[passes]), gains(passes[:, None], right).item())
            shown = (each and each.value for both in by_label for each in both)
            rows.append((asked, measure.name, f"{threshold:.10g}", *figures, *shown))
    columns = (
        *(Column("Asked for", "percent"), Column("Measure"), Column("Threshold"), Column("Answered", "percent")),
        *(Column("Right among those", "percent"), Column("Gain (bits)", "decimal")),
        *(Column(f"{label}: {term}", "percent") for label in labels for term in ("reliable", "errors")),
    )
    reading = (
        "What each measure gives if it answers only its most reliable patients. A tie is never split, so it may answer "
        "more than was asked. A threshold picked here has seen these patients, and will do less well on new ones."
    )
    return ReportTable(title, columns, tuple(rows), reading)


def _name(figures: Figures) -> str:
    return f"{figures.name} − {figures.against}" if figures.against else figures.name


def _winner(result: MeasureComparison) -> str:
    winner = result.winner
    gain = result.figures[winner.name].gain
    if gain is None or gain.value == 0:
        return "No measure's threshold tells right diagnoses from wrong ones on this cohort."
    lead = "clearly ahead of" if direction(winner.gain) > 0 else "not clearly ahead of"
    return f"The highest information gain is that of {winner.name}, {decimal(gain)} bits: {lead} {winner.against}."


def _tre_against_re(difference: Figures) -> str:
    words = ("is not clearly different from", "gains more than", "gains less than")[direction(difference.gain)]
    sentence = f"{difference.name} {words} {difference.against}: the difference is {decimal(difference.gain)} bits."
    if side := direction(difference.auc):
        sentence += f" Its reliability AUC is clearly {'higher' if side > 0 else 'lower'}: {decimal(difference.auc)}."
    return sentence


def _gains(own: list[Figures]) -> Chart:
    plot = forest(list(map(_name, own)), {"Gain": [each.gain for each in own]}, Axis("Information gain (bits)"), [0])
    reading = (
        "How much being marked reliable tells about being right, with 95% intervals. For one model, further right is "
        "better. Between models it need not be, since one that errs more often has more to gain."
    )
    return Chart("Information gain", plot, reading)


def _differences(differences: list[Figures]) -> Chart:
    axis = Axis("Difference in information gain (bits)")
    plot = forest(list(map(_name, differences)), {"Difference": [each.gain for each in differences]}, axis, [0])
    clear = [_name(each) for each in differences if direction(each.gain)]
    found = f"The interval is clear of 0 for {listed(clear)}." if clear else "Every interval includes 0."
    return Chart("By how much", plot, f"Right of the line, the first measure gains more. {found}")


def _accuracy(result: MeasureComparison) -> Chart:
    traces, at_half = [], {}
    for index, measure in enumerate(result.measures):
        curve = sweep(measure)
        shown = curve.answered >= _LEAST_ANSWERED
        traces.append(line(measure.name, curve.answered[shown], curve.accuracy[shown], index))
        half = curve.answered.searchsorted(0.5)
        at_half[measure.name] = f"{share(curve.accuracy[half])} of {share(curve.answered[half])}"
    plot = Plot(traces, Axis("Patients answered", percent=True), Axis("Right among those", percent=True), 420)
    figures = "; ".join(f"{name} {words}" for name, words in at_half.items())
    reading = (
        f"The most reliable patients are answered first. With half or more answered, the share right is: {figures}."
    )
    return Chart("Accuracy against the share answered", plot, reading)


def _gain_by_share(result: MeasureComparison) -> Chart:
    traces = []
    for index, measure in enumerate(result.measures):
        curve = sweep(measure)
        cuts = np.unique(curve.answered.searchsorted(np.linspace(0, 1, 101)))
        bits = gains(measure.reliability[:, None] >= curve.thresholds[cuts], measure.right)
        traces.append(line(measure.name, curve.answered[cuts], bits, index))
    plot = Plot(traces, Axis("Patients answered", percent=True), Axis("Information gain (bits)"), 420)
    reading = "The paper puts each threshold at its curve's peak. A flat or jagged peak leaves that to chance."
    return Chart("Where to put the threshold", plot, reading)


def _overall(title: str, rows: list[Figures], result: MeasureComparison | None) -> ReportTable:
    columns = (Column("Measure"), Column("Information gain (bits)", "decimal"), Column("Reliability AUC", "decimal"))
    cells = tuple((_name(each), each.gain, each.auc) for each in rows)
    if result is None:
        return ReportTable(title, columns, cells, "An interval that includes 0 shows no clear difference.")
    thresholds = {name: "none" if value is None else f"{value:.10g}" for name, value in result.thresholds.items()}
    reading = "Reliability AUC is the chance that a right diagnosis is rated above a wrong one. It needs no threshold."
    rows_with = tuple((*row, thresholds.get(row[0], "0.9, fixed")) for row in cells)
    return ReportTable(title, (*columns, Column("Threshold on all patients")), rows_with, reading)


def _by_class(title: str, rows: list[Figures], reading: str) -> ReportTable:
    cells = tuple(
        (group.label, _name(each), group.reliable, group.errors, group.auc)
        for position in reversed(range(len(rows[0].by_class)))
        for each in rows
        for group in [each.by_class[position]]
    )
    return ReportTable(title, (Column("True label"), Column("Measure"), *_TERMS), cells, reading)
