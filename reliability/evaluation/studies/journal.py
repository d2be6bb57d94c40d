"""What a journal asks for: discrimination, calibration, net benefit, subgroups, and a second cohort."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from reliability.arrays import Bools, Floats, Ints
from reliability.clinical.method import Method
from reliability.clinical.steps import fields_by_step
from reliability.cohorts.cohort import Cohort
from reliability.cohorts.columns import quote
from reliability.errors import InputError
from reliability.evaluation.metrics import Estimate, auc_estimate, rate_estimate
from reliability.evaluation.scored import ScoredCohort, baseline_title, score_cohort, score_second_cohort
from reliability.evaluation.studies.bootstrap import RESAMPLES, bootstrap, checked_resamples
from reliability.evaluation.studies.calibration import (
    RiskGroup,
    benefits,
    calibration_curve,
    calibration_intercept,
    calibration_slope,
)
from reliability.evaluation.studies.spreading import run_tasks
from reliability.hedging.conformal import checked_epsilon
from reliability.parallel import Progress, silent, stage
from reliability.tables.cells import key

RISK_THRESHOLDS = np.arange(1, 19) / 20
_DEFAULT_SUBGROUP_FIELDS = 2


@dataclass(frozen=True)
class Performance:
    """Of one source of risks: the model, or the baseline."""

    name: str
    auc: Estimate | None
    brier: Estimate | None
    slope: Estimate | None
    intercept: Estimate | None
    curve: tuple[RiskGroup, ...]
    net_benefit: tuple[Estimate | None, ...]
    """At each of RISK_THRESHOLDS."""


@dataclass(frozen=True)
class Subgroup:
    name: str
    n: int
    events: int
    auc: Estimate | None
    predicted: float
    observed: Estimate | None
    sensitivity: Estimate | None
    specificity: Estimate | None
    error_rate: Estimate | None
    """The share of sets that lost the true label."""


@dataclass(frozen=True, eq=False)
class Validation:
    cohort: str
    external: bool
    model: Performance
    baseline: Performance
    treat_all: tuple[float, ...]
    over_default: tuple[Estimate | None, ...]
    """The model's net benefit, less the better of treating all and treating none."""
    subgroups: tuple[Subgroup, ...]
    """All patients first."""
    unrecorded: tuple[str, ...]
    """Findings that no patient here has, and that the model therefore did without."""
    patients: ScoredCohort = field(repr=False)


@dataclass(frozen=True, eq=False)
class JournalStudy:
    method: str
    label: str
    epsilon: float
    validations: tuple[Validation, ...]
    by_step: dict[str, tuple[Subgroup, ...]]
    """The cohort's subgroups, with only the findings known after each earlier step of the work-up."""


def journal_study(
    cohort: Cohort,
    method: str | Method = "svm",
    test: Cohort | None = None,
    label: str | None = None,
    by: Sequence[str] = (),
    epsilon: float = 0.05,
    prior: str | None = None,
    resamples: int = RESAMPLES,
    progress: Progress = silent,
) -> JournalStudy:
    """The risk of `label` (the positive one, or else the first), by cross-validation and on the second cohort `test`.

    `by` names the findings that make subgroups; by default, the cohort's first two and its stratum.
    """
    method = Method.of(method)
    method.check(cohort)
    checked_epsilon(epsilon)
    checked_resamples(resamples)
    target, fields = _target(cohort, label), _subgroup_fields(cohort, by)
    steps = dict(list(fields_by_step(cohort).items())[:-1])
    tasks = [partial(score_cohort, cohort, method, epsilon, prior, used) for used in (*steps.values(), None)]
    if test is not None:
        tasks.append(partial(score_second_cohort, cohort, test, method, epsilon, prior))
    done = run_tasks(tasks, stage(progress, 0, 0.9))
    validations: list[Validation] = []
    for source, scored in zip(filter(None, (cohort, test)), done[len(steps) :], strict=True):
        model, baseline, treat_all, over_default = _performances(cohort, scored, target, method, resamples)
        validations.append(
            Validation(
                cohort=source.definition.name,
                external=bool(validations),
                model=model,
                baseline=baseline,
                treat_all=treat_all,
                over_default=over_default,
                subgroups=_subgroups(cohort, scored, target, fields),
                unrecorded=scored.unrecorded(cohort),
                patients=scored,
            )
        )
    progress(1.0)
    by_step = {step: _subgroups(cohort, scored, target, fields) for step, scored in zip(steps, done, strict=False)}
    return JournalStudy(done[len(steps)].method, cohort.labels[target], epsilon, tuple(validations), by_step)


