"""A cohort's definition: each field described once, and the TOML in which that is stored."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

import pydantic
import tomli_w
from pydantic import ValidationError, model_validator

from reliability.cohorts import limits
from reliability.cohorts.definition.baseline_tables import BaselineTables
from reliability.cohorts.definition.criteria import Criterion, Flag
from reliability.cohorts.definition.fields import DefinitionPart, Field, Name, Outcome, check_distinct, check_known
from reliability.cohorts.definition.inheritance import (
    Levels,
    fit,
    fitting_directions,
    fitting_examples,
    fitting_flags,
    fitting_settings,
    fitting_tables,
)
from reliability.errors import InputError, Problem
from reliability.paths import DATA
from reliability.tables.cells import Names, key
from reliability.tables.limits import COLUMNS

FORMAT = 1
SHIPPED = DATA / "cohorts"
COHORT, OWN, LOCAL = "cohort", "own", "local"
"""The settings that every cohort has: its own shares, those that the user gives, and those of local patients."""

Visit = Literal["first", "last", "every", "joined"]


class Coding(DefinitionPart):
    """Another way to write the same table, used only when the user names it.

    `columns` is the order in a file with no header. `names` maps the columns that mean nothing without a coding to
    their fields. `values` (code to level) and `missing` are by field.
    """

    description: Name
    columns: tuple[str, ...] = ()
    names: Mapping[str, str] = {}
    values: Mapping[str, Mapping[str, str]] = {}
    missing: Mapping[str, tuple[str, ...]] = {}


class Download(DefinitionPart):
    """Where to get a table that may not be shipped, and what it must hold."""

    url: Annotated[str, pydantic.StringConstraints(pattern="^https?://")]
    patients: Mapping[str, int]


class Setting(DefinitionPart):
    """Where patients are seen. Labels without a `prevalence` share the rest as they do in the cohort."""

    name: Name
    title: Name
    prevalence: Mapping[str, Annotated[float, pydantic.Field(gt=0, lt=1)]] = {}
    source: str = ""
    prior: str | None = None


class Definition(DefinitionPart):
    name: Name
    title: Name
    description: str = ""
    citation: str = ""
    licence: str = ""
    simulated: bool = False
    benchmark: bool = False
    """Not patients to be diagnosed, so it is offered to researchers alone."""
    caveats: tuple[str, ...] = ()
    scope: str = ""
    not_considered: tuple[Name, ...] = ()
    table: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    coding: str | None = None
    answers: tuple[str, ...] = ()
    """These five are what the user said of that table. They say nothing of another."""
    download: Download | None = None
    steps: tuple[Name, ...] = ()
    stratum: str | None = None
    patient: Name | None = None
    """The column that tells whose row each is. Without it, any that is named as a patient's identifier."""
    visit: Visit = "first"
    """Which of a patient's rows counts. With "every", each row is a patient; with "joined", they make one together."""
    outcome: Outcome
    fields: tuple[Field, ...] = pydantic.Field(min_length=1, max_length=COLUMNS)
    left_out: Mapping[str, str] = {}
    codings: Mapping[str, Coding] = {}
    examples: Mapping[str, Mapping[str, float | str]] = {}
    baseline: BaselineTables | None = None
    settings: tuple[Setting, ...] = ()
    flags: tuple[Flag, ...] = ()

    @pydantic.field_validator("baseline", mode="wrap")
    @classmethod
    def _as_far_as_it_fits(cls, given: Any, read: Any, info: pydantic.ValidationInfo) -> Any:
        """Shipped tables also hold rules for findings that a definition which names them need not have."""
        tables = read(given)
        return fitting_tables(tables, levels_of(info.data.get("fields", ()))) if isinstance(given, str) else tables

    @model_validator(mode="after")
    def _check(self) -> Self:
        columns = {column.name: column for column in (*self.fields, self.outcome.as_field())}
        headers = Counter(
            name for column in (*self.fields, self.outcome.as_field()) for name in {column.name, *column.aliases}
        )
        if repeated := [name for name, count in headers.items() if count > 1]:
            raise ValueError(f"'{repeated[0]}' is the name or alias of two columns")
        check_distinct("steps", self.steps)
        check_known("the step", (field.step for field in self.fields), self.steps)
        check_known("the stratum's category field", [self.stratum], (f.name for f in self.fields if f.levels))
        check_known("the label in toward", (field.toward for field in self.fields), self.outcome.labels)
        if self.patient in headers:
            raise ValueError(f"the patient column '{self.patient}' cannot be a finding or the outcome too")
        for findings in self.examples.values():
            check_known("an example's field", findings, self._positions)
        for coding in self.codings.values():
            check_known("a coding's field", [*coding.names.values(), *coding.values, *coding.missing], columns)
            for name, levels in coding.values.items():
                check_known(f"a coding's level of {name}", levels.values(), columns[name].levels)
        if self.baseline and len(self.outcome.labels) != 2:
            raise ValueError("a baseline's tables need an outcome with two labels")
        self._check_criteria("the baseline's", self.baseline.criteria if self.baseline else ())
        self._check_criteria("a flag's", (criterion for flag in self.flags for criterion in flag.when))
        check_known("a flag's answer", (flag.answer for flag in self.flags), self.outcome.labels)
        self._check_settings()
        return self

    def _check_criteria(self, whose: str, criteria: Iterable[Criterion]) -> None:
        levels = levels_of(self.fields)
        if fault := next(filter(None, (criterion.fault(levels) for criterion in criteria)), None):
            raise ValueError(f"{whose} {fault}")

    def _check_settings(self) -> None:
        check_distinct("settings", [OWN, *(setting.name for setting in self.settings)])
        priors = [prior.name for prior in self.baseline.priors] if self.baseline else []
        check_known("a setting's prior", (setting.prior for setting in self.settings), priors)
        for setting in self.settings:
            check_known("a setting's label", setting.prevalence, self.outcome.labels)
            if (setting.name == COHORT) == bool(setting.prevalence):
                raise ValueError(f"every setting but '{COHORT}' has a prevalence")
            if sum(setting.prevalence.values()) > 1 - 1e-9 and len(setting.prevalence) < len(self.outcome.labels):
                raise ValueError(f"the prevalences of '{setting.name}' leave nothing for the other labels")

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {field.name: position for position, field in enumerate(self.fields)}

    @cached_property
    def _names(self) -> Names[str]:
        columns = (*self.fields, self.outcome.as_field())
        named = {name: name for name in self.left_out}
        named |= {name: column.name for column in columns for name in (column.name, *column.aliases)}
        taken = Counter([*set(map(key, named)), *(key(field.label) for field in self.fields)])
        return Names(
            (named | {field.label: field.name for field in self.fields if taken[key(field.label)] == 1}).items()
        )

    @property
    def cautions(self) -> tuple[str, ...]:
        """All that a reader of its results should know."""
        return (*self.caveats, *(field.caution for field in self.fields if field.caution))

    def is_of(self, file_name: str) -> bool:
        return PurePath(self.table or f"{self.name}.csv").name == file_name

    def resolve(self, header: str) -> str | None:
        """The name of the field, outcome or left-out column that has this name, alias or label."""
        return self._names.get(header)

    def find(self, header: str) -> Field | None:
        """The field that has this name, alias or label."""
        name = self.resolve(header)
        return self.field(name) if name in self._positions else None

    def index(self, name: str) -> int:
        return self._positions[name]

    def field(self, name: str) -> Field:
        return self.fields[self.index(name)]

    def __copy__(self) -> Self:
        # Without this, model_copy would carry the cached look-ups over to a copy with other fields.
        return self.model_construct(**dict(self))

    def replace(self, **changes: Any) -> "Definition":
        """A checked copy with these keys changed."""
        return make_definition(dict(self) | changes)

    def for_other_patients(self, name: str, title: str) -> "Definition":
        """Without what it says of its own table. Its default setting says nothing of where the others are seen."""
        own = {each: Definition.model_fields[each].default for each in _OF_ONE_TABLE}
        settings = sorted(self.settings, key=lambda setting: setting.name != COHORT)
        return self.replace(name=name, title=title, settings=settings, **own)

    def adapted(self, **changes: Any) -> "Definition":
        """Likewise, and without whatever rested on a field or label that is gone. What `changes` gives must fit."""
        resting: dict[str, Any] = {"baseline": None, "settings": (), "flags": (), "examples": {}}
        kept = {name: fitting_directions(self.fields, ()) if name == "fields" else value for name, value in self}
        bare = make_definition(kept | changes | resting)
        labels, levels, tables = bare.outcome.labels, levels_of(bare.fields), None
        if self.baseline and len(labels) == 2 and fit(self.baseline.essential_criteria, levels):
            tables = fitting_tables(self.baseline, levels)
        tables = bare.replace(baseline=changes["baseline"]).baseline if "baseline" in changes else tables
        fitting = {
            "fields": fitting_directions(self.fields, labels),
            "settings": fitting_settings(self.settings, tables, labels),
            "flags": fitting_flags(self.flags, levels, labels),
            "examples": fitting_examples(self.examples, levels),
        }
        return make_definition(dict(self) | fitting | changes | {"baseline": tables})


