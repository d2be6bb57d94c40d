"""What the cohort itself says of a patient, with no model in between."""

from collections.abc import Iterator

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.fitting.findings_model import FindingsModel
from reliability.clinical.results import Matches
from reliability.clinical.seen import Patients
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition import Definition
from reliability.cohorts.encoding import usable_fields
from reliability.cohorts.patients import Entry
from reliability.cohorts.peers import peers_to_rule_out
from reliability.hedging.local import can_calibrate
from reliability.words import first_few

LEAST_MATCHES = 20
_MOST_NAMED = 12
NO_SIGNAL = "In this cohort these findings tell the model nothing, so it gives every patient the same probability."
NOT_CONVERGED = "The model's training did not converge, so no diagnosis counts as stable."
_NOT_CALIBRATED = "Too few local patients had these findings to check the probability, so its interval is wider."
SIMULATED = "This cohort is simulated, for teaching."


def matching_patients(model: FindingsModel, values: Floats) -> list[Matches | None]:
    """The rate observed among patients with the same categories, as a check on the model's probability."""
    cohort = model.cohort
    categories = [index for index in model.fields if cohort.definition.fields[index].levels]
    if not categories:
        return [None] * len(values)
    recorded = cohort.values[:, categories]

    def matches(levels: tuple[float, ...]) -> Matches | None:
        outcomes = cohort.outcome[(recorded == levels).all(axis=1)]
        counts = np.bincount(outcomes, minlength=len(cohort.labels)).tolist()
        enough = len(outcomes) >= LEAST_MATCHES
        return Matches(len(outcomes), dict(zip(cohort.labels, counts, strict=True))) if enough else None

    patterns = list(map(tuple, values[:, categories]))
    found = {levels: matches(levels) for levels in set(patterns)}
    return [found[levels] for levels in patterns]


def model_notes(model: FindingsModel) -> list[str]:
    calibrations, converged = model.calibrated.calibrations, model.calibrated.predictor.fit.converged
    return [*[NO_SIGNAL] * bool(calibrations and calibrations.whole.slope == 0), *[NOT_CONVERGED] * (not converged)]


def local_notes(model: FindingsModel, peers: Ints, epsilon: float) -> list[str]:
    """How many more confirmed patients each label needs."""
    if model.cohort.local is None:
        return []
    short = zip(model.cohort.labels, (peers_to_rule_out(epsilon) - peers).tolist(), strict=True)
    wanted = ", ".join(f"{count:,} more with {label}" for label, count in short if count > 0)
    notes = [
        f"A diagnosis is not ruled out until enough local patients had it, with these findings. Still needed: {wanted}."
    ] * bool(wanted)
    ranking = model.calibrated.predictor.ranking
    return [*notes, *[_NOT_CALIBRATED] * (not can_calibrate(ranking.y[ranking.counted], ranking.n_labels))]


def cohort_notes(model: FindingsModel, patients: Patients) -> list[list[str]]:
    """For each patient: findings that the model did not see, and those beyond anything that the cohort has."""
    cohort, general = model.cohort, [*[SIMULATED] * model.cohort.definition.simulated, *model_notes(model)]
    general += filter(None, (cohort.definition.fields[index].caution for index in model.fields))
    values, fields, usable = patients.values, cohort.definition.fields, usable_fields(cohort)
    unused = np.isfinite(values) & ~np.isin(np.arange(values.shape[1]), model.fields)
    by_rule = np.array([field.name in patients.rule_findings for field in fields])
    for_rule = np.array([field.rule_only for field in fields])
    kinds = {
        "Only the physicians' rule saw: {}.": by_rule & ~usable,
        "Neither the model nor this physicians' rule uses: {}.": for_rule & ~by_rule,
        "Not used, as too few of the cohort had it recorded: {}.": ~usable & ~by_rule & ~for_rule,
        "Not used by the model, as too few of the cohort had it recorded with the other findings: {}.": usable,
    }
    notes = [
        [*general, *(words.format(_named(cohort, own & kind)) for words, kind in kinds.items() if (own & kind).any())]
        for own in unused
    ]
    for own, entry, row_values in zip(notes, patients.entries, values, strict=True):
        own += [*_bounds_taken(cohort.definition, entry, row_values), *entry.notes]
    for index in model.fields:
        field, given, recorded = cohort.definition.fields[index], values[:, index], cohort.values[:, index]
        if field.levels:
            for row in np.flatnonzero(~(given[:, None] == np.unique(recorded)).any(axis=1)).tolist():
                notes[row].append(f"No one in the cohort had this {field.label}.")
            continue
        ends = np.array([np.nanmin(recorded), np.nanmax(recorded)])
        for row in np.flatnonzero((given < ends[0]) | (given > ends[1])).tolist():
            unit = patients.entries[row].units.get(field.name, field.unit or "")
            low, high = field.in_unit(unit).shown(ends)
            notes[row].append(f"{field.label} is outside the cohort's range, {low:g} to {f'{high:g} {unit}'.rstrip()}.")
    return notes


def _bounds_taken(definition: Definition, entry: Entry, values: Floats) -> Iterator[str]:
    for name, written in entry.bounds.items():
        field = definition.field(name)
        if not np.isnan(taken := field.in_unit(entry.units.get(name)).shown(values[definition.index(name)])):
            yield f"{field.label}: {written} is taken as {taken:.6g}."


def _named(cohort: Cohort, which: Bools) -> str:
    return first_few([cohort.definition.fields[index].label for index in np.flatnonzero(which)], _MOST_NAMED)
