"""The physicians' procedure from published tables: a pre-test probability, times each test's likelihood ratio."""

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Bools, Floats
from reliability.cohorts.baseline_tables import BaselineTables, Criterion, DiagnosticTest, Prior
from reliability.cohorts.definition import Definition
from reliability.errors import InputError, checked_choice
from reliability.physicians.course import Course, Stage


def table_course(definition: Definition, tables: BaselineTables, values: Floats, prior_name: str | None) -> Course:
    priors = {prior.name: prior for prior in tables.priors}
    checked_choice("prior", prior_name or tables.priors[0].name, tuple(priors))
    prior = priors[prior_name] if prior_name else tables.priors[0]
    percent, remarks = _pre_test(definition, prior, tables.priors[0], values)
    odds = percent / (100 - percent)
    results = np.where(percent[0] == percent[1], prior.title, f"{prior.title}; left open by unknown findings")
    stages = [_stage("Before any test", prior.source, results, np.full(len(values), np.nan), odds)]
    for test in tables.tests:
        ratios, results = _likelihood_ratios(definition, test, values)
        remarks |= _contradictions(definition, test, values)
        odds = odds * ratios
        stages.append(
            _stage(test.name, test.source, results, np.where(ratios[0] == ratios[1], ratios[0], np.nan), odds)
        )
    notes = tuple(tuple(remark for remark, whom in remarks.items() if whom[row]) for row in range(len(values)))
    return Course(f"Bayes' rule on published tables; prior: {prior.title}", False, tuple(stages), notes)


def _stage(name: str, source: str, results: NDArray[np.str_], ratios: Floats, odds: Floats) -> Stage:
    low, high = odds / (1 + odds)
    return Stage(name, source, results, ratios, np.column_stack([1 - high, low]), np.column_stack([1 - low, high]))


def _pre_test(definition: Definition, prior: Prior, default: Prior, values: Floats) -> tuple[Floats, dict[str, Bools]]:
    """The lowest and highest percentage of the cells each patient may be in, shape (2, patients), and remarks."""
    own_cells = {cell.levels for cell in prior.cells}
    candidates = [(prior, cell) for cell in prior.cells]
    if prior.by == default.by:
        candidates += [(default, cell) for cell in default.cells if cell.levels not in own_cells]
    low, high = np.full(len(values), np.inf), np.full(len(values), -np.inf)
    remarks: dict[str, Bools] = {}
    for table, cell in candidates:
        inside = np.ones(len(values), dtype=bool)
        for name, level in zip(table.by, cell.levels, strict=True):
            met, unknown = _meets(definition, Criterion(field=name, levels=(level,)), values)
            inside &= met | unknown
        percent = np.array(cell.percent)
        cell_low, cell_high = np.full(len(values), percent.min()), np.full(len(values), percent.max())
        found = {}
        if table.banded_by:
            number = values[:, definition.index(table.banded_by)]
            band = np.maximum(np.searchsorted(table.band_starts, number, side="right") - 1, 0)
            known = np.isfinite(number)
            cell_low[known] = cell_high[known] = percent[band[known]]
            label = definition.field(table.banded_by).label
            outside = (number < table.band_starts[0]) | (number >= (table.band_end or np.inf))
            found[f"{label} is outside the table of {table.title}, so its nearest band is used."] = inside & outside
        if table is not prior:
            found[f"{prior.title} has no entry for such a patient, so {default.title} stands in."] = inside
        for remark, patients in found.items():
            remarks[remark] = remarks.get(remark, False) | patients
        low, high = (
            np.where(inside, np.minimum(low, cell_low), low),
            np.where(inside, np.maximum(high, cell_high), high),
        )
    if np.isinf(low).any():
        raise InputError(
            f"The definition's prior '{prior.name}' lacks a cell for some levels of {', '.join(prior.by)}."
        )
    return np.stack([low, high]), remarks


def _likelihood_ratios(definition: Definition, test: DiagnosticTest, values: Floats) -> tuple[Floats, NDArray[np.str_]]:
    """The lowest and highest ratio, shape (2, patients), and the result in words. A test not done has ratio 1."""
    met, unknown = np.transpose([_meets(definition, criterion, values) for criterion in test.criteria], (1, 2, 0))
    points = np.array([criterion.points for criterion in test.criteria])
    bands = test.results
    first, last = np.searchsorted(
        [band.from_points for band in bands], [met @ points, (met | unknown) @ points], "right"
    )
    possible = (np.arange(len(bands)) >= first[:, None] - 1) & (np.arange(len(bands)) < last[:, None])
    by_band = np.where(possible, [band.likelihood_ratio for band in bands], np.nan)
    ratios = np.stack([np.nanmin(by_band, axis=1), np.nanmax(by_band, axis=1)])
    results = np.where(
        first == last, np.array([band.words for band in bands])[first - 1], "left open by unknown findings"
    )

    not_done = unknown.all(axis=1)
    no_result = _meets(definition, test.no_result_when, values)[0] if test.no_result_when else np.zeros_like(not_done)
    results = np.where(no_result, "no result", np.where(not_done, "not done", results))
    return np.where(not_done | no_result, 1.0, ratios), results


def _contradictions(definition: Definition, test: DiagnosticTest, values: Floats) -> dict[str, Bools]:
    """A remark for the patients who have a finding of this test although it gave no result."""
    if test.no_result_when is None:
        return {}
    no_result, reason = _meets(definition, test.no_result_when, values)[0], definition.field(test.no_result_when.field)
    return {
        f"Check the findings: '{definition.field(each.field).label}' is given, yet '{reason.label}' says that the "
        "test gave no result. The model uses both; the physicians' rule counts no result.": (
            no_result & ~_meets(definition, each, values)[1]
        )
        for each in test.criteria
    }


def _meets(definition: Definition, criterion: Criterion, values: Floats) -> tuple[Bools, Bools]:
    """For each patient, whether the criterion is met, and whether its finding is unknown."""
    column, levels = values[:, definition.index(criterion.field)], definition.field(criterion.field).levels
    if criterion.at_least is not None:
        return column >= criterion.at_least, np.isnan(column)
    return (column[:, None] == [levels.index(level) for level in criterion.levels]).any(axis=1), np.isnan(column)
