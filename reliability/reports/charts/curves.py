"""ROC curves on one plot."""

from collections.abc import Mapping

import numpy as np

from reliability.arrays import Bools, Ints
from reliability.evaluation.metrics import Estimate, Roc
from reliability.reports.charts.series import against_the_diagonal, line
from reliability.reports.label_words import label_words
from reliability.reports.report import Chart


def auc_text(auc: Estimate) -> str:
    return f"{auc.value:.3f} (95% interval {auc.low:.3f} to {auc.high:.3f})"


def roc_chart(title: str, curves: Mapping[str, Roc | None], x_title: str, y_title: str, meaning: str) -> Chart | None:
    """A curve that is None has no patients on one side; it is named in the reading. With no curve there is no chart."""
    drawn = {name: curve for name, curve in curves.items() if curve}
    if not drawn:
        return None
    series = [
        line(f"{name}: AUC {curve.auc.value:.3f}", curve.false_positive_rate, curve.true_positive_rate, index)
        for index, (name, curve) in enumerate(curves.items())
        if curve
    ]
    plot = against_the_diagonal(series, x_title, y_title, height=380 + 16 * len(series))
    areas = "; ".join(f"{name} {auc_text(curve.auc)}" for name, curve in drawn.items())
    absent = [name for name in curves if name not in drawn]
    missing = f" No curve for {', '.join(absent)}: one side has no patients." if absent else ""
    return Chart(title, plot, f"{meaning} Area under the curve (AUC): {areas}.{missing}")


def diagnostic_roc_chart(title: str, curves: Mapping[str, Roc | None]) -> Chart | None:
    meaning = "How well each tells who has the diagnosis: the top left corner is perfect, the diagonal is chance."
    return roc_chart(title, curves, "False alarms (1 − specificity)", "Cases found (sensitivity)", meaning)


def reliability_roc_chart(title: str, curves: Mapping[str, Roc | None]) -> Chart | None:
    meaning = "How well each measure tells its own right diagnoses from its wrong ones, as its threshold moves."
    return roc_chart(title, curves, "Wrong diagnoses kept", "Right diagnoses kept", meaning)


def reliability_groups(outcome: str, labels: tuple[str, ...], y: Ints) -> dict[str, Bools]:
    """The patients of each reliability ROC, by name: of two labels each one's, as in the paper, and of more all."""
    if len(labels) > 2:
        return {"all patients": np.ones(len(y), dtype=bool)}
    return {f"true diagnosis {label_words(outcome, labels[label])}": y == label for label in (1, 0)}
