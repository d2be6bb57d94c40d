"""A test on one finding, as the physicians' tables and the red flags state it."""

import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from reliability.arrays import Bools, Floats

if TYPE_CHECKING:
    from reliability.cohorts.definition import Definition

_BOUNDS = {"at_least": operator.ge, "above": operator.gt, "at_most": operator.le, "below": operator.lt}


class RulePart(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Criterion(RulePart):
    """Met when a number is within every bound given, or a category is one of `levels`."""

    field: str
    times: str | None = None
    """A second number, by which the first is multiplied."""
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None
    levels: tuple[str, ...] = ()
    or_unknown: bool = False
    """Met also when the finding is not known."""
    points: Annotated[int, Field(ge=1)] = 1

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if any(getattr(self, bound) is not None for bound in _BOUNDS) == bool(self.levels):
            raise ValueError(f"give either levels, or some of {', '.join(_BOUNDS)}")
        return self

    @property
    def findings(self) -> tuple[str, ...]:
        return (self.field, self.times) if self.times else (self.field,)

    def fault(self, levels: Mapping[str, tuple[str, ...]]) -> str | None:
        """What keeps it from fitting fields with these levels. A number has none."""
        for name in self.findings:
            if name not in levels:
                return f"field '{name}' is not defined"
            if levels[name] and not self.levels:
                return f"numeric field '{name}' is not defined"
        unknown = [level for level in self.levels if level not in levels[self.field]]
        return f"level of {self.field} '{unknown[0]}' is not defined" if unknown else None

    def meets(self, definition: "Definition", values: Floats) -> tuple[Bools, Bools]:
        """For each patient, whether it is met, and whether that is unknown."""
        column = np.prod([values[..., definition.index(name)] for name in self.findings], axis=0)
        if self.levels:
            met = np.isin(column, [definition.field(self.field).levels.index(level) for level in self.levels])
        else:
            # A value at a bound must stay there when it was converted from another unit.
            each = ((compare, getattr(self, bound)) for bound, compare in _BOUNDS.items())
            met = np.all([compare(column.round(9), bound) for compare, bound in each if bound is not None], axis=0)
        unknown = np.isnan(column)
        return (met | unknown, np.zeros_like(unknown)) if self.or_unknown else (met, unknown)


class Flag(RulePart):
    """Raised when all of `when` are met. It withholds the verdict, unless it is only a `reminder`."""

    words: Annotated[str, Field(min_length=1)]
    when: Annotated[tuple[Criterion, ...], Field(min_length=1)]
    answer: str | None = None
    """Raised only where the model or the physicians' rule answers with this label."""
    reminder: bool = False
