"""Is this cohort exchangeable, or is a second cohort like the first? Martingales bet that it is not."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import logsumexp

from reliability.arrays import Floats
from reliability.clinical.fitting.method import Method
from reliability.cohorts.alignment import check_distinct
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.side_columns import side_column, without_findings
from reliability.errors import InputError, Problem
from reliability.evaluation.scored import all_fields
from reliability.evaluation.studies.inputs import encoded, joined
from reliability.evaluation.studies.online import online_run
from reliability.hedging.batches import batches
from reliability.hedging.conformal import p_value
from reliability.hedging.martingale import ALARM, Martingale, simple_jumper
from reliability.models.protocol import Scores
from reliability.parallel import Progress, parallel_map, silent

POOLED_NEIGHBOUR = Method("1nn", label_conditional=False)
"""Ranked by label, p-values are blind to a change in how common the labels are, and miss the drift in USPS."""
_STREAM = 0xC01


@dataclass(frozen=True, eq=False)
class SecondCohort:
    """The model's strangeness alone misses plain differences, such as in age, so each column is bet on as well."""

    by_column: dict[str, Martingale]
    """The outcome's column, and each finding's."""
    overall: Martingale
    """Half the capital starts with the model, and half is shared among the columns. One alarm keeps its 1% chance."""

    @property
    def differing(self) -> list[str]:
        """The columns whose capital passed an alarm raised for their number, the most different first."""
        peaks = {name: each.log10_capital.max() for name, each in self.by_column.items()}
        ranked = sorted(peaks, key=peaks.__getitem__, reverse=True)
        return [name for name in ranked if peaks[name] >= np.log10(ALARM * len(peaks))]


@dataclass(frozen=True, eq=False)
class DriftStudy:
    model: str
    findings: tuple[str, ...]
    """Those that were compared."""
    in_file_order: Martingale = field(repr=False)
    shuffled: Martingale = field(repr=False)
    """For one cohort a control, which should stay quiet. For a second, free of how its file is sorted."""
    second: SecondCohort | None = field(repr=False)
    date: str | None
    """The column that `in_file_order` was sorted by, if any."""
    undated: int


def watch_for_drift(
    cohort: Cohort,
    method: str | Method = POOLED_NEIGHBOUR,
    test: Cohort | None = None,
    progress: Progress = silent,
    *,
    date: str | None = None,
) -> DriftStudy:
    """The martingale along `cohort`; or along `test`, once all of `cohort` is learned. `date` orders it."""
    method = Method.of(method)
    method.check(cohort)
    if test is None:
        cohort, undated = _by_date(cohort, date)
    else:
        check_distinct(cohort, test)
        test, undated = _by_date(test, date)
    everyone, fields = (cohort, all_fields(cohort)) if test is None else joined(cohort, test)
    learned, y, known = encoded(everyone, method, fields), everyone.outcome, 0 if test is None else len(cohort)
    order = np.arange(len(y))
    np.random.default_rng(method.seed).shuffle(order[known:])
    orders = [learned, learned.among(order)]
    runs = parallel_map(lambda rows, report: online_run(method, rows, known, report), orders, progress, portable=True)
    in_file_order, shuffled = (simple_jumper(run.true_p_values) for run in runs)
    findings, second = {cohort.definition.fields[index].label: index for index in fields}, None
    if test is not None:
        columns = {name: everyone.values[order, index] for name, index in findings.items()}
        second = _second_cohort(
            {"The mix of diagnoses": y[order].astype(float)} | columns, known, shuffled, method.seed
        )
    return DriftStudy(method.title, tuple(findings), in_file_order, shuffled, second, date, undated)


def _by_date(cohort: Cohort, date: str | None) -> tuple[Cohort, int]:
    """And how many were left out for want of one. Within a day the order is random, as the file's could be by label."""
    if date is None:
        return cohort, 0
    days = (column := side_column(cohort, date)).in_order()
    order = np.lexsort((np.random.default_rng(_STREAM).random(len(days)), days))[: len(days) - column.gaps]
    if len(np.unique(days[order])) < 2:
        raise InputError(Problem("an order needs at least two dates.", column=column.name))
    return without_findings(cohort, [date]).among(order), column.gaps


def _second_cohort(columns: dict[str, Floats], known: int, by_model: Martingale, seed: int) -> SecondCohort:
    generator = np.random.default_rng([_STREAM, seed])
    by_column = {name: simple_jumper(_online_p_values(column, known, generator)) for name, column in columns.items()}
    capitals = np.array([each.log10_capital for each in (by_model, *by_column.values())])
    stakes = np.array([0.5, *[0.5 / len(columns)] * len(columns)])
    overall = logsumexp(capitals * np.log(10), axis=0, b=stakes[:, None]) / np.log(10)
    return SecondCohort(by_column, Martingale(overall))


def _online_p_values(column: Floats, known: int, generator: np.random.Generator) -> Floats:
    """Each later value's smoothed p-value among the recorded values before it. A gap gets ½, which moves no bet."""
    recorded, positions, parts = np.isfinite(column), np.arange(len(column)), []
    for batch in batches(len(column) - known, len(column)):
        rows = known + batch
        earlier = recorded & (positions < rows[:, None])
        parts.append(p_value(Scores(column[None], column[rows]), earlier, generator.random(len(rows))))
    return np.where(recorded[known:], np.concatenate(parts), 0.5)
