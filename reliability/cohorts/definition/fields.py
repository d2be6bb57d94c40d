"""A finding and an outcome, as a definition describes them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, Self, TypeVar

import pydantic
from pydantic import BaseModel, ConfigDict, model_validator

from reliability.arrays import Floats
from reliability.cohorts import limits
from reliability.tables.cells import key, unit_key

Name = Annotated[str, pydantic.StringConstraints(min_length=1)]
Kind = Literal["number", "category"]
OfSeveral = Literal["first", "last", "highest", "lowest"]
Amount = TypeVar("Amount", float, Floats)


@dataclass(frozen=True)
class Unit:
    """Against a field's own unit, in which its values are stored."""

    factor: float = 1.0
    offset: float = 0.0

    def shown(self, stored: Amount) -> Amount:
        return stored * self.factor + self.offset

    def stored(self, shown: Amount) -> Amount:
        return (shown - self.offset) / self.factor


class DefinitionPart(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    def __hash__(self) -> int:
        # Mappings cannot be hashed, and equal records have equal text.
        return hash(tuple(value for _, value in self if isinstance(value, str)))


def check_distinct(what: str, names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(map(key, names)).items() if count > 1]:
        raise ValueError(f"{what} must differ by more than case, spaces or hyphens; '{repeated[0]}' occurs twice")


def check_known(what: str, names: Iterable[str | None], known: Iterable[str]) -> None:
    if unknown := set(names) - {None, *known}:
        raise ValueError(f"{what} '{min(map(str, unknown))}' is not defined")


class Field(DefinitionPart):
    """One finding."""

    name: Name
    label: Name
    kind: Kind
    aliases: tuple[str, ...] = ()
    levels: tuple[Name, ...] = ()
    level_aliases: Mapping[str, tuple[str, ...]] = {}
    ordered: bool = False
    """The levels go from least to most."""
    toward: Name | None = None
    """The label that a higher value, or a later level, is expected to make likelier."""
    unit: str | None = None
    other_units: Mapping[str, pydantic.PositiveFloat | tuple[pydantic.PositiveFloat, float]] = {}
    """Each with its factor, or its factor and offset."""
    limits: tuple[float, float] | None = None
    integer: bool = False
    missing: tuple[str, ...] = ()
    words: Mapping[str, float] = {}
    """Words that stand for a number."""
    marks: tuple[str, ...] = ()
    """What may follow a number without changing it, as a laboratory's H and L do."""
    beyond: pydantic.PositiveFloat | None = None
    """How far beyond its limit a result such as <6.8 is taken to be."""
    blank: Name | None = None
    """The level that an empty cell stands for in a cohort's table."""
    of_several: OfSeveral | None = None
    """Which value counts, where a patient's rows are joined."""
    magnitude: bool = False
    """The model sees how far the number is from 0, on either side."""
    rule_only: bool = False
    """Only the physicians' rule and the flags read it. It is never taken from a cohort's table."""
    step: str | None = None
    help: str = ""
    caution: str = ""
    """Stands beside every result that rests on this finding."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "number" and self.levels:
            raise ValueError("a number has no levels")
        if self.kind == "category" and not 2 <= len(self.levels) <= limits.LEVELS:
            raise ValueError(f"a category needs 2 to {limits.LEVELS} levels")
        if self.kind == "category" and (self.unit or self.limits or self.integer or self.magnitude or self.words):
            raise ValueError("a category has no unit, limits, integer, magnitude or words setting")
        if self.kind == "number" and self.ordered:
            raise ValueError("only a category's levels can be ordered")
        if self.toward and len(self.levels) > 2 and not self.ordered:
            raise ValueError("toward needs a number, two levels, or ordered = true")
        if self.other_units and not self.unit:
            raise ValueError("other_units needs a unit")
        if self.limits and self.limits[0] >= self.limits[1]:
            raise ValueError("limits go from low to high")
        check_known("the level", [self.blank, *self.level_aliases], self.levels)
        check_distinct("levels and their aliases", sum(self.level_aliases.values(), self.levels))
        return self

    @property
    def units(self) -> dict[str, Unit]:
        """Its own first."""
        others = {
            name: Unit(*each) if isinstance(each, tuple) else Unit(each) for name, each in self.other_units.items()
        }
        return {self.unit: Unit(), **others} if self.unit else {}

    def in_unit(self, unit: str | None) -> Unit:
        return self.units.get(unit or "", Unit())

    def find_unit(self, written: str) -> str | None:
        return next((unit for unit in self.units if unit_key(unit) == unit_key(written)), None)


class Outcome(DefinitionPart):
    """What is diagnosed. Of two labels the positive one is put last; patients with a `missing` code are left out."""

    column: Name
    kind: Kind = "category"
    aliases: tuple[str, ...] = ()
    labels: tuple[Name, ...] = ()
    label_aliases: Mapping[str, tuple[str, ...]] = {}
    positive: str | None = None
    unit: str | None = None
    missing: tuple[str, ...] = ()
    of_several: OfSeveral | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "number" and self.labels:
            raise ValueError("a numeric outcome has no labels")
        if self.kind == "category" and not 2 <= len(self.labels) <= limits.LABELS:
            raise ValueError(f"an outcome needs 2 to {limits.LABELS} labels")
        if (len(self.labels) == 2) != (self.positive is not None):
            raise ValueError("an outcome names its positive label when it has two labels, and only then")
        check_known("the label", [self.positive, *self.label_aliases], self.labels)
        check_distinct("labels and their aliases", sum(self.label_aliases.values(), self.labels))
        object.__setattr__(self, "labels", tuple(sorted(self.labels, key=lambda label: label == self.positive)))
        return self

    def as_field(self) -> Field:
        """The outcome's column, to be read as any other."""
        return Field(
            name=self.column,
            label=self.column,
            kind=self.kind,
            aliases=self.aliases,
            levels=self.labels,
            level_aliases=self.label_aliases,
            unit=self.unit if self.kind == "number" else None,
            missing=self.missing,
            of_several=self.of_several,
        )