def levels_of(fields: Iterable[Field]) -> Levels:
    return {field.name: field.levels for field in fields}


def make_definition(content: Mapping[str, Any]) -> Definition:
    """A definition from its keys, or an InputError that names each faulty one."""
    try:
        return Definition.model_validate(content)
    except ValidationError as error:
        faults = [fault for fault in error.errors() if fault["type"] != "too_short"] or error.errors()
        raise InputError(_problem(content, fault["loc"], fault["msg"]) for fault in faults) from None


def _problem(content: Mapping[str, Any], place: tuple[int | str, ...], message: str) -> Problem:
    if len(place) > 1 and place[0] == "fields" and isinstance(field := content["fields"][place[1]], Mapping):
        place = ("fields", str(field.get("name", place[1])), *place[2:])
    where = f" at {'.'.join(map(str, place))}" if place else ""
    return Problem(f"The definition is not valid{where}: {message.removeprefix('Value error, ')}.")


def parse_definition(data: bytes) -> Definition:
    content = _content(data)
    if (parent := content.pop("extends", None)) is None:
        return make_definition(content)
    # Only shipped definitions can be extended, so an uploaded one never makes the app open a file of its choosing.
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    if not isinstance(parent, str) or parent not in shipped:
        raise InputError(f"The definition extends {parent!r}; it may extend {', '.join(shipped)}.")
    return _extended(parse_definition(shipped[parent].read_bytes()), content)