def _target(cohort: Cohort, label: str | None) -> int:
    if label is None:
        return 1 if len(cohort.labels) == 2 else 0
    keys = list(map(key, cohort.labels))
    if key(label) not in keys:
        raise InputError(f"The cohort has no label '{label}'. It has {quote(cohort.labels)}.")
    return keys.index(key(label))


def _subgroup_fields(cohort: Cohort, by: Sequence[str]) -> list[int]:
    definition = cohort.definition
    names = [each.name for each in definition.fields]
    indices = []
    for name in by or [*names[:_DEFAULT_SUBGROUP_FIELDS], *filter(None, [definition.stratum])]:
        if (found := definition.find(name)) is None:
            raise InputError(f"There is no finding '{name}' to make subgroups by. The findings are {quote(names)}.")
        indices.append(definition.index(found.name))
    return list(dict.fromkeys(indices))


def _performances(
    cohort: Cohort, scored: ScoredCohort, target: int, method: Method, resamples: int
) -> tuple[Performance, Performance, tuple[float, ...], tuple[Estimate | None, ...]]:
    event = scored.y == target
    risks = (scored.predictions.probabilities[:, target], scored.baseline_probabilities[:, target], np.ones(len(event)))

    by_patient = np.array([[*benefits(risk, event, RISK_THRESHOLDS), (risk - event) ** 2] for risk in risks])

    def figures(counts: Ints) -> list[Floats]:
        """For the model, the baseline, treating all and the better default: the net benefits, then the Brier score."""
        own = by_patient @ counts / len(event)
        return [*own, np.maximum(own[-1], 0)]

    # Not within labels: how common the disease is matters to both figures, and is itself uncertain.
    draws, positions = bootstrap(figures, np.zeros_like(scored.y), resamples, method.seed), range(len(RISK_THRESHOLDS))

    def performance(index: int, name: str, auc: Estimate | None) -> Performance:
        return Performance(
            name=name,
            auc=auc,
            brier=draws[index, -1].estimate(),
            slope=calibration_slope(risks[index], event),
            intercept=calibration_intercept(risks[index], event),
            curve=calibration_curve(risks[index], event),
            net_benefit=tuple(draws[index, position].estimate() for position in positions),
        )

    return (
        performance(0, method.title, scored.auc(target)),
        performance(1, baseline_title(cohort), auc_estimate(scored.baseline_discriminants[:, target], event)),
        tuple(by_patient[2, :-1].mean(axis=1).tolist()),
        tuple((draws[0, position] - draws[3, position]).estimate() for position in positions),
    )


def _subgroups(cohort: Cohort, scored: ScoredCohort, target: int, fields: list[int]) -> tuple[Subgroup, ...]:
    event, called = scored.y == target, scored.predictions.diagnosis == target
    return tuple(
        Subgroup(
            name=name,
            n=int(members.sum()),
            events=int(event[members].sum()),
            auc=scored.auc(target, members),
            predicted=float(scored.predictions.probabilities[members, target].mean()),
            observed=rate_estimate(event[members]),
            sensitivity=rate_estimate(called[members & event]),
            specificity=rate_estimate(~called[members & ~event]),
            error_rate=rate_estimate(~scored.covered[members]),
        )
        for name, members in _memberships(cohort, scored.values, fields)
        if members.any()
    )


def _memberships(cohort: Cohort, values: Floats, fields: list[int]) -> Iterator[tuple[str, Bools]]:
    """A number is cut at the first cohort's median, so that a second cohort's groups mean the same."""
    yield "All patients", np.ones(len(values), dtype=bool)
    for index in fields:
        finding, column, recorded = cohort.definition.fields[index], values[:, index], cohort.values[:, index]
        for position, level in enumerate(finding.levels):
            yield f"{finding.label}: {level}", column == position
        if not finding.levels and np.isfinite(recorded).any():
            median = np.nanmedian(recorded)
            yield f"{finding.label}: up to {median:g}", column <= median
            yield f"{finding.label}: over {median:g}", column > median
        yield f"{finding.label}: not known", np.isnan(column)
