"""The probability before any test, from a published table or formula. An unknown finding leaves a range."""

from itertools import product
from math import prod

import numpy as np
from scipy.special import expit

from reliability.arrays import Bools, Floats
from reliability.cohorts.definition import Definition
from reliability.cohorts.definition.baseline_tables import Formula, Prior
from reliability.cohorts.definition.criteria import Criterion
from reliability.errors import InputError
from reliability.hedging.batches import batches

_MOST_COMBINATIONS = 100_000


def pre_test(definition: Definition, prior: Prior, default: Prior, values: Floats) -> tuple[Floats, dict[str, Bools]]:
    """The lowest and highest probability, shape (2, patients), and remarks with the patients that each is for."""
    if prior.formula:
        return _from_formula(definition, prior.formula, prior.title, values)
    percent, remarks = _from_table(definition, prior, default, values)
    return percent / 100, remarks


def _from_formula(
    definition: Definition, formula: Formula, title: str, values: Floats
) -> tuple[Floats, dict[str, Bools]]:
    """Beyond the formula's range, the answer lies between that at its nearest end and its continuation."""
    columns = [definition.index(name) for name in formula.categories]
    counts = [len(definition.fields[column].levels) for column in columns]
    if prod(counts) > _MOST_COMBINATIONS:
        raise InputError(f"The formula of {title} rests on more than {_MOST_COMBINATIONS:,} combinations of levels.")
    combinations = np.full((prod(counts), values.shape[1]), np.nan)
    combinations[:, columns] = list(product(*map(range, counts)))
    factors: dict[str, Floats | float] = {"1": 1.0}
    for name, grade in formula.grades.items():
        points = np.sum([each.points * each.meets(definition, combinations)[0] for each in grade.criteria], axis=0)
        factors[name] = grade.start + np.searchsorted(grade.steps, points, side="right").astype(float)

    number = values[:, definition.index(formula.number)]
    nearest = np.clip(number, formula.valid_from, formula.valid_to)
    ends = np.where(np.isnan(number), [[formula.valid_from], [formula.valid_to]], [nearest, number])
    log_odds = np.empty((2, len(values)))
    for rows in batches(len(values), len(combinations)):
        known = values[rows][:, None, columns]
        possible = np.all(np.isnan(known) | (known == combinations[:, columns]), axis=2)
        every = factors | {formula.number: ends[:, rows, None]}
        each = np.zeros((2, *possible.shape))
        for term, weight in formula.terms.items():
            each += weight * prod(every[name] for name in term.split("*"))
        log_odds[0, rows] = each.min(axis=(0, 2), where=possible, initial=np.inf)
        log_odds[1, rows] = each.max(axis=(0, 2), where=possible, initial=-np.inf)
    field = definition.field(formula.number)
    span = f"{formula.valid_from:g} to {formula.valid_to:g} {field.unit or ''}".rstrip()
    remark = f"{field.label} is outside the {span} that {title} was made for, so its figure is a rough range."
    return expit(log_odds), {remark: np.abs(nearest - number) > 0}


def _from_table(
    definition: Definition, prior: Prior, default: Prior, values: Floats
) -> tuple[Floats, dict[str, Bools]]:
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
            met, unknown = Criterion(field=name, levels=(level,)).meets(definition, values)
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
