"""The physicians' procedure from published tables: a pre-test probability, revised by each test's result."""

import numpy as np
from numpy.typing import NDArray

from reliability.arrays import Bools, Floats, Ints
from reliability.cohorts.definition import LOCAL, OWN, Definition
from reliability.cohorts.definition.baseline_tables import Band, BaselineTables, DiagnosticTest, Prior
from reliability.cohorts.setting import ChosenSetting
from reliability.errors import checked_choice
from reliability.physicians.course import Course, Score, Stage
from reliability.physicians.pre_test import pre_test

NOT_DONE = "not done"
_OPEN = "left open by unknown findings"


def prior_of(tables: BaselineTables, setting: ChosenSetting) -> Prior:
    priors = {prior.name: prior for prior in tables.priors}
    checked_choice("prior", setting.prior or tables.priors[0].name, tuple(priors))
    return priors[setting.prior] if setting.prior else tables.priors[0]


def table_course(definition: Definition, tables: BaselineTables, values: Floats, setting: ChosenSetting) -> Course:
    prior, no_ratios = prior_of(tables, setting), np.full(len(values), np.nan)
    (chances, remarks), title = pre_test(definition, prior, tables.priors[0], values), prior.title
    if setting.name in (OWN, LOCAL) and (made_for := _prevalence(prior)):
        chances = _times_odds(chances, setting.shares[1] / setting.shares[0] * (100 - made_for) / made_for)
        title = f"{title}, moved to your prevalence"
    elif setting.name in (OWN, LOCAL):
        remarks[f"{title} names no prevalence of its own, so it is not moved to yours."] = np.ones(len(values), bool)
    results = np.where(chances[0] == chances[1], title, f"{title}; {_OPEN}")
    stages, tests = (
        [_stage("Before any test", prior.source, results, np.ones(len(values), bool), no_ratios, chances)],
        tables.tests_of(prior),
    )
    for test in tests:
        possible, results, tried = _possible_results(definition, test, values)
        done, after = possible.any(axis=0), np.array([after_result(band, chances) for band in test.results])
        lowest = after[:, 0].min(axis=0, where=possible, initial=1.0)
        chances = np.where(done, [lowest, after[:, 1].max(axis=0, where=possible, initial=0.0)], chances)
        ratios = np.array([band.likelihood_ratio or np.nan for band in test.results])[possible.argmax(axis=0)]
        ratios = np.where(done, np.where(possible.sum(axis=0) == 1, ratios, np.nan), 1.0)
        stages.append(_stage(test.name, test.source, results, tried, ratios, chances))
        remarks |= _contradictions(definition, test, values)
    remarks |= _dependent(tests, stages[1:])
    scores = [_scores(definition, test, values) for test in (*tests, *tables.scores) if test.is_score]
    return Course(
        f"Bayes' rule on published tables; prior: {title}",
        False,
        tuple(stages),
        tuple(tuple(remark for remark, whom in remarks.items() if whom[row]) for row in range(len(values))),
        prior=prior.model_copy(update={"title": title}),
        findings=frozenset(name for criterion in tables.criteria_of(prior) for name in criterion.findings),
        scores=tuple(zip(*scores, strict=True)),
    )


def after_result(band: Band, chances: Floats) -> Floats:
    if band.likelihood_ratio:
        return _times_odds(chances, band.likelihood_ratio)
    return np.minimum(band.offset + band.slope * chances, 1 - 1e-9)


def _times_odds(chances: Floats, ratio: float) -> Floats:
    return ratio * chances / (1 + (ratio - 1) * chances)


def _prevalence(prior: Prior) -> float | None:
    """One figure for everyone is its own prevalence."""
    only = prior.cells[0].percent if len(prior.cells) == 1 else ()
    return prior.prevalence or (only[0] if len(only) == 1 else None)


def _stage(name: str, source: str, results: NDArray[np.str_], done: Bools, ratios: Floats, chances: Floats) -> Stage:
    low, high = chances
    return Stage(
        name, source, results, done, ratios, np.column_stack([1 - high, low]), np.column_stack([1 - low, high])
    )


def _points(definition: Definition, test: DiagnosticTest, values: Floats) -> tuple[Ints, Ints, Bools]:
    """The fewest and most points, their bands, each of shape (2, patients); and who has none of the findings."""
    met, unknown = np.transpose([criterion.meets(definition, values) for criterion in test.criteria], (1, 2, 0))
    points = np.array([met, met | unknown]) @ [criterion.points for criterion in test.criteria]
    bands = np.searchsorted([band.from_points for band in test.results], points, "right") - 1
    return points, bands, unknown.all(axis=1)


def _possible_results(
    definition: Definition, test: DiagnosticTest, values: Floats
) -> tuple[Bools, NDArray[np.str_], Bools]:
    """(bands, patients): the results that each may have, or none; the result in words; and who had the test."""
    _, (first, last), not_done = _points(definition, test, values)
    no_result = test.no_result_when.meets(definition, values)[0] if test.no_result_when else np.zeros_like(not_done)
    bands = np.arange(len(test.results))[:, None]
    words = np.where(first == last, np.array([band.words for band in test.results])[first], _OPEN)
    words = np.where(no_result, "no result", np.where(not_done, NOT_DONE, words))
    return (bands >= first) & (bands <= last) & ~not_done & ~no_result, words, no_result | ~not_done


def _scores(definition: Definition, test: DiagnosticTest, values: Floats) -> list[Score]:
    points, bands, _ = _points(definition, test, values)
    most = sum(criterion.points for criterion in test.criteria)
    return [
        Score(test.name, low, high, most, test.results[first].words if first == last else _OPEN)
        for (low, high), (first, last) in zip(points.T.tolist(), bands.T.tolist(), strict=True)
    ]


def _dependent(tests: tuple[DiagnosticTest, ...], stages: list[Stage]) -> dict[str, Bools]:
    return {
        f"Several tests of {what} were done. They are not independent, so the physicians' figure is too sure.": (
            np.sum(
                [own.done for test, own in zip(tests, stages, strict=True) if test.measures == what],
                axis=0,
            )
            > 1
        )
        for what in dict.fromkeys(test.measures for test in tests if test.measures)
    }


def _contradictions(definition: Definition, test: DiagnosticTest, values: Floats) -> dict[str, Bools]:
    """A remark for the patients who have a finding of this test although it gave no result."""
    if test.no_result_when is None:
        return {}
    no_result, reason = test.no_result_when.meets(definition, values)[0], definition.field(test.no_result_when.field)
    return {
        f"Check the findings: '{definition.field(each.field).label}' is given, yet '{reason.label}' says that the "
        "test gave no result. The model uses both; the physicians' rule counts no result.": (
            no_result & ~each.meets(definition, values)[1]
        )
        for each in test.criteria
    }