def _extended(parent: Definition, content: dict[str, Any]) -> Definition:
    parent, own = parent.for_other_patients(parent.name, parent.title), {"name": None, "title": None} | content
    # A finding that no cohort has gives way to a column of the same name, and to steps that leave it no place.
    outcome, steps = content.get("outcome"), content.get("steps", parent.steps)
    taken = [content.get("patient"), *([outcome.get("column")] if isinstance(outcome, dict) else [])]
    fields = [
        field.model_copy(update={"step": None}) if field.rule_only and field.step not in steps else field
        for field in parent.fields
        if not (field.rule_only and field.name in taken)
    ]
    return parent.model_copy(update={"fields": tuple(fields)}).adapted(**own)


def _content(data: bytes) -> dict[str, Any]:
    if len(data) > limits.DEFINITION_BYTES:
        raise InputError(f"A definition may be at most {limits.DEFINITION_BYTES // 10**6} MB.")
    try:
        content = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"A definition must be TOML, saved as UTF-8: {error}.") from None
    stated = content.pop("format", None)
    if stated is None:
        raise InputError(f"A definition must begin with the line: format = {FORMAT}")
    if stated != FORMAT:
        raise InputError(f"The definition is in format {stated!r}; this version reads format {FORMAT}.")
    return content


_OF_ONE_TABLE = {
    *("benchmark", "description", "citation", "licence", "simulated"),
    *("table", "sheet", "encoding", "decimal", "coding", "answers", "download", "patient", "visit"),
}


def definition_toml(definition: Definition) -> str:
    """The whole definition, standing alone."""
    content = definition.model_dump(mode="json", exclude_defaults=True, by_alias=True)
    return tomli_w.dumps({"format": FORMAT, **content})
