"""What each test that the physicians' rule knows, and the patient has not had, would make of its probability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from reliability.arrays import Floats
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.definition.baseline_tables import Band, DiagnosticTest
from reliability.cohorts.setting import ChosenSetting
from reliability.physicians.baseline import advice_for, baseline_course
from reliability.physicians.published import after_result


@dataclass(frozen=True)
class PostTest:
    result: str
    low: float
    high: float


@dataclass(frozen=True)
class FurtherTest:
    name: str
    negative: PostTest
    positive: PostTest
    """Of a test with more than two results, the mildest and the worst."""
    advised: bool
    """The guideline names it for this patient."""
    doubt_left: float
    """The entropy, in bits, to be expected after it. Infinite where the tables do not give each result's chance."""


def further_tests(cohort: Cohort, values: Floats, setting: ChosenSetting) -> tuple[FurtherTest, ...]:
    """For one patient, the best first. There are none unless the rule has a guideline."""
    tables, course = cohort.definition.baseline, baseline_course(cohort, values[None], setting)
    if tables is None or course.prior is None or not course.prior.advice:
        return ()
    tests, found = tables.tests_of(course.prior), []
    now = course.stages[-1].low[0, 1], course.stages[-1].high[0, 1]
    advised = {name for advice in advice_for(course.prior, *now) for name in advice.tests}
    for test, stage in zip(tests, course.stages[1:], strict=True):
        if not stage.done[0] and not test.is_score:
            ends = (test.results[0], test.results[-1])
            negative, positive = (_outcome(cohort, values, setting, test, band) for band in ends)
            found.append(FurtherTest(test.name, negative, positive, test.name in advised, _doubt(test, sum(now) / 2)))
    return tuple(sorted(found, key=lambda test: (not test.advised, test.doubt_left)))


def _outcome(cohort: Cohort, values: Floats, setting: ChosenSetting, test: DiagnosticTest, band: Band) -> PostTest:
    """The whole rule is run again, as a revision that is no likelihood ratio must come in its own place."""
    definition, supposed = cohort.definition, values.copy()
    field = definition.field(test.criteria[0].field)
    bounds = [each.at_least for each in test.criteria if each.at_least is not None]
    for value in range(len(field.levels)) or [min(bounds, default=0) - 1, *bounds]:
        supposed[definition.index(field.name)] = value
        stages = baseline_course(cohort, supposed[None], setting).stages
        if any(stage.name == test.name and stage.results[0] == band.words for stage in stages):
            break
    return PostTest(band.words, float(stages[-1].low[0, 1]), float(stages[-1].high[0, 1]))


def _doubt(test: DiagnosticTest, chance: float) -> float:
    if len(test.results) != 2 or not all(band.likelihood_ratio for band in test.results):
        return np.inf
    after = np.array([after_result(band, np.array(chance)) for band in test.results])
    # The probability now is the mean of those after, which gives the chance of each result.
    positive = (chance - after[0]) / (after[1] - after[0]) if after[1] != after[0] else 0.5
    return float([1 - positive, positive] @ (entr(after) + entr(1 - after)) / np.log(2))
