"""The cohort page's report: its tables, with ROC curves and set sizes."""

from collections.abc import Iterator, Sequence

import numpy as np

from reliability.arrays import Bools
from reliability.evaluation.cohort import Evaluation
from reliability.evaluation.metrics import Roc, roc
from reliability.models.registry import MODULES
from reliability.reports.charts.curves import diagnostic_roc_chart, reliability_groups, reliability_roc_chart
from reliability.reports.charts.plot import Axis, Guide, Plot
from reliability.reports.charts.series import line
from reliability.reports.cohort.tables import cohort_tables, summary
from reliability.reports.label_words import label_words
from reliability.reports.numbers import level, share
from reliability.reports.patient.baseline_words import baseline_name
from reliability.reports.report import Chart, Report

_EPSILONS = np.linspace(0.002, 0.3, 150)


def cohort_report(results: Sequence[Evaluation]) -> Report:
    """Evaluations of one cohort by different models. Details that suit only one model are the first's."""
    first = results[0]
    by_name = sorted(results, key=lambda each: list(MODULES).index(each.model))  # So that they keep their colours.
    groups = reliability_groups(first.outcome, first.labels, first.patients.y)
    charts = [*_diagnostic(first, by_name), _set_sizes(first)]
    charts += [_reliability(f"Reliability ROC: {name}", by_name, members) for name, members in groups.items()]
    overview, *details = cohort_tables(results)
    return Report(
        title="Cohort results",
        summary=tuple(map(summary, results)),
        parts=(overview, *filter(None, charts), *details),
        notes=(*first.notes, *(f"{each.method}." for each in results)),
    )


def _names(result: Evaluation) -> list[str]:
    return [label_words(result.outcome, label) for label in result.labels]


def _diagnostic(first: Evaluation, results: Sequence[Evaluation]) -> Iterator[Chart | None]:
    scored, baseline = first.patients, baseline_name(first.baseline.estimated)

    def by_baseline(label: int) -> Roc | None:
        return roc(scored.baseline_discriminants[:, label], scored.y == label)

    if len(first.labels) == 2:
        curves = {each.model_title: each.patients.roc(1) for each in results} | {baseline: by_baseline(1)}
        yield diagnostic_roc_chart(f"Diagnostic ROC: {_names(first)[1]}", curves)
        return
    for source, curve in ((first.model_title, scored.roc), (baseline, by_baseline)):
        curves = {name: curve(label) for label, name in enumerate(_names(first))}
        yield diagnostic_roc_chart(f"Diagnostic ROC: {source}, each diagnosis against the rest", curves)


def _reliability(title: str, results: Sequence[Evaluation], members: Bools) -> Chart | None:
    curves = {
        f"{each.model_title} TRE": roc(each.patients.tre[members], each.patients.right[members]) for each in results
    }
    scored = results[0].patients
    name = baseline_name(results[0].baseline.estimated)
    return reliability_roc_chart(
        title, curves | {name: roc(scored.baseline_re[members], scored.baseline_right[members])}
    )


def _set_sizes(result: Evaluation) -> Chart:
    scored = result.patients
    p_values = scored.predictions.p_values
    sizes = np.array([(p_values > epsilon).sum(axis=1) for epsilon in _EPSILONS])
    shares = {
        "One diagnosis": (sizes == 1).mean(axis=1),
        "Several": (sizes > 1).mean(axis=1),
        "None": (sizes == 0).mean(axis=1),
        "True one lost": (p_values[np.arange(len(scored.y)), scored.y] <= _EPSILONS[:, None]).mean(axis=1),
    }
    series = [line(name, _EPSILONS, own, index) for index, (name, own) in enumerate(shares.items())]
    x, y = Axis("Accepted error (ε)", percent=True), Axis("Share of patients", percent=True, ends=(-0.01, 1.01))
    plot = Plot(series, x, y, 428, [Guide("x", result.epsilon)])
    several = 1 - result.single_rate - result.empty_rate
    reading = (
        f"Accepting more error narrows the sets. At ε = {level(result.epsilon)}, the dotted line, "
        f"one diagnosis is left for {share(result.single_rate)} of patients, "
        f"several for {share(several)} and none for {share(result.empty_rate)}."
    )
    return Chart(f"Set sizes by ε: {result.model_title}", plot, reading)
