"""Calibration and decision curves, and their points as tables."""

from collections.abc import Iterator

import numpy as np

from reliability.evaluation.bootstrap import direction
from reliability.evaluation.studies.journal import JournalStudy
from reliability.evaluation.studies.journal.validation import RISK_THRESHOLDS, Performance, Validation
from reliability.reports.charts.plot import Axis, Guide, Plot, Series
from reliability.reports.charts.series import against_the_diagonal, band, estimates, line, reference
from reliability.reports.numbers import share
from reliability.reports.report import Cell, Chart, Column, ReportTable
from reliability.reports.studies.journal.sentences import centres, subject, title, whole_cohorts
from reliability.words import listed

_MOST_CENTRES_DRAWN = 7


def charts(result: JournalStudy) -> Iterator[Chart]:
    for each in whole_cohorts(result):
        yield _calibration(result, f"Calibration: {title(each)}", {own.name: own for own in each.sources})
        yield _decision(result, each)
    if largest := sorted(centres(result), key=lambda each: -each.model.n)[:_MOST_CENTRES_DRAWN]:
        which = "each centre" if len(largest) == len(centres(result)) else f"the {len(largest)} largest centres"
        yield _calibration(result, f"The model's calibration at {which}", {each.cohort: each.model for each in largest})


def _calibration(result: JournalStudy, name: str, sources: dict[str, Performance]) -> Chart:
    series: list[Series] = []
    for index, (whose, own) in enumerate(sources.items()):
        if curve := own.smooth:
            series += [
                band(curve.predicted, curve.low, curve.high, index),
                line(whose, curve.predicted, curve.observed, index),
            ]
        else:
            series.append(estimates(whose, [g.predicted for g in own.curve], [g.observed for g in own.curve], index))
    errors = [f"{share(own.smooth.mean_error, 1)} for {whose}" for whose, own in sources.items() if own.smooth]
    reading = f"Above the dotted line, the risk of {subject(result)} was too low."
    reading += f" A curve is a spline with its 95% band; the mean distance from it is {listed(errors)}." * bool(errors)
    reading += " Points are groups of patients, where no curve can be fitted." * (len(errors) < len(sources))
    return Chart(name, against_the_diagonal(series, "Predicted risk", "Observed share", "Perfect"), reading)


def _decision(result: JournalStudy, validation: Validation) -> Chart:
    series: list[Series] = []
    for index, own in enumerate(each for each in _for_everyone(validation) if all(each.net_benefit)):
        value, low, high = np.transpose([(each.value, each.low, each.high) for each in own.net_benefit if each])
        series += [band(RISK_THRESHOLDS, low, high, index), line(own.name, RISK_THRESHOLDS, value, index)]
    series.append(line("Treat all", RISK_THRESHOLDS, validation.treat_all, 3))
    series.append(reference("Treat none", RISK_THRESHOLDS[[0, -1]], [0, 0]))
    top = max(validation.subgroups[0].events / validation.model.n, 0.05)
    x, y = Axis("Risk at which one would act", percent=True), Axis("Net benefit", ends=(-0.2 * top, 1.15 * top))
    reading = (
        f"Cases of {subject(result)} found for each patient, net of needless action. "
        f"Against treating all or none, the model is clearly better {_where(validation, 1)}, "
        f"and clearly worse {_where(validation, -1)}. The upright line is the study's threshold."
    )
    if (score := validation.score) and score.n < validation.model.n:
        reading += f" Some patients lack {score.name}, so it is compared only in the table of differences."
    return Chart(
        f"Decision curve: {title(validation)}", Plot(series, x, y, guides=[Guide("x", result.threshold)]), reading
    )


def _for_everyone(validation: Validation) -> list[Performance]:
    """Net benefit depends on the prevalence, so it compares only on the same patients."""
    return [own for own in validation.sources if own.n == validation.model.n]


def _where(validation: Validation, side: int) -> str:
    at = [t for t, each in zip(RISK_THRESHOLDS, validation.over_default, strict=True) if direction(each) == side]
    if len(at) < 2:
        return f"at {at[0]:.0%} alone" if at else "at no threshold"
    return f"at {len(at)} of the {len(RISK_THRESHOLDS)} thresholds, between {at[0]:.0%} and {at[-1]:.0%}"


def points_tables(result: JournalStudy) -> Iterator[ReportTable]:
    whose, validations = (Column("Cohort"), Column("Risks from")), whole_cohorts(result)
    yield ReportTable(
        "Risk groups",
        (*whose, Column("Patients", "count"), Column("Mean risk", "percent"), Column("Observed", "percent")),
        tuple(
            (title(each), own.name, group.n, group.predicted, group.observed)
            for each in validations
            for own in each.sources
            for group in own.curve
        ),
        "Up to ten groups of about equal size.",
    )
    sources = [own.name for own in _for_everyone(validations[0])]
    rows: list[tuple[Cell, ...]] = []
    for each in validations:
        benefits = [own.net_benefit for own in _for_everyone(each)][: len(sources)]
        benefits += [(None,) * len(RISK_THRESHOLDS)] * (len(sources) - len(benefits))
        figures = zip(RISK_THRESHOLDS.tolist(), *benefits, each.treat_all, each.over_default, strict=True)
        rows += [(title(each), *row) for row in figures]
    names = (*sources, "Treat all", "Lead over all or none")
    yield ReportTable(
        "Net benefit",
        (Column("Cohort"), Column("Threshold", "percent"), *(Column(name, "decimal") for name in names)),
        tuple(rows),
        "The points of the decision curves. Treating none has a net benefit of 0.",
    )
