"""The physicians' prior and likelihood ratios, as they stand in a cohort definition."""

import tomllib
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from reliability.paths import DATA

_Share = Annotated[float, Field(gt=0, lt=1)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class PriorCell(_Record):
    levels: tuple[str, ...] = ()
    """One level for each of the prior's `by` fields."""
    percent: tuple[Annotated[float, Field(gt=0, lt=100)], ...]
    """One pre-test probability for each band."""


class Prior(_Record):
    """A pre-test table: categorical findings pick the cell, and one numeric finding the band within it."""

    name: str
    title: str
    source: str = ""
    by: tuple[str, ...] = ()
    banded_by: str | None = None
    band_starts: tuple[float, ...] = ()
    band_end: float | None = None
    cells: Annotated[tuple[PriorCell, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _cells_fit(self) -> Self:
        if bool(self.banded_by) != bool(self.band_starts) or list(self.band_starts) != sorted(self.band_starts):
            raise ValueError("banded_by and rising band_starts go together")
        bands = len(self.band_starts) or 1
        if any(len(cell.levels) != len(self.by) or len(cell.percent) != bands for cell in self.cells):
            raise ValueError(f"each cell needs {len(self.by)} levels and {bands} percentages")
        return self


class Criterion(_Record):
    """Met when a number is at least `at_least`, or a category is one of `levels`."""

    field: str
    at_least: float | None = None
    levels: tuple[str, ...] = ()
    points: Annotated[int, Field(ge=1)] = 1

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if (self.at_least is None) != bool(self.levels):
            raise ValueError("give either at_least or levels")
        return self


class Band(_Record):
    from_points: int
    words: str
    likelihood_ratio: Annotated[float, Field(gt=0)]


class DiagnosticTest(_Record):
    """A score with a likelihood ratio for each band, or a test that is positive when any criterion is met."""

    name: str
    source: str = ""
    criteria: Annotated[tuple[Criterion, ...], Field(min_length=1)]
    no_result_when: Criterion | None = None
    sensitivity: _Share | None = None
    specificity: _Share | None = None
    bands: tuple[Band, ...] = ()

    @model_validator(mode="after")
    def _has_ratios(self) -> Self:
        starts = [band.from_points for band in self.results]
        if starts[:1] != [0] or starts != sorted(starts):
            raise ValueError("give sensitivity and specificity, or rising bands that start from 0 points")
        return self

    @property
    def results(self) -> tuple[Band, ...]:
        if self.sensitivity is None or self.specificity is None:
            return self.bands
        return (
            Band(from_points=0, words="negative", likelihood_ratio=(1 - self.sensitivity) / self.specificity),
            Band(from_points=1, words="positive", likelihood_ratio=self.sensitivity / (1 - self.specificity)),
        )

    @property
    def all_criteria(self) -> tuple[Criterion, ...]:
        return (*self.criteria, self.no_result_when) if self.no_result_when else self.criteria


class BaselineTables(_Record):
    """The first prior is the default, and stands in where another has no cell."""

    priors: Annotated[tuple[Prior, ...], Field(min_length=1)]
    tests: tuple[DiagnosticTest, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _shipped_by_name(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        shipped = {path.stem: path for path in (DATA / "baselines").glob("*.toml")}
        if given not in shipped:
            raise ValueError(f"the shipped baselines are {', '.join(sorted(shipped))}")
        return tomllib.loads(shipped[given].read_text(encoding="utf-8"))

    @property
    def findings(self) -> frozenset[str]:
        """The names of the fields that the tables read."""
        names = [name for prior in self.priors for name in (*prior.by, prior.banded_by) if name]
        return frozenset(names + [criterion.field for test in self.tests for criterion in test.all_criteria])
