"""The physicians' priors, tests and scores, as they stand in a cohort definition."""

import tomllib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from reliability.cohorts.definition.criteria import Criterion, RulePart
from reliability.paths import DATA

_Share = Annotated[float, Field(gt=0, lt=1)]
_Percent = Annotated[float, Field(gt=0, lt=100)]


class Band(RulePart):
    """A result. It multiplies the odds by its ratio, or else makes the probability p into offset + slope × p."""

    from_points: int
    words: str
    likelihood_ratio: Annotated[float, Field(gt=0)] | None = None
    offset: Annotated[float, Field(ge=0, lt=1)] = 0.0
    slope: Annotated[float, Field(gt=0)] = 1.0


class DiagnosticTest(RulePart):
    """A score with a result for each band of points, or a test that is positive when any criterion is met."""

    name: str
    source: str = ""
    criteria: Annotated[tuple[Criterion, ...], Field(min_length=1)]
    no_result_when: Criterion | None = None
    sensitivity: _Share | None = None
    specificity: _Share | None = None
    bands: tuple[Band, ...] = ()
    measures: str | None = None
    """Tests that measure the same thing are not independent."""

    @model_validator(mode="after")
    def _has_ratios(self) -> Self:
        starts = [band.from_points for band in self.results]
        if starts[:1] != [0] or starts != sorted(starts):
            raise ValueError("give sensitivity and specificity, or rising bands that start from 0 points")
        if any(band.offset + band.slope > 1.1 for band in self.bands):
            raise ValueError("a band's offset and slope must give a probability")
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
    def is_score(self) -> bool:
        """Whether it adds up points from several findings."""
        return bool(self.bands) and len({criterion.field for criterion in self.criteria}) > 1

    @property
    def all_criteria(self) -> tuple[Criterion, ...]:
        return (*self.criteria, self.no_result_when) if self.no_result_when else self.criteria


class PriorCell(RulePart):
    levels: tuple[str, ...] = ()
    """One level for each of the prior's `by` fields."""
    percent: tuple[_Percent, ...]
    """One pre-test probability for each band."""


class Grade(RulePart):
    """A formula's variable: how many of the `steps` are reached by the points of its criteria, plus `start`."""

    criteria: Annotated[tuple[Criterion, ...], Field(min_length=1, max_length=8)]
    steps: tuple[int, ...] = (1,)
    start: int = 0


class Formula(RulePart):
    """The log-odds. A term's name is a product such as "age*T", of grades and the one `number`; "1" is the constant."""

    number: str
    valid_from: float
    valid_to: float
    grades: Mapping[str, Grade]
    terms: Mapping[str, float]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if unknown := {name for term in self.terms for name in term.split("*")} - {"1", self.number, *self.grades}:
            raise ValueError(f"the formula's '{min(unknown)}' is neither its number nor a grade")
        if any(not criterion.levels for criterion in self.criteria) or len(self.categories) > 10:
            raise ValueError("a formula's grades rest on the levels of at most 10 categories")
        return self

    @property
    def criteria(self) -> list[Criterion]:
        return [criterion for grade in self.grades.values() for criterion in grade.criteria]

    @property
    def categories(self) -> list[str]:
        return list(dict.fromkeys(criterion.field for criterion in self.criteria))


class Advice(RulePart):
    """What a guideline does for a probability up to `up_to` percent, and above the advice before."""

    up_to: Annotated[float, Field(gt=0, le=100)]
    words: str
    tests: tuple[str, ...] = ()
    """The tests that it names."""
    defers: bool = False
    """It does no further test. Only a patient who is surely in such a band may be reassured."""


class Prior(RulePart):
    """A pre-test probability: a formula, or a table in which categories pick the cell and a number the band."""

    name: str
    title: str
    source: str = ""
    by: tuple[str, ...] = ()
    banded_by: str | None = None
    band_starts: tuple[float, ...] = ()
    band_end: float | None = None
    cells: tuple[PriorCell, ...] = ()
    formula: Formula | None = None
    prevalence: _Percent | None = None
    """Among the patients that it was made for. It lets the rule be moved to another."""
    tests: tuple[DiagnosticTest, ...] | None = None
    """Its own, in place of the tables'."""
    advice: tuple[Advice, ...] = ()

    @model_validator(mode="after")
    def _cells_fit(self) -> Self:
        if bool(self.cells) == bool(self.formula):
            raise ValueError("give either cells or a formula")
        if bool(self.banded_by) != bool(self.band_starts) or list(self.band_starts) != sorted(self.band_starts):
            raise ValueError("banded_by and rising band_starts go together")
        bands = len(self.band_starts) or 1
        if any(len(cell.levels) != len(self.by) or len(cell.percent) != bands for cell in self.cells):
            raise ValueError(f"each cell needs {len(self.by)} levels and {bands} percentages")
        ends = [each.up_to for each in self.advice]
        if ends != sorted(ends) or ends[-1:] not in ([], [100]):
            raise ValueError("advice goes in rising order, up to 100")
        return self

    @property
    def criteria(self) -> Iterator[Criterion]:
        """One for each use that it makes of a finding, with its own tests."""
        for cell in self.cells:
            yield from (
                Criterion(field=name, levels=(level,)) for name, level in zip(self.by, cell.levels, strict=True)
            )
        if number := self.formula.number if self.formula else self.banded_by:
            yield Criterion(field=number, at_least=0)
        yield from self.formula.criteria if self.formula else ()
        yield from (criterion for test in self.tests or () for criterion in test.all_criteria)


class BaselineTables(RulePart):
    """The first prior is the default, and stands in where another has no cell."""

    priors: Annotated[tuple[Prior, ...], Field(min_length=1)]
    tests: tuple[DiagnosticTest, ...] = ()
    scores: tuple[DiagnosticTest, ...] = ()
    """Shown beside the rule, and no part of it."""

    @model_validator(mode="before")
    @classmethod
    def _shipped_by_name(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        shipped = {path.stem: path for path in (DATA / "baselines").glob("*.toml")}
        if given not in shipped:
            raise ValueError(f"the shipped baselines are {', '.join(sorted(shipped))}")
        return tomllib.loads(shipped[given].read_text(encoding="utf-8"))

    def tests_of(self, prior: Prior) -> tuple[DiagnosticTest, ...]:
        return self.tests if prior.tests is None else prior.tests

    def criteria_of(self, prior: Prior) -> list[Criterion]:
        return [*prior.criteria, *(criterion for test in self.tests_of(prior) for criterion in test.all_criteria)]

    @property
    def essential_criteria(self) -> list[Criterion]:
        """Those of the first prior and the shared tests, without which there are no tables."""
        return [*self.priors[0].criteria, *(criterion for test in self.tests for criterion in test.all_criteria)]

    @property
    def criteria(self) -> list[Criterion]:
        shared = (criterion for test in (*self.tests, *self.scores) for criterion in test.all_criteria)
        return [*(criterion for prior in self.priors for criterion in prior.criteria), *shared]
