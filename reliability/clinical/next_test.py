"""The chance that a further step makes the answer reliable, counted among similar patients of the cohort.

Each cohort patient's verdicts, before and after the step, come from models that had not seen that patient.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.assessment import NO_UNITS, assess
from reliability.clinical.fitting.findings_model import Fields, FindingsModel, prepare
from reliability.clinical.fitting.method import Method
from reliability.clinical.fitting.routing import known_fields, model_fields
from reliability.clinical.oversight import oversee
from reliability.clinical.steps import check_work_up, step_fields
from reliability.cohorts.alignment import with_local
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.encoding import only_fields
from reliability.cohorts.patients import read_findings
from reliability.cohorts.setting import ChosenSetting, Prevalence, chosen_setting
from reliability.hedging.measures.distance import squared_distances
from reliability.parallel import Progress, silent, stage
from reliability.physicians.baseline import baseline_course, has_tables
from reliability.physicians.course import Opinion
from reliability.physicians.further_tests import FurtherTest, further_tests

LEAST_SIMILAR = 20
NEAREST = 40
LIKELY = 0.5


@dataclass(frozen=True)
class NextTest:
    step: str
    partly_done: bool
    similar: int
    """Cohort patients like this one, not reliable on the same findings, who had the step recorded."""
    settled: int
    """Those whom it made reliable."""
    settled_right: int
    chance: float | None
    """Their share, with each label weighted as in the setting. None with too few similar patients."""
    gain: float
    """How much it lowered the Brier score, among all such patients, similar or not."""


@dataclass(frozen=True)
class NextTests:
    settled: bool
    """The answer is reliable already, and so there are no `tests`."""
    tests: tuple[NextTest, ...]
    further: tuple[FurtherTest, ...] = ()
    """The tests of the physicians' guideline, the best first."""

    @property
    def best(self) -> NextTest | None:
        """Of the cohort's steps. Where none settled anyone, it is the one that told most."""
        return max(self.tests, key=lambda test: (bool(test.settled) * (test.chance or 0), test.gain), default=None)


def next_test_models(cohort: Cohort, values: Floats, method: Method, epsilon: float) -> dict[str, Fields]:
    """For each step not yet complete, the fields of the patient's model once it is."""
    known = set(known_fields(cohort, values))
    return {
        step: model_fields(cohort, values, method, epsilon, tuple(sorted(known.union(fields))))
        for step, fields in step_fields(cohort).items()
        if not known.issuperset(fields)
    }


def next_tests(
    cohort: Cohort,
    findings: Mapping[str, object],
    model: str | Method = "svm",
    epsilon: float = 0.05,
    progress: Progress = silent,
    *,
    prior: str | None = None,
    units: Mapping[str, str] = NO_UNITS,
    setting: str | None = None,
    prevalence: Prevalence | None = None,
    local: Cohort | None = None,
) -> NextTests:
    """For each step not yet complete, the chance that it alone, added to these findings, gives a reliable answer."""
    check_work_up(cohort := with_local(cohort, local))
    result = assess(cohort, findings, model, epsilon, prior, units, setting=setting, prevalence=prevalence)
    if result.reliable:
        return NextTests(True, ())
    values, where = (
        read_findings(cohort.definition, findings, units),
        chosen_setting(cohort, setting, prevalence, prior),
    )
    # What a step would tell is counted in the cohort, which had every step.
    cohort, method, tests = cohort.alone, Method.of(model), list[NextTest]()
    now = prepare(cohort, model_fields(cohort, values, method, epsilon), method)
    steps = next_test_models(cohort, values, method, epsilon)
    for done, (step, fields) in enumerate(steps.items()):
        after = prepare(cohort, fields, method, progress=stage(progress, done / len(steps), (done + 1) / len(steps)))
        tests += estimate_step(step, now, after, values[None], where, epsilon)
    if result.local:  # Who became reliable among the cohort's patients says nothing of who would here.
        tests = [replace(test, similar=0, settled=0, settled_right=0, chance=None) for test in tests]
    return NextTests(False, tuple(tests), further_tests(cohort, values, where))


