"""Changes that a user makes to a definition."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from reliability.cohorts.definition import Definition, Visit
from reliability.cohorts.definition.fields import Field, Kind, OfSeveral
from reliability.cohorts.reading.columns import find_column, quote, split_unit
from reliability.cohorts.review.contents import contents_of
from reliability.cohorts.review.inference import Ignored, infer_field
from reliability.cohorts.review.outcome import against_the_rest
from reliability.cohorts.review.proposal import BY_REQUEST, Proposal, cautioned
from reliability.errors import InputError, Problem
from reliability.tables.cells import key
from reliability.tables.question import Interview
from reliability.tables.table import Table

_OF_EITHER_KIND = {"name", "label", "aliases", "step", "help", "caution", "of_several"}


class Edit(TypedDict, total=False):
    """What to change about one column: whether it is used, and any of a field's own keys."""

    included: bool
    kind: Kind
    label: str
    unit: str | None
    other_units: Mapping[str, float | tuple[float, float]]
    limits: tuple[float, float] | None
    integer: bool
    missing: Sequence[str]
    levels: Sequence[str]
    ordered: bool
    toward: str | None
    of_several: OfSeveral | None
    step: str | None
    help: str
    caution: str


def revise(proposal: Proposal, table: Table, edits: Mapping[str, Edit], answers: Sequence[str] = ()) -> Proposal:
    """Apply edits, keyed by field name or column header. New steps follow the old, in the order of their columns."""
    definition, interview = proposal.definition, Interview(answers)
    fields: dict[str, dict[str, Any]] = {field.name: field.model_dump() for field in definition.fields}
    taken, dropped, restored = set(map(key, [*fields, *table.header])), [], set[str]()
    overruled = {header: reason.overruled(header) for header, reason in proposal.excluded.items()}
    for column, edit in edits.items():
        field = definition.find(column)
        if not edit.get("included", field is not None):
            dropped += [field.name] if field else []
            continue
        if field is None or edit.get("kind", field.kind) != field.kind:
            contents = contents_of(table, find_column(table, header_of(field) if field else column))
            try:
                known = contents.without(field.missing if field else ())
                inferred = infer_field(known, taken, interview, edit.get("kind"))
            except Ignored:
                dropped += [field.name] if field else []
                continue
            if field:
                kept = field.model_dump(include=_OF_EITHER_KIND) | {"missing": (*field.missing, *inferred.missing)}
                field = inferred.model_copy(update=kept)
            else:
                field = cautioned(inferred, contents.header, overruled.values())
                taken.add(key(field.name))
                restored.add(contents.header)
        fields[field.name] = _edited(field, edit)
    interview.close()
    order, revised = {header: position for position, header in enumerate(table.header)}, list(fields.values())
    if restored:
        revised.sort(key=lambda each: min(order.get(name, len(order)) for name in (each["name"], *each["aliases"])))
    used = [each["step"] for each in revised if each["step"]]
    definition = definition.replace(
        fields=revised,
        steps=[step for step in dict.fromkeys([*definition.steps, *used]) if step in used],
        left_out={header: reason for header, reason in definition.left_out.items() if header not in restored},
        patient=None if definition.patient in restored else definition.patient,
    )
    gone = {header_of(definition.field(name)) for name in dropped} | (restored & overruled.keys())
    remarks = [each for each in proposal.remarks if each.column not in gone]
    remarks += [each for header, each in overruled.items() if header in restored]
    return Proposal(leave_out(definition, dropped) if dropped else definition, tuple(remarks), proposal.excluded)


def _edited(field: Field, edit: Edit) -> dict[str, Any]:
    edited: dict[str, Any] = field.model_dump() | {name: value for name, value in edit.items() if name != "included"}
    if edited["unit"] != field.unit and "other_units" not in edit:
        edited["other_units"] = {}
    gaps = set(map(key, edited["missing"]))
    edited["levels"] = [level for level in edited["levels"] if key(level) not in gaps]
    if lost := [each for each in field.levels if key(each) not in gaps | set(map(key, edited["levels"]))]:
        message = "this level is in the table. Keep it among the levels, or make it a gap code."
        raise InputError(Problem(message, column=field.name, value=lost[0]))
    return edited


def leave_out(definition: Definition, columns: Iterable[str]) -> Definition:
    """The definition without these fields, and without whatever rests on them."""
    columns = [column for column in columns if definition.resolve(column) not in definition.left_out]
    if unknown := [column for column in columns if definition.find(column) is None]:
        names = quote([field.name for field in definition.fields], 40)
        raise InputError(f"'{unknown[0]}' cannot be left out: the findings are {names}.")
    gone = {field.name for column in columns if (field := definition.find(column))}
    if not (fields := [field for field in definition.fields if field.name not in gone]):
        raise InputError("At least one finding must stay in.")

    def without(by_field: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in by_field.items() if name not in gone}

    codings = {
        name: coding.model_dump()
        | {"values": without(coding.values), "missing": without(coding.missing)}
        | {"names": {column: field for column, field in coding.names.items() if field not in gone}}
        for name, coding in definition.codings.items()
    }
    return definition.adapted(
        fields=fields,
        left_out={
            **definition.left_out,
            **dict.fromkeys(map(header_of, map(definition.field, sorted(gone))), BY_REQUEST),
        },
        steps=[step for step in definition.steps if any(field.step == step for field in fields)],
        stratum=None if definition.stratum in gone else definition.stratum,
        codings=codings,
    )


def with_positive(definition: Definition, positive: str) -> Definition:
    """The definition with this positive label. The baseline's tables are for the old one, so they go."""
    outcome = against_the_rest(definition.outcome, positive)
    return definition if outcome == definition.outcome else definition.adapted(outcome=outcome, baseline=None)


def with_patient(definition: Definition, table: Table, patient: str | None, visit: Visit | None) -> Definition:
    """The definition with whichever of these is given. A finding that becomes the patient column is left out."""
    if patient is not None:
        header = table.header[find_column(table, patient)]
        definition = leave_out(definition, [header] if definition.find(header) else []).replace(patient=header)
    return definition.replace(visit=visit) if visit else definition


def header_of(field: Field) -> str:
    """The header that a proposed field came from, unit and all."""
    return next((alias for alias in field.aliases if split_unit(alias)[0] == field.name), field.name)
