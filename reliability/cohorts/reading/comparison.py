"""Other patients' values beside a cohort's, column by column, so that another unit or coding is not scored."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from reliability.arrays import Floats
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition.fields import Field
from reliability.cohorts.reading.gap_codes import about_gap_codes, gap_codes
from reliability.errors import Problem
from reliability.tables.cells import text
from reliability.tables.question import AS_WRITTEN, GAPS, IGNORE, NEW, Interview

_FEW, _SOME, _MANY = 3, 10, 30
"""Values. One or two patients are judged on their own, as any patient is."""
_SCALED = 4
_REVERSED = "reversed"
_OTHERWISE = {IGNORE: "Do not use this column", "different": "These patients really differ: use it as it is"}


@dataclass(frozen=True, eq=False)
class Reconciled:
    values: Floats
    units: dict[str, str] = field(default_factory=dict)
    """By field, the unit that the user says its column is in."""
    notes: list[str] = field(default_factory=list)


def reconciled(cohort: Cohort, values: Floats, in_codes: Collection[str], interview: Interview) -> Reconciled:
    """`values`, by the cohort's fields, changed only as the user's answers say. `in_codes` were written as numbers."""
    result = Reconciled(values.copy())
    for index in np.flatnonzero(np.isfinite(values).any(axis=0) & (cohort.recorded.sum(axis=0) >= _SOME)).tolist():
        each, ours = cohort.definition.fields[index], cohort.values[cohort.recorded[:, index], index]
        if not each.levels:
            _compare_numbers(each, ours, result.values[:, index], result, interview)
        elif len(each.levels) == 2 and each.name in in_codes:
            _compare_codes(each, ours, result.values[:, index], result, interview)
    interview.close()
    return result


def _compare_numbers(each: Field, ours: Floats, column: Floats, result: Reconciled, interview: Interview) -> None:
    both = np.concatenate([ours, column])
    if codes := [code for code in gap_codes(both) if code not in ours]:
        choice = interview.ask(NEW + each.name, *about_gap_codes(each.name, codes, both))
        if choice != AS_WRITTEN:
            column[np.isin(column, codes)] = np.nan
        if choice == GAPS:
            result.notes.append(f"In '{each.name}', {' and '.join(map(text, codes))} was read as not known.")
    theirs = column[~np.isnan(column)]
    if not (evidence := _difference(ours, theirs)):
        if (far := np.sum(np.abs(theirs - np.clip(theirs, ours.min(), ours.max())) > 3 * np.ptp(ours))) >= _FEW:
            result.notes.append(
                f"In '{each.name}', {far:,} values are far outside the cohort's range. Check their unit."
            )
        return
    units = {
        name: f"It is in {name}" for name, unit in each.units.items() if not _difference(ours, unit.stored(theirs))
    }
    here, there = (f"{part.min():.4g} to {part.max():.4g}" for part in (theirs, ours))
    message = f"{evidence}: they run from {here}, and the cohort's from {there}. Is it in another unit or coding?"
    message += "" if units else " If so, convert it, or add that unit to the cohort's finding."
    choice = interview.ask(NEW + each.name, Problem(message, column=each.name), units | _OTHERWISE)
    if choice in units:
        column[:], result.units[each.name] = each.in_unit(choice).stored(column), str(choice)
        result.notes.append(f"Column '{each.name}' was converted from {choice} to {each.unit}.")
    _otherwise(each, choice, evidence, column, result)


def _difference(ours: Floats, theirs: Floats) -> str | None:
    if len(theirs) < _FEW:
        return None
    low, high, median = ours.min(), ours.max(), np.median(theirs)
    slack = (high - low) * (0.1 if len(theirs) >= _SOME else 1)
    is_outside = high > low and (not low - slack <= median <= high + slack or 0 < median < low / _SCALED)
    if (ours > 0).sum() >= _SOME and (theirs > 0).sum() >= _FEW:
        # A skewed concentration's range is so wide that it can hold the same values in another unit.
        ratios = np.divide(*(np.quantile(part[part > 0], [0.1, 0.5, 0.9]) for part in (theirs, ours)))
        is_scaled = len(theirs) >= _SOME and (ratios.min() > _SCALED or ratios.max() < 1 / _SCALED)
        if is_scaled or (is_outside and not 0.5 < ratios[1] < 2):
            return f"its values are about {float(f'{ratios[1]:.2g}'):g} times the cohort's"
    is_few_codes = len(theirs) >= _SOME and len(np.unique(ours)) <= min(_SOME, len(ours) / _SOME)
    is_few_codes &= not np.any(ours % 1)
    if is_few_codes and (theirs.min() - low) * (theirs.max() - high) > 0 and np.mean(~np.isin(theirs, ours)) > 0.1:
        return "its values are numbered otherwise than the cohort's"
    return "most of its values are outside the cohort's range" if is_outside else None


def _compare_codes(each: Field, ours: Floats, column: Floats, result: Reconciled, interview: Interview) -> None:
    theirs = column[~np.isnan(column)]
    if len(theirs) < _MANY or abs(theirs.mean() - ours.mean()) < 0.5 or not np.ptp(theirs):
        return
    evidence = f"{theirs.mean():.0%} have '{each.levels[1]}', against {ours.mean():.0%} in the cohort"
    problem = Problem(f"{evidence}. Are its two codes the other way round?", column=each.name)
    choice = interview.ask(NEW + each.name, problem, {_REVERSED: "Yes: swap them"} | _OTHERWISE)
    if choice == _REVERSED:
        column[:] = 1 - column
        result.notes.append(f"The two codes of '{each.name}' were swapped.")
    _otherwise(each, choice, evidence, column, result)


def _otherwise(each: Field, choice: str | None, evidence: str, column: Floats, result: Reconciled) -> None:
    if choice == IGNORE:
        column[:] = np.nan
    if choice in _OTHERWISE:
        result.notes.append(f"Column '{each.name}' was {'not ' * (choice == IGNORE)}used, at your word: {evidence}.")