def estimate_step(
    step: str, now: FindingsModel, after: FindingsModel, values: Floats, setting: ChosenSetting, epsilon: float
) -> Iterator[NextTest]:
    """For each patient in `values`. All have the same gaps, and the same findings for the physicians' rule alone."""
    cohort = now.cohort
    added = [index for index in step_fields(cohort)[step] if np.isnan(values[0, index])]
    rows = np.intersect1d(now.calibrated.record.rows, after.calibrated.record.rows)
    (before, was), (later, settled) = (_own_verdicts(each, rows, values[0], setting, epsilon) for each in (now, after))
    eligible, y = ~was & cohort.recorded[:, added][rows].any(axis=1), cohort.outcome[rows]
    right, weights = settled & (later.argmax(axis=1) == y), np.array(setting.ratios)[y]
    errors = [((each - np.eye(len(cohort.labels))[y]) ** 2).sum(axis=1)[eligible] for each in (before, later)]
    gain = round(float(np.average(errors[0] - errors[1], weights=weights[eligible])), 6) if eligible.any() else 0.0

    # The findings and what the model makes of them count equally: findings alone weigh the irrelevant ones in full.
    risks = (now.calibrated.probabilities(each) for each in (now.outputs(values), _outputs(now, rows)))
    remoteness = (
        _relative_distances(now.inputs.encode(values), now.calibrated.distance.X[rows]) + _relative_distances(*risks)
    ) / 2
    if (strata := now.strata(values)) is not None:
        remoteness[strata[:, None] != now.strata(cohort.values[rows])] = np.inf
    partly_done = len(added) < len(step_fields(cohort)[step])
    for distances in remoteness.round(9):
        similar = eligible & (distances <= 1)
        if similar.sum() > NEAREST:
            similar &= distances <= np.sort(distances[similar])[NEAREST - 1]
        count, hits, rightly = (int((similar & members).sum()) for members in (similar, settled, right))
        chance = None
        if count >= LEAST_SIMILAR:
            # Half a patient on each side keeps it short of 0 and 1.
            chance = round(
                (count * float(np.average(settled[similar], weights=weights[similar])) + 0.5) / (count + 1), 9
            )
        yield NextTest(step, partly_done, count, hits, rightly, chance, gain)


def _outputs(model: FindingsModel, rows: Ints) -> Floats:
    record = model.calibrated.record
    return record.outputs[np.searchsorted(record.rows, rows)]


def _own_verdicts(
    model: FindingsModel, rows: Ints, patient: Floats, setting: ChosenSetting, epsilon: float
) -> tuple[Floats, Bools]:
    """The probabilities of these cohort rows, and who is reliable, had they the patient's findings for the rule."""
    cohort, calibrated = model.cohort, model.calibrated
    for_rule = [field.rule_only for field in cohort.definition.fields]
    values = np.where(for_rule, patient, only_fields(cohort.values[rows], model.fields))
    predictions = calibrated.predict_own(rows, np.ones(len(rows), dtype=bool), with_sets=False)
    p_values = calibrated.ranked_p_values[np.searchsorted(calibrated.record.rows, rows)]
    predictions = calibrated.in_setting(replace(predictions, p_values=p_values), setting.ratios)
    opinion = baseline_course(cohort, values, setting).opinion if has_tables(cohort) else Opinion.none(*p_values.shape)
    return predictions.probabilities, oversee(
        cohort.definition, values, predictions, opinion, epsilon
    ).verdicts.reliable


def _relative_distances(patients: Floats, cohort: Floats) -> Floats:
    """Squared distances, with 1 for the mean between two of the cohort."""
    return squared_distances(patients, cohort) / max(2 * cohort.var(axis=0).sum(), 1e-9)
